package yaml

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"flowd/internal/suggest"
	"flowd/workflow"
	"flowd/workflow/el"
)

// checker finds the expressions that could not be evaluated in any run.
type checker struct {
	*reader
	functions *el.Scope
	index     map[string]int
	// before lists each step's direct predecessors.
	before [][]int
	// ordered remembers the pairs of an earlier and a later step that have been proved.
	ordered map[[2]int]bool
}

// place says which names a text may use.
type place struct {
	params []workflow.Param
	// step is the place in Steps, or -1 in a text that is evaluated before any step.
	step    int
	hasItem bool
	// early is set in wait_for and in an SLA.
	early bool
}

func (r *reader) checkExpressions() {
	w := r.workflow
	c := &checker{reader: r, functions: new(el.Job).Scope(), index: w.Index(), ordered: map[[2]int]bool{}}
	c.before = make([][]int, len(w.Steps))
	for i, step := range w.Steps {
		for _, edge := range step.Edges {
			c.before[c.index[edge.To]] = append(c.before[c.index[edge.To]], i)
		}
	}
	for i, param := range w.Params {
		if param.Default != nil {
			c.check(*param.Default, place{params: w.Params[:i], step: -1})
		}
	}
	for _, text := range earlyTexts(w) {
		c.check(text, place{params: w.Params, step: -1, early: true})
	}
	for i, step := range w.Steps {
		outside := workflow.Step{When: step.When, ForEach: step.ForEach}
		outside.EachText(func(t workflow.Text) { c.check(t, place{params: w.Params, step: i}) })
		inside := workflow.Step{Action: step.Action}
		inside.EachText(func(t workflow.Text) { c.check(t, place{params: w.Params, step: i, hasItem: step.ForEach != nil}) })
	}
}

func (c *checker) check(text workflow.Text, at place) {
	if !text.Template || c.problems.Full() {
		return
	}
	template, err := el.Parse(text.Value, el.Dollar)
	if errors.Is(err, el.ErrSyntax) {
		err = fmt.Errorf(`%w (for a plain ${, write \${)`, err)
	}
	if err == nil {
		err = template.CheckCalls(c.functions)
	}
	if err != nil {
		c.problemAt(text.Line, "%v", err)
		return
	}
	for _, reference := range template.References() {
		if err := c.checkReference(reference.Path, at); err != nil {
			c.problemAt(text.Line, "%v", err)
			return
		}
	}
}

func (c *checker) checkReference(path []string, at place) error {
	name := path[0]
	var known []string
	for _, param := range at.params {
		known = append(known, param.Name)
	}
	switch {
	case slices.Contains(known, name) || el.IsConstant(name) || name == workflow.ItemObject && at.hasItem:
		if len(path) > 1 {
			return fmt.Errorf("%s is a plain value, so it has no %q", name, path[1])
		}
		return nil
	case name == workflow.ItemObject:
		return errors.New("item has a value only in the action of a step with for_each")
	case at.early && (name == workflow.StepsObject || name == workflow.RunObject):
		return fmt.Errorf("wait_for and sla can use schedule and the parameters, but not %s", name)
	case at.step < 0 && (c.isParam(name) || name == workflow.StepsObject || name == workflow.RunObject):
		return fmt.Errorf("a default can use schedule and the parameters above it, but not %s", name)
	case name == workflow.StepsObject && len(path) > 1:
		return cmp.Or(c.checkStepUse(path, at.step), workflow.CheckObjectPath(path))
	case slices.Contains(objects, name):
		return workflow.CheckObjectPath(path)
	}
	hint := cmp.Or(suggest.Hint(name, append(known, objects...)), "; declare it under params")
	return fmt.Errorf("%w%s", &el.UndefinedError{Name: name}, hint)
}

// checkStepUse checks a path that begins steps.NAME.
func (c *checker) checkStepUse(path []string, user int) error {
	steps := c.workflow.Steps
	used, found := c.index[path[1]]
	if !found {
		return c.unknownStep(path[1])
	}
	if !c.precedes(used, user) {
		return fmt.Errorf("step %q uses step %q, which may not have ended by then; add it to needs", steps[user].Name, path[1])
	}
	if len(path) < 4 || path[2] != "outputs" {
		return nil
	}
	step := steps[used]
	shell, ssh, java := step.Action.Shell, step.Action.SSH, step.Action.Java
	silent := shell != nil && !shell.CaptureOutput || ssh != nil && !ssh.CaptureOutput || java != nil && !java.CaptureOutput
	if silent || len(step.Outputs) > 0 && !slices.Contains(step.Outputs, path[3]) {
		hint := cmp.Or(suggest.Hint(path[3], step.Outputs), "; list it under that step's outputs")
		return fmt.Errorf("step %q has no output %q%s", step.Name, path[3], hint)
	}
	return nil
}

func (c *checker) unknownStep(name string) error {
	var names []string
	for _, step := range c.workflow.Steps {
		if !el.IsName(step.Name) && strings.HasPrefix(step.Name, name) {
			return fmt.Errorf("there is no step %q; write steps['%s'] for a name with - or a dot in it", name, step.Name)
		}
		names = append(names, step.Name)
	}
	return fmt.Errorf("there is no step %q%s", name, suggest.Hint(name, names))
}

// precedes reports whether one step has ended, if it runs at all, when another starts.
func (c *checker) precedes(earlier, later int) bool {
	if earlier < c.mainSteps && later >= c.mainSteps {
		return true
	}
	seen := map[int]bool{}
	for queue := []int{later}; len(queue) > 0; queue = queue[1:] {
		for _, step := range c.before[queue[0]] {
			if step == earlier || c.ordered[[2]int{earlier, step}] {
				c.ordered[[2]int{earlier, later}] = true
				return true
			}
			if !seen[step] {
				seen[step], queue = true, append(queue, step)
			}
		}
	}
	return false
}
