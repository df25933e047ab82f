package check

import (
	"slices"

	"flowd/workflow"
)

// graph answers which steps of a workflow come before which.
type graph struct {
	// order lists the steps that can run, each after all that lead to it. rank is a step's place there, or -1.
	order, rank []int
	before      [][]arrival
	// forks lists, for the start and for each step with several successors, those that begin together.
	forks [][]int
}

type arrival struct {
	from    int
	onError bool
}

func newGraph(w *workflow.Workflow) *graph {
	g := &graph{rank: slices.Repeat([]int{-1}, len(w.Steps)), before: make([][]arrival, len(w.Steps))}
	index := w.Index()
	// Last first, since the order is then reversed.
	all := workflow.Workflow{Steps: w.Steps, Start: slices.Concat(w.Start, w.OnFailure)}
	slices.Reverse(all.Start)
	g.order, _ = all.Reachable() // The reader has refused cycles and missing steps.
	slices.Reverse(g.order)
	addFork := func(names []string) {
		if len(names) > 1 {
			fork := make([]int, len(names))
			for i, name := range names {
				fork[i] = index[name]
			}
			g.forks = append(g.forks, fork)
		}
	}
	addFork(w.Start)
	for rank, i := range g.order {
		g.rank[i] = rank
		var together []string
		for _, edge := range w.Steps[i].Edges {
			g.before[index[edge.To]] = append(g.before[index[edge.To]], arrival{i, edge.On == workflow.OnError})
			if edge.On == workflow.OnOK {
				together = append(together, edge.To)
			}
		}
		addFork(together)
	}
	return g
}

// ancestors gives a step and those that lead to it without an error. It stops at a step that is sought, which may be -1.
func (g *graph) ancestors(step, sought int) map[int]bool {
	found := map[int]bool{step: true}
	for queue := []int{step}; len(queue) > 0 && !found[sought]; queue = queue[1:] {
		for _, edge := range g.before[queue[0]] {
			if !edge.onError && !found[edge.from] && (sought < 0 || g.rank[edge.from] >= g.rank[sought]) {
				found[edge.from], queue = true, append(queue, edge.from)
			}
		}
	}
	return found
}

func (g *graph) precedes(earlier, later int) bool { return g.ancestors(later, earlier)[earlier] }

// parallel reports whether two steps are on different paths of one fork.
func (g *graph) parallel(earlier, later int) bool {
	if len(g.forks) == 0 || g.precedes(earlier, later) {
		return false
	}
	a, b := g.ancestors(earlier, -1), g.ancestors(later, -1)
	return slices.ContainsFunc(g.forks, func(paths []int) bool {
		return slices.ContainsFunc(paths, func(i int) bool { return a[i] && !b[i] }) &&
			slices.ContainsFunc(paths, func(i int) bool { return b[i] && !a[i] })
	})
}

// place is a step, after the steps that started its workflow.
type place []position

type position struct {
	graph *graph
	step  int
}

func (w *walk) placeOf(step int) place {
	return append(slices.Clip(w.call.place), position{w.graph, step})
}

func (p place) precedes(later place) bool {
	for i := range min(len(p), len(later)) {
		if p[i] != later[i] {
			return p[i].graph == later[i].graph && p[i].graph.precedes(p[i].step, later[i].step)
		}
	}
	return false
}
