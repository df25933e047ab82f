package oozie

import (
	"encoding/xml"
	"slices"
	"strconv"
	"strings"

	"flowd/internal/xmltree"
	"flowd/workflow/app"
	"flowd/workflow/calendar"
	"flowd/workflow/schedule"
)

// element builds XML, in which every text stays text. Its children take its namespace.
type element struct{ *xmltree.Element }

// newElement takes the names and values of the attributes in turn.
func newElement(space, name string, attributes ...string) element {
	e := &xmltree.Element{Space: space, Name: name}
	for pair := range slices.Chunk(attributes, 2) {
		e.Attrs = append(e.Attrs, xml.Attr{Name: xml.Name{Local: pair[0]}, Value: pair[1]})
	}
	return element{e}
}

func (e element) add(name string, attributes ...string) element {
	child := newElement(e.Space, name, attributes...)
	e.Children = append(e.Children, child.Element)
	return child
}

func (e element) remove(child element) {
	e.Children = slices.DeleteFunc(e.Children, func(c *xmltree.Element) bool { return c == child.Element })
}

// addTexts takes the names and texts of new children in turn.
func (e element) addTexts(pairs ...string) {
	for pair := range slices.Chunk(pairs, 2) {
		e.add(pair[0]).Text = pair[1]
	}
}

// rehearsedAction is a coordinator's action as a dry run shows it.
func rehearsedAction(run app.Run) element {
	root := newElement("", "coordinator-app", "name", run.Schedule, "instance-number", strconv.Itoa(run.Number),
		"action-nominal-time", calendar.UTC.Format(run.NominalTime))
	addEvents := func(list, kind string, events []schedule.Data) {
		if len(events) == 0 {
			return
		}
		parent := root.add(list)
		for _, data := range events {
			uris := each(data.Instances, func(instance *schedule.Instance) string { return instance.URI })
			parent.add(kind, "name", data.Name).addTexts("uris", strings.Join(uris, "#"))
		}
	}
	addEvents("input-events", "data-in", run.Inputs)
	addEvents("output-events", "data-out", run.Outputs)
	configuration := root.add("action").add("workflow").add("configuration")
	for _, name := range run.Set {
		configuration.add("property").addTexts("name", name, "value", run.Params[name])
	}
	return root
}
