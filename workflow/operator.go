package workflow

import (
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"
)

// PatternPrefix begins a property that says which values an operator may give the name that follows it.
const PatternPrefix = "flowd.operator."

// operatorPattern is nil if the workflow was deployed without one for the name.
func (w *Workflow) operatorPattern(name string) (*regexp.Regexp, error) {
	pattern, set := w.Submitted[PatternPrefix+name]
	if !set {
		return nil, nil
	}
	// Alone first: a)|(b is not a pattern, and would get out of the group.
	if _, err := regexp.Compile(pattern); err != nil {
		return nil, Position{}.Problemf("", "the pattern for %s: %v", name, err)
	}
	return regexp.Compile(`^(?:` + pattern + `)$`)
}

// CheckOperatorPatterns refuses a pattern that is not a regular expression.
func (w *Workflow) CheckOperatorPatterns() error {
	for property := range w.Submitted {
		if name, isPattern := strings.CutPrefix(property, PatternPrefix); isPattern {
			if _, err := w.operatorPattern(name); err != nil {
				return err
			}
		}
	}
	return nil
}

// CheckOperatorValues refuses the values with which someone who may not submit definitions could make a deployed
// workflow run other SQL or another command.
func (w *Workflow) CheckOperatorValues(values map[string]string) error {
	var exposures map[string]exposure
	for _, name := range slices.Sorted(maps.Keys(values)) {
		pattern, err := w.operatorPattern(name)
		at := slices.IndexFunc(w.Params, func(p Param) bool { return p.Name == name })
		remedy := fmt.Sprintf("an admin can allow values by deploying with --allow %s=PATTERN", name)
		switch value := values[name]; {
		case err != nil:
			return err
		case pattern != nil && !w.Objects && strings.Contains(value, "${"):
			return fmt.Errorf("the value of %s must not refer to another property", name)
		case pattern != nil && !pattern.MatchString(value):
			return fmt.Errorf("the value of %s must match %s", name, w.Submitted[PatternPrefix+name])
		case pattern != nil:
		case at < 0 || !w.Objects:
			return fmt.Errorf("%s is not a typed parameter of %s; %s", name, w.Name, remedy)
		case len(w.Params[at].Choices) > 0:
		case w.Params[at].Type == SQLParam:
			return fmt.Errorf("the parameter %s is SQL; %s", name, remedy)
		case w.Params[at].Type == StringParam:
			if exposures == nil {
				exposures = w.exposures()
			}
			if err := exposures[name].admit(value); err != nil {
				return fmt.Errorf("the parameter %s %w; %s", name, err, remedy)
			}
		}
	}
	return nil
}
