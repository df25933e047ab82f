package workflow

import (
	"maps"
	"slices"
	"strings"

	"flowd/internal/suggest"
)

// MaxNameLength limits the name of a step, in bytes.
const MaxNameLength = 128

// Oozie's codes for faults in the graph.
const (
	cycleCode       = "E0707"
	unknownStepCode = "E0708"
)

// CheckEdges looks for a cycle anywhere in the graph, and for an edge to a step that does not exist.
func (w *Workflow) CheckEdges() error {
	walk := newEdgeWalk(w)
	for i := range w.Steps {
		if problem := walk.from(i); problem != nil {
			problem.Code = ""
			return problem
		}
	}
	return nil
}

// Reachable gives the steps that a run can reach, by their places in Steps and each after all its
// successors. Like Oozie, it refuses cycles and edges to missing steps only among those.
func (w *Workflow) Reachable() ([]int, error) {
	walk := newEdgeWalk(w)
	for _, name := range w.Start {
		if problem := walk.from(walk.index[name]); problem != nil {
			return nil, problem
		}
	}
	return walk.finished, nil
}

type visit uint8

const (
	unvisited visit = iota
	onPath
	visited
)

// edgeWalk is a depth-first search with a stack of its own, since a chain of steps may be very long.
type edgeWalk struct {
	steps    []Step
	index    map[string]int
	visits   []visit
	nextEdge []int
	finished []int
}

func newEdgeWalk(w *Workflow) *edgeWalk {
	return &edgeWalk{steps: w.Steps, index: w.Index(), visits: make([]visit, len(w.Steps)), nextEdge: make([]int, len(w.Steps))}
}

func (w *edgeWalk) from(root int) *Problem {
	if w.visits[root] == visited {
		return nil
	}
	for path := []int{root}; len(path) > 0; {
		at := path[len(path)-1]
		step := &w.steps[at]
		if w.nextEdge[at] == len(step.Edges) {
			w.visits[at], w.finished, path = visited, append(w.finished, at), path[:len(path)-1]
			continue
		}
		edge := step.Edges[w.nextEdge[at]]
		w.visits[at] = onPath
		w.nextEdge[at]++
		switch to, exists := w.index[edge.To]; {
		case !exists:
			hint := suggest.Hint(edge.To, slices.Collect(maps.Keys(w.index)))
			return edge.Position.Problemf(unknownStepCode, "step %q leads to the unknown step %q%s", step.Name, edge.To, hint)
		case w.visits[to] == onPath:
			return edge.Position.Problemf(cycleCode, "the steps form a cycle: %s", w.describe(path[slices.Index(path, to):]))
		case w.visits[to] == unvisited:
			path = append(path, to)
		}
	}
	return nil
}

func (w *edgeWalk) describe(cycle []int) string {
	const shown = 12
	var names []string
	for _, i := range cycle {
		names = append(names, w.steps[i].Name)
	}
	if len(names) > shown {
		names = slices.Replace(names, shown/2, len(names)-shown/2, "...")
	}
	return strings.Join(append(names, names[0]), " -> ")
}
