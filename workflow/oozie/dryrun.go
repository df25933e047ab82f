package oozie

import (
	"html"

	"flowd/internal/xmltree"
	"flowd/workflow"
	"flowd/workflow/el"
)

// CheckSchema holds a definition of any kind to its schema.
func CheckSchema(file string, data []byte) error {
	_, err := Submission{File: file, Data: data}.parse(KindOf(file, data))
	return err
}

// CheckExpressions reports the expressions of a workflow that no run could evaluate.
func CheckExpressions(w *workflow.Workflow) error {
	if w.Objects {
		return nil // YAML's reader has checked them
	}
	var problems workflow.Problems
	scope := w.Scope(el.Job{})
	for i := range w.Steps {
		w.Steps[i].EachText(func(t workflow.Text) {
			if problem := scope.Foresee(t); problem != nil {
				problems.Add(problem.Position.Problemf(codeBadProperty, "%s", problem.Message))
			}
		})
	}
	return problems.Err()
}

// FillIn gives a definition that has been read before, with its plain references to properties replaced.
func FillIn(data []byte, properties map[string]string) string {
	root, err := xmltree.Parse(data)
	if err != nil {
		return ""
	}
	return propertyReference.ReplaceAllStringFunc(root.String(), func(reference string) string {
		if value, known := properties[reference[len("${"):len(reference)-len("}")]]; known {
			return html.EscapeString(value)
		}
		return reference
	})
}
