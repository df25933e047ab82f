package yaml

import (
	"maps"
	"slices"
	"strings"

	"flowd/internal/suggest"
	"flowd/workflow"
)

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
