package oozie

import (
	"cmp"
	"maps"
	"slices"
	"time"

	"flowd/internal/suggest"
	"flowd/internal/xmltree"
	"flowd/workflow"
	"flowd/workflow/schedule"
)

const (
	defaultDoneFlag = "_SUCCESS"
	// maxIncludes limits the files of datasets that one coordinator reads.
	maxIncludes = 1000
)

// readDatasets lets a coordinator's own datasets replace those that it includes.
func (r *coordinatorReader) readDatasets(root *xmltree.Element) error {
	e := root.Child("datasets")
	own, err := readDatasetsIn(r.texts, e)
	if err != nil {
		return err
	}
	if err := r.include(r.texts, e); err != nil {
		return err
	}
	for _, dataset := range own {
		r.datasets[dataset.Name] = dataset
	}
	return nil
}

func (r *coordinatorReader) include(texts schedule.Submission, parent *xmltree.Element) error {
	for _, e := range parent.All("include") {
		at := workflow.Position{File: texts.File, Line: e.Line}
		name, err := texts.Text(text(e))
		switch {
		case err != nil:
			return err
		case slices.Contains(r.included, workflow.FileKey(name)):
			return at.Problemf(codeBadProperty, "%s is included twice", name)
		case len(r.included) == maxIncludes:
			return at.Problemf(codeBadProperty, "a coordinator may include up to %d files", maxIncludes)
		}
		r.included = append(r.included, workflow.FileKey(name))
		data, err := r.Folder.Read(name)
		if err != nil {
			return at.Problemf(CodeBadInclude, "include: %v", err)
		}
		if err := r.readIncluded(name, data); err != nil {
			return err
		}
	}
	return nil
}

func (r *coordinatorReader) readIncluded(file string, data []byte) error {
	root, err := xmltree.Parse(data)
	if err != nil {
		return workflow.XMLProblem(file, codeDoctype, err)
	}
	// Oozie holds an included file to no schema, so what it ignores there is only a warning.
	s := newSchema(file, Coordinator)
	s.check("", root)
	for _, problem := range s.problems {
		r.warn(problem)
	}
	texts := r.texts
	texts.File = file
	datasets, err := readDatasetsIn(texts, root)
	if err != nil {
		return err
	}
	for _, dataset := range datasets {
		if other, taken := r.datasets[dataset.Name]; taken {
			return dataset.Position.Problemf(codeBadProperty, "the dataset %q is also defined at %s", dataset.Name, other.Position)
		}
		r.datasets[dataset.Name] = dataset
	}
	return r.include(texts, root)
}

func readDatasetsIn(texts schedule.Submission, parent *xmltree.Element) ([]workflow.Dataset, error) {
	var all []workflow.Dataset
	for _, e := range parent.All("dataset") {
		dataset, err := readDataset(texts, e)
		if err != nil {
			return nil, err
		}
		all = append(all, dataset)
	}
	return all, nil
}

func readDataset(texts schedule.Submission, e *xmltree.Element) (d workflow.Dataset, err error) {
	d = workflow.Dataset{Name: attribute(e, "name").Value, Position: workflow.Position{File: texts.File, Line: e.Line}, DoneFlag: defaultDoneFlag}
	var written string
	if written, d.Every, err = texts.Frequency(attribute(e, "frequency")); err != nil {
		return d, err
	}
	if d.Every.Count < 1 {
		return d, badAttribute(texts, e, "a dataset's frequency must be a number of minutes above 0 or a call such as ${coord:days(1)}, not %q", written)
	}
	if d.Initial, err = readTime(texts, texts.InitialInstance, e, "initial-instance"); err != nil {
		return d, err
	}
	if d.Initial.Unix() < 0 {
		return d, d.Position.Problemf(schedule.CodeBadInstance, "initial-instance must not be before 1970")
	}
	if d.Timezone, err = readZone(texts, e); err != nil {
		return d, err
	}
	if d.URITemplate, err = texts.Text(text(e.Child("uri-template"))); err != nil {
		return d, err
	}
	if flag := e.Child("done-flag"); flag != nil {
		d.DoneFlag, err = texts.Text(text(flag))
	}
	return d, err
}

func (r *coordinatorReader) readEvents(root *xmltree.Element) (err error) {
	s := r.schedule
	if s.Inputs, err = r.readEventsIn(root, root.Child("input-events").All("data-in")); err != nil {
		return err
	}
	if s.Outputs, err = r.readEventsIn(root, root.Child("output-events").All("data-out")); err != nil {
		return err
	}
	if e := root.Child("input-logic"); e != nil && len(e.Children) > 0 {
		logic, err := r.readLogic(e, workflow.InputLogic{})
		logic.Operator = workflow.And
		s.Logic = &logic
		return err
	}
	return nil
}

func (r *coordinatorReader) readEventsIn(root *xmltree.Element, elements []*xmltree.Element) ([]workflow.DataEvent, error) {
	var events []workflow.DataEvent
	lines := map[string]int{}
	for _, e := range elements {
		noCleanup := attribute(e, "nocleanup").Value
		event := workflow.DataEvent{
			Name: attribute(e, "name").Value, NoCleanup: noCleanup == "true" || noCleanup == "1",
			Instances: texts(e, "instance"), From: text(e.Child("start-instance")), To: text(e.Child("end-instance")),
		}
		if line, taken := lines[event.Name]; taken {
			return nil, r.at(e).Problemf(codeBadProperty, "<%s> %q is also defined at line %d", e.Name, event.Name, line)
		}
		lines[event.Name] = e.Line
		for _, instance := range e.Children {
			if err := r.texts.CheckInstance(workflow.Template(instance.Text, instance.Line)); err != nil {
				return nil, err
			}
		}
		var err error
		if event.Dataset, err = r.datasetOf(root, e); err != nil {
			return nil, err
		}
		events = append(events, event)
	}
	return events, nil
}

func (r *coordinatorReader) datasetOf(root, event *xmltree.Element) (workflow.Dataset, error) {
	name, err := r.texts.Text(attribute(event, "dataset"))
	dataset, found := r.datasets[name]
	if err != nil || found {
		return dataset, err
	}
	hint := suggest.Hint(name, slices.Sorted(maps.Keys(r.datasets)))
	for _, e := range root.Child("datasets").All("async-dataset") {
		if attribute(e, "name").Value == name {
			hint = "; an <async-dataset> is not supported, here or in Oozie"
		}
	}
	return dataset, r.at(event).Problemf(codeBadProperty, "undefined dataset %q%s", name, hint)
}

// readLogic reads a node, which inherits min and wait from its parent.
func (r *coordinatorReader) readLogic(e *xmltree.Element, parent workflow.InputLogic) (workflow.InputLogic, error) {
	node := workflow.InputLogic{Operator: workflow.Operator(e.Name), Line: e.Line, Min: parent.Min, Wait: parent.Wait}
	name, nameErr := r.texts.Text(attribute(e, "name"))
	input, inputErr := r.texts.Text(attribute(e, "dataset"))
	least, minErr := r.number(attribute(e, "min"), "min", -1)
	minutes, waitErr := r.number(attribute(e, "wait"), "wait", -1)
	if err := cmp.Or(nameErr, inputErr, minErr, waitErr); err != nil {
		return node, err
	}
	node.Name, node.Input = name, input
	if least >= 0 {
		node.Min = &least
	}
	if minutes >= 0 {
		node.Wait = time.Duration(min(minutes, int(century/time.Minute))) * time.Minute
	}
	inputs := r.schedule.Inputs
	switch {
	case node.Operator == workflow.DataIn && !slices.ContainsFunc(inputs, func(event workflow.DataEvent) bool { return event.Name == input }):
		return node, r.at(e).Problemf(schedule.CodeBadLogic, "dataset=%q must name a <data-in> of <input-events>", input)
	case node.Operator != workflow.DataIn && len(e.Children) == 0:
		return node, r.at(e).Problemf(schedule.CodeBadLogic, "<%s> is empty", e.Name)
	}
	for _, element := range e.Children {
		child, err := r.readLogic(element, node)
		if err != nil {
			return node, err
		}
		node.Children = append(node.Children, child)
	}
	return node, nil
}
