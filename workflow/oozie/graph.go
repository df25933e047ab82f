package oozie

import (
	"cmp"
	"slices"
	"strings"

	"flowd/workflow"
)

// forkJoinProperty, set to false, turns the checks of forks and joins off.
const forkJoinProperty = "oozie.wf.validate.ForkJoin"

// checkGraph validates the nodes and transitions, and tells each join how many arrivals to wait for.
func checkGraph(w *workflow.Workflow) error {
	if err := checkNodes(w.Steps); err != nil {
		return err
	}
	reachable, err := w.Reachable()
	if err != nil {
		return err
	}
	g := graph{steps: w.Steps, index: w.Index()}
	if !strings.EqualFold(w.Properties[forkJoinProperty], "false") {
		if problem := g.checkForks(reachable); problem != nil {
			problem.Message += "; " + forkJoinProperty + "=false turns this check off"
			return problem
		}
	}
	g.trimUnreachable(w, reachable)
	counter := joinCounter{graph: g, seen: map[*workflow.Step]*openFork{}}
	return counter.walk(g.step(StartName), &openFork{})
}

func checkNodes(steps []workflow.Step) error {
	lines := make(map[string]int, len(steps))
	for _, step := range steps {
		if line, taken := lines[step.Name]; taken {
			return step.Position.Problemf(codeDuplicateNode, "the node %q is already defined at line %d", step.Name, line)
		}
		lines[step.Name] = step.Position.Line
		for _, edge := range step.Edges {
			if edge.To == step.Name {
				return edge.Position.Problemf(codeSelfTransition, "the node %q leads to itself, which is a cycle", step.Name)
			}
		}
	}
	for _, step := range steps {
		if len(step.Name) > workflow.MaxNameLength {
			return step.Position.Problemf(codeBadName, "the name of a node may have %d characters, and this has %d", workflow.MaxNameLength, len(step.Name))
		}
	}
	return nil
}

type graph struct {
	steps []workflow.Step
	index map[string]int
}

func (g graph) step(name string) *workflow.Step { return &g.steps[g.index[name]] }

// trimUnreachable drops the edges to missing nodes that Oozie allows where no run can get, so that
// every edge of the model leads to a step.
func (g graph) trimUnreachable(w *workflow.Workflow, reachable []int) {
	reached := make([]bool, len(g.steps))
	for _, i := range reachable {
		reached[i] = true
	}
	for i := range g.steps {
		if step := &g.steps[i]; !reached[i] {
			step.Edges = slices.DeleteFunc(step.Edges, func(edge workflow.Edge) bool {
				_, exists := g.index[edge.To]
				return !exists
			})
			if step.Kind == workflow.ActionStep {
				w.Warn(step.Position.Problemf("", "nothing leads to the action %q, so it never runs", step.Name))
			}
		}
	}
}

func (g graph) checkForks(reachable []int) *workflow.Problem {
	counts := map[workflow.StepKind]int{}
	var first workflow.Position
	for _, i := range reachable {
		step := &g.steps[i]
		counts[step.Kind]++
		if step.Kind == workflow.ForkStep || step.Kind == workflow.JoinStep {
			first = step.Position
		}
	}
	if forks, joins := counts[workflow.ForkStep], counts[workflow.JoinStep]; forks != joins {
		return first.Problemf(codeUnpairedFork, "forks and joins must come in pairs, but a run can reach %d of the former and %d of the latter", forks, joins)
	}
	check := forkCheck{
		graph:     g,
		decisions: map[*workflow.Step]*workflow.Step{},
		visited:   map[*workflow.Step]bool{},
		forks:     map[*workflow.Step]*workflow.Step{},
		joins:     map[*workflow.Step]*workflow.Step{},
	}
	return check.follow(workflow.Edge{To: StartName}, route{})
}

// route is how the walk came to a node.
type route struct {
	// fork is the innermost open fork, and decision is the outermost decision.
	fork, decision *workflow.Step
	afterError     bool
}

// forkCheck applies Oozie's rules for forks and joins. It descends into each node once.
type forkCheck struct {
	graph
	// decisions holds the route's decision for each node that was entered without an error edge.
	decisions map[*workflow.Step]*workflow.Step
	visited   map[*workflow.Step]bool
	// forks maps a join to its fork, and joins maps a fork to its join.
	forks, joins map[*workflow.Step]*workflow.Step
}

func (c *forkCheck) follow(edge workflow.Edge, way route) *workflow.Problem {
	step := c.step(edge.To)
	way.afterError = way.afterError || edge.On == workflow.OnError
	switch {
	case step.Kind == workflow.JoinStep:
		return c.pair(edge, way.fork, step)
	case step.Kind == workflow.EndStep && way.fork != nil:
		return edge.Position.Problemf(codeEndInFork, "a path of the fork %q leads to the end node; lead it to the join or to a kill node", way.fork.Name)
	case step.Kind == workflow.EndStep || step.Kind == workflow.KillStep:
		return nil
	}
	if !way.afterError {
		decision, entered := c.decisions[step]
		if entered && (decision == nil || decision != way.decision) {
			return edge.Position.Problemf(codeEnteredTwice, "more than one path leads to the node %q, so it could run twice", step.Name)
		}
		c.decisions[step] = way.decision
	}
	if c.visited[step] {
		return nil
	}
	c.visited[step] = true
	switch step.Kind {
	case workflow.ForkStep:
		return c.fork(step, way)
	case workflow.DecisionStep:
		way.decision = cmp.Or(way.decision, step)
	default:
	}
	return c.followAll(step, way)
}

func (c *forkCheck) followAll(step *workflow.Step, way route) *workflow.Problem {
	for _, edge := range step.Edges {
		if problem := c.follow(edge, way); problem != nil {
			return problem
		}
	}
	return nil
}

func (c *forkCheck) fork(fork *workflow.Step, way route) *workflow.Problem {
	listed := map[string]bool{}
	for _, edge := range fork.Edges {
		if kind := c.step(edge.To).Kind; listed[edge.To] && kind != workflow.JoinStep && kind != workflow.KillStep {
			return edge.Position.Problemf(codeRepeatedPath, "the fork %q starts %q twice", fork.Name, edge.To)
		}
		listed[edge.To] = true
	}
	inside := way
	inside.fork = fork
	if problem := c.followAll(fork, inside); problem != nil {
		return problem
	}
	if c.joins[fork] == nil {
		return fork.Position.Problemf(codeForkWithoutJoin, "no path of the fork %q reaches a join", fork.Name)
	}
	return c.followAll(c.joins[fork], way)
}

func (c *forkCheck) pair(edge workflow.Edge, fork, join *workflow.Step) *workflow.Problem {
	switch otherFork, otherJoin := c.forks[join], c.joins[fork]; {
	case fork == nil:
		return edge.Position.Problemf(codeJoinWithoutFork, "the join %q is reached from outside any fork", join.Name)
	case otherFork != nil && otherFork != fork:
		return edge.Position.Problemf(codeSharedJoin, "the join %q is used by two forks, %q and %q", join.Name, otherFork.Name, fork.Name)
	case otherJoin != nil && otherJoin != join:
		return edge.Position.Problemf(codeSeveralJoins, "the paths of the fork %q reach two joins, %q and %q", fork.Name, otherJoin.Name, join.Name)
	}
	c.forks[join], c.joins[fork] = fork, join
	return nil
}

// openFork is an entry in the stack of forks that a route is inside. The bottom one has no step.
type openFork struct {
	step  *workflow.Step
	outer *openFork
}

// joinCounter makes each join wait for as many arrivals as its fork has paths. It works on graphs
// that were not checked, too.
type joinCounter struct {
	graph
	// seen holds the fork that each visited node was first reached in.
	seen map[*workflow.Step]*openFork
}

func (c *joinCounter) walk(step *workflow.Step, in *openFork) error {
	first, seen := c.seen[step]
	if step.Kind == workflow.JoinStep && in.step != nil {
		paths := len(in.step.Edges)
		if seen && first.step != nil && len(first.step.Edges) != paths {
			return step.Position.Problemf(codeSharedJoin, "the join %q is used by the forks %q and %q, which differ in their number of paths; "+
				"this is not supported, so give each a join of its own", step.Name, first.step.Name, in.step.Name)
		}
		step.Arrivals = paths
	}
	if seen {
		return nil
	}
	c.seen[step] = in
	if step.Kind == workflow.ForkStep {
		in = &openFork{step: step, outer: in}
	} else if step.Kind == workflow.JoinStep && in.step != nil {
		in = in.outer
	}
	for _, edge := range step.Edges {
		if err := c.walk(c.step(edge.To), in); err != nil {
			return err
		}
	}
	return nil
}
