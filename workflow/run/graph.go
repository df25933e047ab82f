package run

import (
	"fmt"

	"flowd/workflow"
)

// advance fires every step that is ready, and ends the run when nothing is left to do.
func (s *State) advance() {
	for {
		for len(s.ready) > 0 && s.run.Ending == "" {
			step := s.ready[0]
			s.ready = s.ready[1:]
			s.fire(step)
		}
		switch {
		case s.run.Ending != "":
			if len(s.attempts) == 0 {
				s.finish()
			}
			return
		case s.open > 0 || s.run.Held || s.run.Status == workflow.RunSuspended:
			return
		case s.firstFailure != nil && !s.handlersFired:
			s.handlersFired = true
			s.admitAll(s.workflow.OnFailure)
		default:
			s.endIdle()
		}
	}
}

func (s *State) admitAll(names []string) {
	for _, name := range names {
		s.admit(s.index[name])
	}
}

// admit makes a step ready. A step fires at most once in a run, however many edges lead to it.
func (s *State) admit(step int) {
	if n := &s.nodes[step]; !n.fired {
		n.fired = true
		s.open++
		s.ready = append(s.ready, step)
	}
}

func (s *State) fire(index int) {
	n, step, ref := &s.nodes[index], &s.workflow.Steps[index], Ref{Step: index}
	switch {
	case n.lost != "":
		s.skip(index, fmt.Sprintf("it needs %s, which did not succeed", n.lost))
	case n.record != nil: // kept by a rerun
		s.leave(index)
	case s.suspendsBefore(index):
		s.held = append(s.held, index)
	case step.Kind == workflow.DecisionStep, step.Kind == workflow.KillStep, !step.When.IsZero(), step.ForEach != nil:
		n.evaluating = true
		s.command(Evaluate, ref)
	case step.Kind == workflow.ActionStep:
		s.create(ref, workflow.StepWaiting)
		s.request(ref)
	default:
		s.conclude(s.create(ref, workflow.StepRunning), workflow.StepSucceeded, nil)
		s.leave(index)
		if step.Kind == workflow.EndStep {
			s.end(workflow.RunSucceeded, nil)
		}
	}
}

func (s *State) skip(step int, reason string) {
	record := s.create(Ref{Step: step}, workflow.StepSkipped)
	record.SkipReason, record.Ended = reason, s.now
	s.leave(step)
}

func (e Evaluated) apply(s *State) {
	n, step, ref := &s.nodes[e.Step], &s.workflow.Steps[e.Step], Ref{Step: e.Step}
	if !n.evaluating || s.run.Ending != "" {
		return
	}
	n.evaluating = false
	switch {
	case step.Kind == workflow.KillStep:
		s.kill(ref, e)
	case e.Failure != nil:
		s.conclude(s.create(ref, workflow.StepWaiting), workflow.StepFailed, e.Failure)
		s.settle(ref, e.Failure)
	case e.Skip:
		s.skip(e.Step, workflow.ConditionNotMet)
	case step.Kind == workflow.DecisionStep:
		record := s.create(ref, workflow.StepRunning)
		record.Transition = e.Choice
		s.conclude(record, workflow.StepSucceeded, nil)
		s.leave(e.Step)
	case step.ForEach != nil:
		s.expand(e.Step, e.Items)
	default:
		s.create(ref, workflow.StepWaiting)
		s.request(ref)
	}
}

// kill ends the run at a kill step, even if the step's message cannot be evaluated.
func (s *State) kill(ref Ref, e Evaluated) {
	status, failure := workflow.StepKilled, &Failure{Code: "E0729", Message: e.Message}
	if e.Failure != nil {
		status, failure = workflow.StepFailed, &Failure{Code: "E0756", Message: e.Failure.Message}
	}
	s.conclude(s.create(ref, workflow.StepRunning), status, failure)
	s.end(workflow.RunKilled, failure)
}

// settle draws the consequences from a step or item that has ended for good.
func (s *State) settle(ref Ref, failure *Failure) {
	switch {
	case s.run.Ending != "":
	case failure != nil && failure.Severity == Fatal:
		s.end(workflow.RunFailed, failureOf(s.Record(ref)))
	case ref.Item > 0:
		s.nodes[ref.Step].busy--
		s.nextItems(ref.Step)
	default:
		s.leave(ref.Step)
	}
}

// leave takes the edges of a step that has ended, and gives up those that it does not take.
func (s *State) leave(step int) {
	s.open--
	record := s.nodes[step].record
	if record.Status == workflow.StepFailed {
		s.noteFailure(record)
	}
	transition := ""
	for _, edge := range s.workflow.Steps[step].Edges {
		if !takes(record, edge) {
			s.lose(s.index[edge.To], record.Name)
			continue
		}
		if transition == "" || transition == edge.To {
			transition = edge.To
		} else {
			transition = "*"
		}
		s.arrive(s.index[edge.To])
		if edge.On == workflow.OnCase {
			break // several cases may lead to one join, which must count one arrival
		}
	}
	if record.Transition != transition {
		s.touch(record).Transition = transition
	}
}

func takes(record *workflow.StepRecord, edge workflow.Edge) bool {
	switch edge.On {
	case workflow.OnError:
		return record.Status == workflow.StepFailed
	case workflow.OnCase:
		return record.Status == workflow.StepSucceeded && record.Transition == edge.To
	default:
		return record.Status == workflow.StepSucceeded
	}
}

func (s *State) arrive(index int) {
	s.nodes[index].arrivals++
	if step := &s.workflow.Steps[index]; step.Firing == workflow.FireOnAny || s.nodes[index].arrivals >= step.Arrivals {
		s.admit(index)
	}
}

func (s *State) lose(index int, need string) {
	if n := &s.nodes[index]; s.workflow.Steps[index].Firing == workflow.FireOnAll && !n.fired {
		n.lost = need
		s.admit(index)
	}
}

// noteFailure goes by the records' times, so that a recovered run names the same steps.
func (s *State) noteFailure(record *workflow.StepRecord) {
	if s.firstFailure == nil || record.Ended.Before(s.firstFailure.Ended) {
		s.firstFailure = record
	}
	if s.lastFailure == nil || !record.Ended.Before(s.lastFailure.Ended) {
		s.lastFailure = record
	}
}

func failureOf(record *workflow.StepRecord) *Failure {
	return &Failure{Code: record.ErrorCode, Message: fmt.Sprintf("step %s failed: %s", record.Label(), record.Error)}
}

// endIdle ends a run that has nothing left to do and has met no end or kill step.
func (s *State) endIdle() {
	if s.firstFailure != nil {
		s.end(workflow.RunFailed, failureOf(s.firstFailure))
		return
	}
	for i, step := range s.workflow.Steps {
		if n := &s.nodes[i]; step.Firing == workflow.FireOnCount && n.arrivals > 0 && !n.fired {
			s.end(workflow.RunFailed, &Failure{Message: fmt.Sprintf(
				"%s: only %d of %d paths reached the join %s", step.Position, n.arrivals, step.Arrivals, step.Name)})
			return
		}
	}
	s.end(workflow.RunSucceeded, nil)
}
