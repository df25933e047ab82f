package schedule

import (
	"fmt"
	"slices"
	"time"

	"flowd/workflow"
)

// Exists reports whether a target exists.
type Exists func(Target) (bool, error)

// Chosen holds the URIs that depend on what existed when a run became ready, by the name of their
// input or node of the logic. It is nil if none do.
type Chosen map[string][]string

// Readiness says whether a run has its data.
type Readiness struct {
	Ready  bool
	Chosen Chosen

	// Missing is all that the run lacks, though with input logic not all of it need come.
	Missing []Target
	// Notes say the rest, for people: a search that finds too little, a minimum, a wait.
	Notes []string
	// The run cannot become ready before one of Watch appears or LookAgain, unless that is zero, comes.
	Watch     []Target
	LookAgain time.Time
}

const (
	// maxWatched limits the targets that a search asks to be watched. If it passed over more, it is
	// repeated after searchInterval.
	maxWatched     = 32
	searchInterval = time.Minute
)

// Check looks at a run's inputs at a time. It asks about no target twice.
func (p *Plan) Check(o Occurrence, now time.Time, exists Exists) (Readiness, error) {
	inputs, err := p.Inputs(o)
	if err != nil {
		return Readiness{}, err
	}
	c := &checker{plan: p, occurrence: o, now: now, exists: exists, seen: map[Target]bool{}, inputs: map[string]*Data{}}
	logic := p.definition.Logic
	if logic == nil {
		logic = &workflow.InputLogic{Operator: workflow.And}
	}
	for i := range inputs {
		c.inputs[inputs[i].Name] = &inputs[i]
		if p.definition.Logic == nil {
			logic.Children = append(logic.Children, workflow.InputLogic{Operator: workflow.DataIn, Input: inputs[i].Name})
		}
	}
	result := c.check(logic)
	switch {
	case c.err != nil:
		return Readiness{}, c.err
	case result.met:
		return Readiness{Ready: true, Chosen: c.chosen}, nil
	}
	return Readiness{Missing: distinct(result.missing), Notes: distinct(result.notes), Watch: distinct(result.watch), LookAgain: c.lookAgain}, nil
}

func distinct[T comparable](values []T) []T {
	seen := make(map[T]bool, len(values))
	return slices.DeleteFunc(values, func(value T) bool {
		repeated := seen[value]
		seen[value] = true
		return repeated
	})
}

type checker struct {
	plan       *Plan
	occurrence Occurrence
	now        time.Time
	exists     Exists
	inputs     map[string]*Data

	seen      map[Target]bool
	chosen    Chosen
	lookAgain time.Time
	err       error
}

// outcome is the state of one node of the logic.
type outcome struct {
	// holding says that the node is not met and that its wait is not over.
	met, holding   bool
	found          []string
	missing, watch []Target
	notes          []string
}

func (o *outcome) addLacks(other outcome) {
	o.missing = append(o.missing, other.missing...)
	o.notes = append(o.notes, other.notes...)
	o.holding = o.holding || other.holding
}

func (c *checker) has(target Target) bool {
	found, asked := c.seen[target]
	if !asked && c.err == nil {
		found, c.err = c.exists(target)
		c.seen[target] = found
	}
	return found
}

func (c *checker) choose(name string, uris []string) {
	if c.chosen == nil {
		c.chosen = Chosen{}
	}
	c.chosen[name] = uris
}

func (c *checker) lookAgainAt(t time.Time) {
	if c.lookAgain.IsZero() || t.Before(c.lookAgain) {
		c.lookAgain = t
	}
}

func (c *checker) check(node *workflow.InputLogic) (result outcome) {
	switch node.Operator {
	case workflow.And:
		result = c.all(node)
	case workflow.Or:
		result = c.first(node)
	case workflow.Combine:
		result = c.settle(node, c.combine(node))
	case workflow.DataIn:
		result = c.settle(node, c.look(c.inputs[node.Input]))
	}
	// An input keeps its name if a node has the same.
	if result.met && node.Name != "" && c.inputs[node.Name] == nil {
		c.choose(node.Name, result.found)
	}
	return result
}

func (c *checker) all(node *workflow.InputLogic) outcome {
	result := outcome{met: true}
	for i := range node.Children {
		child := c.check(&node.Children[i])
		if child.met {
			result.found = append(result.found, child.found...)
			continue
		}
		// The first child that lacks something must be met. One that holds out may also keep an or from moving on.
		if result.met || child.holding {
			result.watch = append(result.watch, child.watch...)
		}
		result.addLacks(child)
		result.met = false
	}
	return result
}

func (c *checker) first(node *workflow.InputLogic) (result outcome) {
	for i := range node.Children {
		child := c.check(&node.Children[i])
		if child.met {
			return child
		}
		result.addLacks(child)
		if result.watch = append(result.watch, child.watch...); child.holding {
			return result
		}
	}
	if len(node.Children) > 1 {
		result.notes = append(result.notes, fmt.Sprintf("one of the %d alternatives at line %d is enough", len(node.Children), node.Line))
	}
	return result
}

// settle applies a node's minimum and wait to the instances that were found.
func (c *checker) settle(node *workflow.InputLogic, result outcome) outcome {
	if result.met {
		return result
	}
	name := node.Input
	if node.Operator == workflow.Combine {
		name = fmt.Sprintf("the combination at line %d", node.Line)
	}
	if until := c.occurrence.waitingSince().Add(node.Wait); node.Wait > 0 && c.now.Before(until) {
		result.holding = true
		result.notes = append(result.notes, fmt.Sprintf("holding out for all of %s until %s", name, until.UTC().Format(time.RFC3339)))
		c.lookAgainAt(until)
		return result
	}
	if node.Min != nil {
		result.met = len(result.found) >= *node.Min
		result.notes = append(result.notes, fmt.Sprintf("%s needs %d of its instances, and has %d", name, *node.Min, len(result.found)))
		result.watch = append(result.watch, result.missing...)
	}
	return result
}

func (c *checker) look(data *Data) (result outcome) {
	for _, instance := range data.Instances {
		if c.has(instance.Target) {
			result.found = append(result.found, instance.URI)
		} else {
			result.missing = append(result.missing, instance.Target)
		}
	}
	if result.met = len(result.missing) == 0; !result.met {
		result.watch = []Target{result.missing[0]}
	}
	for i, s := range data.searches {
		found, passed, existing := c.search(s)
		if result.found = append(result.found, found...); len(found) <= s.last-s.first {
			result.met, result.watch = false, append(result.watch, passed...)
			note := fmt.Sprintf("%s needs %d existing instances, and finds %d", data.Unresolved[i], max(-s.first, s.last)+1, existing)
			if len(passed) > 0 {
				note += ", looking first for " + passed[0].Describe()
			}
			result.notes = append(result.notes, note)
		}
	}
	if len(data.searches) > 0 {
		c.choose(data.Name, result.found)
	}
	return result
}

// search goes back from the run's creation, or forward from its nominal time. It gives the instances
// that were asked for, the first that it passed over, and the number that exist.
func (c *checker) search(s search) (found []string, passed []Target, existing int) {
	d := s.dataset
	k, step, skip, most := d.Index(c.occurrence.Created), -1, -s.last, MaxInstances
	if s.kind == future {
		k, step, skip, most = d.current, 1, s.first, min(s.limit+1, MaxInstances)
	}
	for looked := 0; k >= 0 && looked < most && len(found) <= s.last-s.first && c.err == nil; k, looked = k+step, looked+1 {
		var instance Instance
		instance, c.err = d.instance(d.At(k))
		switch {
		case c.has(instance.Target):
			if existing++; existing > skip {
				found = append(found, instance.URI)
			}
		case len(passed) < maxWatched:
			passed = append(passed, instance.Target)
		default:
			c.lookAgainAt(c.now.Add(searchInterval))
		}
	}
	return found, passed, existing
}

func (c *checker) combine(node *workflow.InputLogic) (result outcome) {
	inputs := make([]*Data, len(node.Children))
	for i, child := range node.Children {
		inputs[i] = c.inputs[child.Input]
		if c.err == nil && (len(inputs[i].searches) > 0 || len(inputs[i].Instances) != len(inputs[0].Instances)) {
			c.err = c.plan.problemf(node.Line, CodeBadLogic, "<combine> needs inputs with equally many instances, and without latest or future")
		}
	}
	if c.err != nil {
		return result
	}
	for position := range inputs[0].Instances {
		if i := slices.IndexFunc(inputs, func(data *Data) bool { return c.has(data.Instances[position].Target) }); i >= 0 {
			result.found = append(result.found, inputs[i].Instances[position].URI)
			continue
		}
		for _, data := range inputs {
			result.missing = append(result.missing, data.Instances[position].Target)
		}
	}
	if result.met = len(result.missing) == 0; !result.met {
		result.watch = slices.Clone(result.missing[:len(inputs)])
	}
	return result
}
