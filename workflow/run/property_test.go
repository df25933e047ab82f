package run_test

import (
	"fmt"
	"slices"
	"testing"

	"pgregory.net/rapid"

	"flowd/workflow"
	"flowd/workflow/run"
)

// scenario is a random workflow, and how often each of its actions fails before it succeeds.
type scenario struct {
	wf       *workflow.Workflow
	answers  map[string]run.Evaluated
	failures map[string]int
}

func (c scenario) fails(step *workflow.Step) bool {
	return c.failures[step.Name] > step.Retry.Count && (step.ForEach == nil || len(c.answers[step.Name].Items) > 0)
}

func newScenario(t *rapid.T, lines []string) scenario {
	c := scenario{graph(lines...), map[string]run.Evaluated{}, map[string]int{}}
	for i := range c.wf.Steps {
		step := &c.wf.Steps[i]
		step.Retry.Count = rapid.IntRange(0, 2).Draw(t, "retries")
		c.failures[step.Name] = rapid.SampledFrom([]int{0, 0, 0, 1, 2}).Draw(t, "failures")
	}
	return c
}

// randomNeeds makes a graph of steps that need earlier ones, some with a false condition or a list.
func randomNeeds(t *rapid.T) scenario {
	lines := make([]string, rapid.IntRange(1, 12).Draw(t, "steps"))
	for i := range lines {
		lines[i] = fmt.Sprintf("s%d step", i)
		for later := i + 1; later < len(lines); later++ {
			if rapid.IntRange(0, 3).Draw(t, "edge") == 0 {
				lines[i] += fmt.Sprintf(" s%d", later)
			}
		}
	}
	c := newScenario(t, lines)
	for i := range c.wf.Steps {
		switch step := &c.wf.Steps[i]; rapid.IntRange(0, 7).Draw(t, "form") {
		case 6:
			step.When, c.answers[step.Name] = workflow.Plain("false"), run.Evaluated{Skip: true}
		case 7:
			step.ForEach = &workflow.ForEach{Parallel: rapid.IntRange(0, 2).Draw(t, "parallel")}
			c.answers[step.Name] = run.Evaluated{Items: []string{"x", "y", "z"}[:rapid.IntRange(0, 3).Draw(t, "items")]}
		}
	}
	return c
}

// randomForks makes nested sequences, forks and decisions whose actions go on even after an error.
// It also returns the actions on the route that the decisions take.
func randomForks(t *rapid.T) (c scenario, route []string) {
	var lines []string
	var block func(depth int, next string, taken bool) string
	add := func(definition string) string {
		name := fmt.Sprintf("n%d", len(lines))
		lines = append(lines, name+" "+definition)
		return name
	}
	block = func(depth int, next string, taken bool) string {
		switch rapid.IntRange(0, min(depth*3, 3)).Draw(t, "block") {
		case 1:
			return block(depth-1, block(depth-1, next, taken), taken)
		case 2:
			join := add("join " + next)
			return add("fork " + block(depth-1, join, taken) + " " + block(depth-1, join, taken))
		case 3:
			return add("decision " + block(depth-1, next, taken) + " " + block(depth-1, next, false))
		}
		action := add("action " + next + " !" + next)
		if taken {
			route = append(route, action)
		}
		return action
	}
	add("start " + block(4, add("end"), true))
	c = newScenario(t, lines)
	for i := range c.wf.Steps {
		c.wf.Steps[i].Arrivals = 2
	}
	return c, route
}

// playOut ends attempts in a random order, between suspensions, restarts and, if it is allowed, a kill.
func (c scenario) playOut(t *rapid.T, s *simulator, mayKill bool) {
	for turn := 0; !s.stored.Status.Ended(); turn++ {
		refs := s.runningRefs()
		if len(refs) == 0 && s.stored.Status != workflow.RunSuspended {
			t.Fatalf("the run is stuck: %s", s.summary())
		}
		c.checkLimits(t, refs)
		switch choice := rapid.IntRange(0, 19).Draw(t, "event"); {
		case choice == 19 && mayKill:
			s.apply(run.Abort{Status: workflow.RunKilled})
		case choice >= 17 && turn < 200:
			s.apply(run.Suspend{})
		case choice >= 13 && turn < 200:
			s.restart()
		case choice >= 11 && turn < 200, len(refs) == 0:
			s.apply(run.Resume{})
		default:
			ref := rapid.SampledFrom(refs).Draw(t, "attempt")
			s.end(ref, c.outcome(s, ref))
		}
	}
	for _, record := range s.records {
		if !record.Status.Ended() {
			t.Fatalf("%s is left %s", record.Label(), record.Status)
		}
	}
	for i, key := range s.started {
		if slices.Contains(s.started[:i], key) {
			t.Fatalf("%+v was started twice", key)
		}
	}
}

func (c scenario) outcome(s *simulator, ref run.Ref) *run.Failure {
	switch record := s.state.Record(ref); {
	case s.stopping[ref]:
		return severities["stopped"]
	case record.Attempt <= c.failures[record.Name]:
		return severities["fails"]
	}
	return nil
}

func (c scenario) checkLimits(t *rapid.T, running []run.Ref) {
	counts := map[int]int{}
	for _, ref := range running {
		counts[ref.Step]++
		if each := c.wf.Steps[ref.Step].ForEach; each != nil && each.Parallel > 0 && counts[ref.Step] > each.Parallel {
			t.Fatalf("too many items run: %v", running)
		}
	}
}

// expected works out the final statuses of a graph of needs, in one pass.
func (c scenario) expected() (workflow.RunStatus, map[string]workflow.StepStatus) {
	overall, statuses := workflow.RunSucceeded, map[string]workflow.StepStatus{}
	for i := range c.wf.Steps {
		step := &c.wf.Steps[i]
		switch {
		case statuses[step.Name] == workflow.StepSkipped, c.answers[step.Name].Skip:
			statuses[step.Name] = workflow.StepSkipped
		case c.fails(step):
			statuses[step.Name], overall = workflow.StepFailed, workflow.RunFailed
		default:
			statuses[step.Name] = workflow.StepSucceeded
			continue
		}
		for _, edge := range step.Edges {
			statuses[edge.To] = workflow.StepSkipped
		}
	}
	return overall, statuses
}

func (c scenario) checkOutcome(t *rapid.T, s *simulator) {
	overall, statuses := c.expected()
	if s.stored.Status != overall {
		t.Fatalf("want %s: %s", overall, s.summary())
	}
	for _, step := range c.wf.Steps {
		record := s.state.Named(step.Name)
		if record.Status != statuses[step.Name] {
			t.Fatalf("want %s %s: %s", step.Name, statuses[step.Name], s.summary())
		}
		for _, edge := range step.Edges {
			if next := s.state.Named(edge.To); !next.Started.IsZero() && next.Started.Before(record.Ended) {
				t.Fatalf("%s started before %s ended", edge.To, step.Name)
			}
		}
	}
}

func TestOutcomeDependsOnNeitherOrderNorRestarts(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		c := randomNeeds(t)
		s := simulate(c.wf, c.answers)
		c.playOut(t, s, false)
		c.checkOutcome(t, s)
	})
}

func TestRerunDoesNothingTwiceThatSucceeded(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		c := randomNeeds(t)
		s := simulate(c.wf, c.answers)
		c.playOut(t, s, true)
		clear(c.failures)
		if err := s.rerun(true); err != nil {
			t.Fatal(err)
		}
		c.playOut(t, s, false)
		c.checkOutcome(t, s)
		succeeded := map[string]int{}
		for _, key := range s.started {
			if s.records[key].Status == workflow.StepSucceeded {
				if succeeded[key.Label()]++; succeeded[key.Label()] > 1 {
					t.Fatalf("%s succeeded twice", key.Label())
				}
			}
		}
	})
}

func TestForksRunExactlyTheActionsOnTheirRoute(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		c, route := randomForks(t)
		s := simulate(c.wf, nil)
		c.playOut(t, s, false)
		var ran []string
		for _, key := range s.started {
			if key.Attempt == 1 {
				ran = append(ran, key.Name)
			}
		}
		slices.Sort(ran)
		slices.Sort(route)
		if s.stored.Status != workflow.RunSucceeded || !slices.Equal(ran, route) {
			t.Fatalf("ran %v, want %v: %s", ran, route, s.summary())
		}
	})
}
