package run

import (
	"strings"

	"flowd/workflow"
)

// SuspendProperty is the job property that names the steps before which a run suspends itself; "*" names all.
const SuspendProperty = "oozie.suspend.on.nodes"

func (Release) apply(s *State) {
	if s.run.Held && s.run.Ending == "" {
		s.run.Held = false
		Begin{}.apply(s)
	}
}

func (Begin) apply(s *State) {
	if s.run.Held {
		return
	}
	if s.run.Status == workflow.RunPrep {
		s.setStatus(workflow.RunRunning)
		s.run.Started = s.now
	}
	// Every recorded step counts as fired before any edge is taken again, so that none fires twice.
	var recorded []int
	for i := range s.nodes {
		if n := &s.nodes[i]; n.record != nil && n.record.Rerun == s.run.Rerun {
			n.fired = true
			s.open++
			recorded = append(recorded, i)
		}
	}
	s.admitAll(s.workflow.Start)
	for _, step := range recorded {
		s.restore(step)
	}
	if s.run.Ending != "" {
		s.runChanged = true
		s.stopAttempts()
	}
}

// restore takes up a step where its records left it.
func (s *State) restore(step int) {
	n := &s.nodes[step]
	switch {
	case n.record.Status.Ended():
		if s.run.Ending == "" {
			s.leave(step)
		}
	case s.workflow.Steps[step].ForEach == nil:
		s.restoreAttempt(Ref{Step: step})
	default:
		for i, item := range n.items {
			switch {
			case item.Status.Ended():
			case item.Status == workflow.StepWaiting && item.Attempt == 1:
				n.queued = append(n.queued, i+1)
			default:
				n.busy++
				s.restoreAttempt(Ref{step, i + 1})
			}
		}
		if s.run.Ending == "" {
			s.nextItems(step)
		}
	}
}

func (s *State) restoreAttempt(ref Ref) {
	if s.Record(ref).Status == workflow.StepWaiting {
		s.request(ref)
		return
	}
	s.attempts[ref] = true
	s.command(Recover, ref)
}

func (Suspend) apply(s *State) {
	if s.run.Status != workflow.RunRunning || s.run.Ending != "" {
		return
	}
	s.setStatus(workflow.RunSuspended)
	for _, ref := range s.openAttempts(workflow.StepWaiting) {
		s.command(Withdraw, ref)
	}
}

func (Resume) apply(s *State) {
	if s.run.Status != workflow.RunSuspended || s.run.Ending != "" {
		return
	}
	s.setStatus(workflow.RunRunning)
	for _, ref := range s.openAttempts(workflow.StepWaiting) {
		s.request(ref)
	}
	for _, step := range s.held {
		s.nodes[step].resumed = true
	}
	s.ready, s.held = append(s.ready, s.held...), nil
}

func suspendOnNodes(wf *workflow.Workflow) map[string]bool {
	names := map[string]bool{}
	for _, name := range SplitNames(wf.Properties[SuspendProperty]) {
		names[name] = true
	}
	return names
}

// SplitNames reads a job property that lists steps between commas.
func SplitNames(list string) []string {
	return strings.Fields(strings.ReplaceAll(list, ",", " "))
}

// suspendsBefore reports whether a step must wait for a resumption, and suspends the run if the job asks for that here.
func (s *State) suspendsBefore(index int) bool {
	step := &s.workflow.Steps[index]
	if !s.nodes[index].resumed && step.Kind != workflow.StartStep && (s.suspendOn["*"] || s.suspendOn[step.Name]) {
		Suspend{}.apply(s)
	}
	return s.run.Status == workflow.RunSuspended
}

func (e Abort) apply(s *State) { s.end(e.Status, &Failure{Message: e.Reason}) }

// end decides how the run ends; the first decision stands. The run keeps its status until its attempts have
// stopped, so that a crash in between leaves no process behind that nobody looks for.
func (s *State) end(status workflow.RunStatus, failure *Failure) {
	if s.run.Ending != "" {
		return
	}
	s.run.Ending, s.runChanged = status, true
	if failure != nil {
		s.run.ErrorCode, s.run.Error = failure.Code, failure.Message
	}
	s.stopAttempts()
}

func (s *State) stopAttempts() {
	for _, ref := range s.openAttempts(workflow.StepWaiting) {
		delete(s.attempts, ref)
		s.conclude(s.Record(ref), workflow.StepKilled, nil)
		s.command(Withdraw, ref)
	}
	for _, ref := range s.openAttempts(workflow.StepRunning) {
		s.command(Stop, ref)
	}
}

// finish closes the records that are still open, and gives the run its final status.
func (s *State) finish() {
	for i := range s.nodes {
		n := &s.nodes[i]
		for _, item := range n.items {
			if item != nil && !item.Status.Ended() {
				s.conclude(item, workflow.StepKilled, nil)
			}
		}
		switch {
		case n.record == nil && s.workflow.Steps[i].Firing == workflow.FireOnAll:
			record := s.create(Ref{Step: i}, workflow.StepSkipped)
			record.SkipReason, record.Ended = "the run ended without it", s.now
		case n.record != nil && !n.record.Status.Ended():
			s.conclude(n.record, workflow.StepKilled, nil)
		}
	}
	s.setStatus(s.run.Ending)
	s.run.Ending, s.run.Ended, s.run.Held = "", s.now, false
}
