package oozie

import (
	"errors"
	"slices"

	"flowd/internal/xmltree"
	"flowd/workflow"
)

// Kind is a kind of application.
type Kind string

// The kinds.
const (
	Workflow    Kind = "workflow"
	Coordinator Kind = "coordinator"
	Bundle      Kind = "bundle"
)

// kinds lists the kinds, each before those that it starts.
var kinds = []Kind{Bundle, Coordinator, Workflow}

// PathProperty is the job property that names an application of the kind.
func (k Kind) PathProperty() string {
	return map[Kind]string{Workflow: workflow.AppPathProperty, Coordinator: "oozie.coord.application.path", Bundle: "oozie.bundle.application.path"}[k]
}

// DefaultsFile names the file of default properties in the folder of an application.
func (k Kind) DefaultsFile() string {
	return map[Kind]string{Coordinator: "coord-", Bundle: "bundle-"}[k] + "config-default.xml"
}

func (k Kind) root() string { return string(k) + "-app" }

func kindOfRoot(root *xmltree.Element) (Kind, bool) {
	if i := slices.IndexFunc(kinds, func(k Kind) bool { return k.root() == root.Name }); i >= 0 {
		return kinds[i], true
	}
	return Workflow, false
}

// KindOf tells what a definition is. One that cannot be told counts as a workflow, whose reader says why.
func KindOf(file string, data []byte) Kind {
	if !IsXML(file, data) {
		return Workflow
	}
	root, err := xmltree.Parse(data)
	if err != nil {
		return Workflow
	}
	kind, _ := kindOfRoot(root)
	return kind
}

// NamedKinds lists the kinds of application that a job's properties name, each before those that it starts.
func NamedKinds(submitted map[string]string) []Kind {
	values := received(submitted)
	return slices.DeleteFunc(slices.Clone(kinds), func(k Kind) bool { return values[k.PathProperty()] == "" })
}

// parse reads the definition and holds it to the schema of a kind.
func (s Submission) parse(kind Kind) (*xmltree.Element, error) {
	root, err := xmltree.Parse(s.Data)
	if errors.Is(err, xmltree.ErrDoctype) {
		return nil, workflow.XMLProblem(s.File, codeDoctype, err)
	} else if err != nil {
		return nil, workflow.XMLProblem(s.File, CodeSchema, err)
	}
	return root, newSchema(s.File, kind).checkRoot(root)
}
