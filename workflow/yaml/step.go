package yaml

import (
	"cmp"
	"slices"
	"strconv"
	"strings"
	"time"

	goyaml "go.yaml.in/yaml/v4"

	"flowd/internal/suggest"
	"flowd/workflow"
)

const (
	maxRetries  = 10_000
	maxPriority = 1_000_000
	// firstRetryDelay is the wait before the first retry of a step that names no interval. It then doubles.
	firstRetryDelay = time.Second
)

// links are the steps that one step names.
type links struct{ needs, onFailure []value }

// readSteps reads the steps and, after them, those that run when a run has failed.
func (r *reader) readSteps(steps, handlers value) {
	w, entries := r.workflow, steps.entries()
	if steps.present() && len(entries) == 0 && (steps.is(goyaml.MappingNode) || isNull(steps.node)) {
		steps.problemf("steps is empty; a workflow needs at least one")
	}
	r.mainSteps = len(entries)
	entries = append(entries, handlers.entries()...)
	linked := make([]links, len(entries))
	w.Steps = make([]workflow.Step, len(entries))
	for i, entry := range entries {
		linked[i] = r.readStep(entry, &w.Steps[i])
	}
	g := &graph{steps: w.Steps, index: w.Index(), main: r.mainSteps}
	for i := range w.Steps {
		if g.index[w.Steps[i].Name] != i {
			entries[i].problemf("%q names both a step and an on_failure step", w.Steps[i].Name)
		}
		g.link(i, linked[i])
	}
	for i, step := range w.Steps {
		switch {
		case step.Firing == workflow.FireOnAny && step.Arrivals > 0:
			entries[i].problemf("step %q runs when another fails, so it cannot have needs", step.Name)
		case step.Firing == workflow.FireOnAny || step.Arrivals > 0:
		case i < r.mainSteps:
			w.Start = append(w.Start, step.Name)
		default:
			w.OnFailure = append(w.OnFailure, step.Name)
		}
	}
}

// graph turns the names in needs and on_failure into edges.
type graph struct {
	steps []workflow.Step
	index map[string]int
	// main counts the steps before those of the workflow's on_failure.
	main int
	// names is made for the first suggestion.
	names []string
}

func (g *graph) link(i int, linked links) {
	step := &g.steps[i]
	for _, need := range linked.needs {
		if from := g.find(i, need, "needs"); from != nil {
			edge := workflow.Edge{To: step.Name, On: workflow.OnOK, Position: need.position()}
			from.Edges = append(from.Edges, edge)
			step.Arrivals++
		}
	}
	for _, handler := range linked.onFailure {
		if to := g.find(i, handler, "hands its failure to"); to != nil {
			step.Edges = append(step.Edges, workflow.Edge{To: to.Name, On: workflow.OnError, Position: handler.position()})
			to.Firing = workflow.FireOnAny
		}
	}
}

func (g *graph) find(from int, name value, verb string) *workflow.Step {
	i, found := g.index[name.string()]
	switch {
	case found && (i < g.main) == (from < g.main):
		return &g.steps[i]
	case found:
		name.problemf("step %q %s %q, but steps and on_failure steps cannot be linked", g.steps[from].Name, verb, name.node.Value)
	case name.is(goyaml.ScalarNode) && !name.reader.problems.Full():
		for _, step := range g.steps[len(g.names):] {
			g.names = append(g.names, step.Name)
		}
		name.problemf("step %q %s the unknown step %q%s", g.steps[from].Name, verb, name.node.Value, suggest.Hint(name.node.Value, g.names))
	}
	return nil
}

// distinct drops the values that repeat an earlier one.
func distinct(values []value) []value {
	seen := map[string]bool{}
	return slices.DeleteFunc(values, func(v value) bool {
		repeated := seen[v.node.Value]
		seen[v.node.Value] = true
		return repeated
	})
}

func (r *reader) readStep(v value, step *workflow.Step) links {
	v.checkName("a step", v.key)
	*step = workflow.Step{Name: v.key, Kind: workflow.ActionStep, Position: v.position(), Firing: workflow.FireOnAll}
	v.key = "step " + strconv.Quote(v.key)
	f := v.fields()
	linked := links{needs: distinct(f.get("needs").list()), onFailure: distinct(f.get("on_failure").list())}
	f.get("description").note()
	step.When = readCondition(f.get("when"))
	step.ForEach = readForEach(f.get("for_each"), f.get("parallel"))
	step.Outputs = each(f.get("outputs"), value.string)
	step.Retry = readRetry(f)
	step.Timeout = f.get("timeout").duration()
	step.SLA = readSLA(f.get("sla"))
	step.Pool = f.get("pool").string()
	step.Priority = f.get("priority").integer(-maxPriority, maxPriority)
	r.readAction(f, step)
	f.finish()
	return linked
}

func readCondition(v value) workflow.Text {
	condition := v.text()
	word := strings.ToLower(condition.Value)
	if v.is(goyaml.ScalarNode) && !condition.Template && word != "true" && word != "false" {
		v.expected(`an expression, such as "${region == 'eu'}"`)
	}
	return condition
}

func readForEach(list, parallel value) *workflow.ForEach {
	if !list.present() {
		if parallel.present() {
			parallel.problemf("parallel limits the items of for_each, which this step does not have")
		}
		return nil
	}
	each := &workflow.ForEach{Parallel: parallel.integer(1, workflow.MaxItems)}
	if list.is(goyaml.SequenceNode) {
		each.Items = list.texts()
	} else if each.From = list.text(); list.is(goyaml.ScalarNode) && !each.From.Template {
		list.expected(`a list, or an expression that gives one`)
	}
	return each
}

func readRetry(f *fields) workflow.Retry {
	count, interval := f.get("retries").integer(0, maxRetries), f.get("retry_interval")
	retry := workflow.Retry{
		Count:    count,
		Interval: interval.duration(),
		Policy:   oneOf(f.get("retry_policy"), workflow.RetryPeriodic, workflow.RetryExponential),
	}
	if count > 0 && !interval.present() {
		retry.Interval, retry.Policy = firstRetryDelay, cmp.Or(retry.Policy, workflow.RetryExponential)
	}
	return retry
}
