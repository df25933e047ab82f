package convert

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	goyaml "go.yaml.in/yaml/v4"

	"flowd/workflow"
)

// route is one way in which a run gets to a node, in the terms of YAML.
type route struct {
	// needs are the steps that have succeeded, and when the conditions that hold.
	needs, when []string
	// failed are the steps of which one has just failed.
	failed []string
	// afterFailure says that some step on the way has failed.
	afterFailure bool
}

// graph turns the transitions into needs, when and on_failure. Forks, joins and most decisions leave no step.
func (c *converter) graph() {
	order, _ := c.Reachable() // The reader has refused cycles and missing nodes.
	routes := map[string][]route{c.Start[0]: {{}}}
	written := map[string]*goyaml.Node{}
	for _, i := range slices.Backward(order) {
		step := &c.Steps[i]
		c.line = step.Position.Line
		leave := func(edge workflow.Edge, r route) { routes[edge.To] = append(routes[edge.To], r) }
		add := func(name string, r route) *goyaml.Node {
			written[name] = c.newStep(name, r, written)
			return written[name]
		}
		switch step.Kind {
		case workflow.EndStep, workflow.KillStep:
			c.ending(step, routes[step.Name], add)
			continue
		default:
		}
		r := c.merge(step, routes[step.Name])
		switch step.Kind {
		case workflow.ActionStep:
			c.action(step, add(step.Name, r))
			leave(step.Edges[0], route{needs: []string{step.Name}, afterFailure: r.afterFailure})
			leave(step.Edges[1], route{failed: []string{step.Name}, afterFailure: true})
		case workflow.DecisionStep:
			for j, next := range c.decision(step, r, add) {
				leave(step.Edges[j], next)
			}
		default:
			for _, edge := range step.Edges {
				leave(edge, r)
			}
		}
	}
	// The order of the original is the one that its author knows.
	index := c.Index()
	pairs := slices.Collect(slices.Chunk(c.steps.Content, 2))
	slices.SortStableFunc(pairs, func(a, b []*goyaml.Node) int {
		return index[strings.TrimRight(a[0].Value, ".")] - index[strings.TrimRight(b[0].Value, ".")]
	})
	c.steps.Content = slices.Concat(pairs...)
}

func (c *converter) newStep(name string, r route, written map[string]*goyaml.Node) *goyaml.Node {
	step := mapping()
	put(step, "needs", list(r.needs...))
	if len(r.when) > 0 {
		put(step, "when", scalar("${"+conjunction(r.when)+"}"))
	}
	for _, failed := range r.failed {
		if handlers := get(written[failed], "on_failure"); handlers != nil {
			handlers.Content = append(handlers.Content, scalar(name))
		} else {
			put(written[failed], "on_failure", list(name))
		}
	}
	c.steps.Content = append(c.steps.Content, scalar(name), step)
	return step
}

func conjunction(conditions []string) string {
	if len(conditions) == 1 {
		return conditions[0]
	}
	return "(" + strings.Join(conditions, ") and (") + ")"
}

// merge makes one route of those to a node.
func (c *converter) merge(step *workflow.Step, routes []route) route {
	merged := routes[0]
	all := func(holds func(route) bool) bool {
		return !slices.ContainsFunc(routes, func(r route) bool { return !holds(r) })
	}
	switch {
	case len(routes) == 1:
	case step.Kind == workflow.JoinStep && len(routes) == step.Arrivals && all(func(r route) bool { return r.failed == nil }):
		for _, r := range routes[1:] {
			merged.needs, merged.when = slices.Concat(merged.needs, r.needs), slices.Concat(merged.when, r.when)
		}
	case step.Kind != workflow.JoinStep && all(func(r route) bool { return r.failed != nil && r.when == nil }):
		for _, r := range routes[1:] {
			merged.failed = slices.Concat(merged.failed, r.failed)
		}
	case all(func(r route) bool { return r.failed == nil && r.when != nil && slices.Equal(r.needs, merged.needs) }):
		var alternatives []string
		for _, r := range routes {
			alternatives = append(alternatives, conjunction(r.when))
		}
		merged.when = []string{"(" + strings.Join(alternatives, ") or (") + ")"}
	default:
		c.blockf("%q is reached by either of several ways; in YAML, a step is skipped unless all that it needs have succeeded", step.Name)
		merged = route{afterFailure: all(func(r route) bool { return r.afterFailure })}
	}
	return merged
}

// ending writes a step that fails for a kill node to which no failure leads.
func (c *converter) ending(step *workflow.Step, routes []route, add func(string, route) *goyaml.Node) {
	name := step.Name
	for _, r := range routes {
		switch {
		case step.Kind == workflow.EndStep && r.afterFailure:
			c.blockf("the run succeeds after a failure, by way of %q; in YAML, a failed step fails the run", slices.Concat(r.failed, r.needs, []string{step.Name})[0])
		case step.Kind == workflow.KillStep && r.afterFailure:
			c.notef("a failure now ends the run as FAILED, not KILLED, with the step's own error, and lets parallel steps finish")
		case step.Kind == workflow.KillStep:
			shell := mapping()
			put(shell, "command", list("sh", "-c", `echo "$0" >&2; exit 1`, c.text(step.Message)))
			put(add(name, r), "shell", shell)
			name += "."
		}
	}
}

// decision gives the route along each edge. One whose answer may change becomes a step, so that it is taken once.
func (c *converter) decision(step *workflow.Step, r route, add func(string, route) *goyaml.Node) []route {
	routes := make([]route, len(step.Edges))
	var conditions, passed []string
	changes := false
	for i, edge := range step.Edges {
		routes[i] = r
		if routes[i].when = slices.Concat(r.when, passed); edge.Case.IsZero() {
			continue
		}
		condition, calls := c.condition(edge.Case)
		changes = changes || slices.ContainsFunc(calls, func(name string) bool {
			return strings.HasPrefix(name, "fs:") || strings.HasPrefix(name, "hcat:") || name == "timestamp"
		})
		routes[i].when = append(routes[i].when, condition)
		conditions, passed = append(conditions, condition), append(passed, "not ("+condition+")")
	}
	if !changes {
		return routes
	}
	var choice strings.Builder
	for i, edge := range step.Edges {
		if i < len(conditions) {
			fmt.Fprintf(&choice, "(%s) ? '%s' : ", conditions[i], edge.To)
		} else {
			fmt.Fprintf(&choice, "'%s'", edge.To)
		}
		taken := fmt.Sprintf("steps['%s'].outputs.to == '%s'", step.Name, edge.To)
		routes[i] = route{needs: []string{step.Name}, when: []string{taken}, afterFailure: r.afterFailure}
	}
	node, shell := add(step.Name, r), mapping()
	put(shell, "command", list("echo", "to=${"+choice.String()+"}"))
	put(node, "outputs", list("to"))
	put(node, "shell", shell)
	return routes
}

// condition gives an expression that is true when a case's text is exactly the word true.
func (c *converter) condition(text workflow.Text) (expression string, calls []string) {
	parts := c.parts(text)
	switch {
	case len(parts) != 1:
		c.blockf("the case %s, which is not one expression", text)
		return "false", nil
	case !parts[0].IsExpression:
		return strconv.FormatBool(parts[0].Text == "true"), nil
	case parts[0].IsBoolean:
		return parts[0].Text, parts[0].Calls
	case parts[0].IsVariable:
		return parts[0].Text + " == 'true'", nil
	}
	return "trim(" + parts[0].Text + ") == 'true'", parts[0].Calls
}
