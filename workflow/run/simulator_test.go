package run_test

import (
	"cmp"
	"maps"
	"slices"
	"strings"
	"time"

	"flowd/workflow"
	"flowd/workflow/run"
)

// graph builds a workflow from lines of the form "name kind edge...". An edge is a step's name, with ! before
// it for an error edge. A kind is a StepKind, or "step" for an action that needs all its incoming edges; the
// kind "handler" is such a step among the workflow's on_failure.
func graph(lines ...string) *workflow.Workflow {
	wf := &workflow.Workflow{}
	arrivals := map[string]int{}
	for _, line := range lines {
		words := strings.Fields(line)
		step := workflow.Step{Name: words[0], Kind: workflow.StepKind(words[1]), Firing: workflow.FireOnAny}
		switch words[1] {
		case "step", "handler":
			step.Kind, step.Firing = workflow.ActionStep, workflow.FireOnAll
		case "join":
			step.Firing = workflow.FireOnCount
		}
		step.Arrivals = arrivals[step.Name]
		switch {
		case words[1] == "handler" && step.Arrivals == 0:
			wf.OnFailure = append(wf.OnFailure, step.Name)
		case words[1] == "start", words[1] == "step" && step.Arrivals == 0:
			wf.Start = append(wf.Start, step.Name)
		}
		for _, word := range words[2:] {
			edge := workflow.Edge{To: word, On: workflow.OnOK}
			if to, onError := strings.CutPrefix(word, "!"); onError {
				edge = workflow.Edge{To: to, On: workflow.OnError}
			} else if step.Kind == workflow.DecisionStep {
				edge.On = workflow.OnCase
			}
			step.Edges = append(step.Edges, edge)
			if edge.On != workflow.OnError {
				arrivals[edge.To]++
			}
		}
		wf.Steps = append(wf.Steps, step)
	}
	return wf
}

// simulator stands in for the scheduler and the store. It starts each requested attempt at once.
type simulator struct {
	wf    *workflow.Workflow
	state *run.State
	now   time.Time
	// answers are given to Evaluate commands. By default a decision takes its first edge.
	answers map[string]run.Evaluated

	stored  workflow.Run
	records map[workflow.StepKey]workflow.StepRecord

	running, stopping map[run.Ref]bool
	// started lists the attempts that were ever started.
	started []workflow.StepKey
}

func simulate(wf *workflow.Workflow, answers map[string]run.Evaluated) *simulator {
	s := &simulator{
		wf: wf, answers: answers, now: time.Date(2030, 1, 1, 0, 0, 0, 0, time.UTC),
		stored: workflow.Run{Status: workflow.RunPrep}, records: map[workflow.StepKey]workflow.StepRecord{},
	}
	s.restart()
	return s
}

// restart forgets all but what was saved.
func (s *simulator) restart() {
	s.running, s.stopping = map[run.Ref]bool{}, map[run.Ref]bool{}
	s.state = run.New(s.wf, s.stored, s.sortedRecords())
	s.apply(run.Begin{})
}

func (s *simulator) rerun(failedOnly bool, skip ...string) error {
	next, kept, err := run.Rerun(s.wf, s.stored, s.sortedRecords(), failedOnly, skip)
	if err == nil {
		s.stored = next
		s.store(kept)
		s.restart()
	}
	return err
}

func (s *simulator) sortedRecords() []workflow.StepRecord {
	return slices.SortedFunc(maps.Values(s.records), func(a, b workflow.StepRecord) int {
		return cmp.Or(cmp.Compare(a.Rerun, b.Rerun), cmp.Compare(a.Attempt, b.Attempt))
	})
}

func (s *simulator) store(records []workflow.StepRecord) {
	for _, record := range records {
		s.records[record.StepKey] = record
	}
}

func (s *simulator) apply(event run.Event) {
	s.now = s.now.Add(time.Second)
	for commands := s.state.Apply(s.now, event); len(commands) > 0; commands = commands[1:] {
		switch command := commands[0]; command.Verb {
		case run.Evaluate:
			commands = append(commands, s.state.Apply(s.now, s.answer(command.Step))...)
		case run.Request:
			if s.state.Startable(command.Ref) {
				s.state.Apply(s.now, run.Started{Ref: command.Ref, AttemptID: "id"})
				s.running[command.Ref] = true
				s.started = append(s.started, s.state.Record(command.Ref).StepKey)
			}
		case run.Recover:
			s.running[command.Ref] = true
		case run.Stop:
			s.stopping[command.Ref] = true
		}
	}
	steps, runChanged := s.state.Changes()
	s.store(steps)
	if runChanged {
		s.stored = s.state.Run()
	}
}

func (s *simulator) answer(index int) run.Evaluated {
	step := &s.wf.Steps[index]
	answer := s.answers[step.Name]
	answer.Step = index
	if step.Kind == workflow.DecisionStep {
		answer.Choice = cmp.Or(answer.Choice, step.Edges[0].To)
	}
	return answer
}

func (s *simulator) end(ref run.Ref, failure *run.Failure) {
	delete(s.running, ref)
	s.apply(run.Ended{Ref: ref, Failure: failure})
}

func (s *simulator) runningRefs() []run.Ref {
	return slices.SortedFunc(maps.Keys(s.running), func(a, b run.Ref) int {
		return cmp.Or(cmp.Compare(a.Step, b.Step), cmp.Compare(a.Item, b.Item))
	})
}

// summary gives the stored status of the run, and of each action, kill step and item.
func (s *simulator) summary() string {
	words := []string{string(s.stored.Status)}
	for _, step := range run.Summarize(s.wf, &s.stored, s.sortedRecords()) {
		for _, entry := range append([]workflow.StepRun{step}, step.Items...) {
			if entry.Kind == workflow.ActionStep || entry.Kind == workflow.KillStep {
				words = append(words, entry.Label()+":"+strings.ToLower(string(entry.Status))+strings.Repeat("+", max(entry.Attempts-1, 0)))
			}
		}
	}
	return strings.Join(words, " ")
}
