package yaml

import (
	"maps"
	"slices"
	"strings"
	"time"

	"flowd/internal/suggest"
	"flowd/workflow"
	"flowd/workflow/el"
)

// Bind gives a copy of a workflow with the values of its parameters for one run. If partial is set,
// a parameter may stay without a value, unless a schedule would start the workflow without it.
func Bind(unbound *workflow.Workflow, submitted map[string]string, nominal time.Time, partial bool) (*workflow.Workflow, error) {
	w := *unbound
	w.Submitted, w.Properties = submitted, map[string]string{}
	maps.Copy(w.Properties, submitted)
	scope := w.Scope(el.Job{Now: nominal, NominalTime: nominal})

	var problems workflow.Problems
	incomplete := false
	for _, param := range w.Params {
		value, given := submitted[param.Name]
		var err error
		switch {
		case given:
		case param.Default == nil:
			incomplete = true
			if !partial || w.Schedule != nil {
				problems.Add(param.Position.Problemf("", "the parameter %q has no value; give it one with -D %s=VALUE, or a default", param.Name, param.Name))
			}
			continue
		default:
			if value, err = scope.Text(*param.Default); err != nil {
				if incomplete {
					continue
				}
				return nil, err
			}
		}
		if w.Properties[param.Name], err = param.Accept(value); err != nil {
			problems.Add(param.Position.Problemf("", "%v", err))
			incomplete = true
		}
	}
	return &w, problems.Err()
}

// CheckGiven looks for names that were typed for a workflow but are not its parameters. One that is
// close to a parameter without a given value is an error, since the run would go ahead on a default;
// the others give warnings. A name with a dot is a setting.
func CheckGiven(w *workflow.Workflow, given map[string]string) (warnings []workflow.Problem, err error) {
	var declared, unset []string
	for _, param := range w.Params {
		declared = append(declared, param.Name)
		if _, set := given[param.Name]; !set {
			unset = append(unset, param.Name)
		}
	}
	at := workflow.Position{File: w.Snapshot.Definition}
	for _, name := range slices.Sorted(maps.Keys(given)) {
		if strings.Contains(name, ".") || slices.Contains(declared, name) {
			continue
		}
		if hint := suggest.Hint(name, unset); hint != "" {
			return nil, at.Problemf("", "the workflow has no parameter %q%s", name, hint)
		}
		warnings = append(warnings, *at.Problemf("", "the workflow has no parameter %q, so its value is not used", name))
	}
	return warnings, nil
}
