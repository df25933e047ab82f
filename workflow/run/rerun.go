package run

import (
	"slices"

	"flowd/workflow"
)

// Rerun prepares the next rerun of a run that has ended, under the definition wf. It returns the run's new record
// and the records that it keeps: with failedOnly those that succeeded, and otherwise those that skip names.
// A kept step does not run again; when it is reached, it takes the edges that it took before.
func Rerun(wf *workflow.Workflow, ended workflow.Run, records []workflow.StepRecord, failedOnly bool, skip []string) (workflow.Run, []workflow.StepRecord, error) {
	if failedOnly && len(skip) > 0 {
		return ended, nil, workflow.Position{}.Problemf("E0404", "rerun either from the failed steps or with named steps skipped, not both")
	}
	s := New(wf, ended, records)
	skipped, err := s.checkSkipped(skip)
	if err != nil {
		return ended, nil, err
	}
	handlers := s.reachable(failureHandlers(wf))
	var kept []workflow.StepRecord
	for i := range s.nodes {
		for _, record := range append([]*workflow.StepRecord{s.nodes[i].record}, s.nodes[i].items...) {
			if record == nil || !repeatable(&wf.Steps[i], record) {
				continue
			}
			if skipped[record.Name] || failedOnly && !handlers[i] && record.Status == workflow.StepSucceeded {
				record.Through++
				kept = append(kept, *record)
			}
		}
	}
	next := workflow.Run{
		ID: ended.ID, Workflow: wf.Name, Status: workflow.RunPrep, Rerun: ended.Rerun + 1, FailedOnly: failedOnly,
		User: ended.User, AppPath: ended.AppPath, Version: ended.Version, NominalTime: ended.NominalTime,
		Occurrence: ended.Occurrence, Backfill: ended.Backfill, Parent: ended.Parent, Created: ended.Created,
	}
	next.Group, next.ExternalID = workflow.GroupOf(wf.Properties), ended.ExternalID
	return next, kept, nil
}

func (s *State) checkSkipped(names []string) (map[string]bool, error) {
	skipped := make(map[string]bool, len(names))
	for _, name := range names {
		switch record := s.Named(name); {
		case record == nil:
			return nil, workflow.Position{}.Problemf("E0807", "cannot skip %s: no step of that name has run", name)
		case record.Status != workflow.StepSucceeded && record.Status != workflow.StepFailed:
			return nil, workflow.Position{}.Problemf("E0806", "cannot skip %s: it is %s, and so has no outcome to keep", name, record.Status)
		}
		skipped[name] = true
	}
	return skipped, nil
}

// repeatable reports whether a record can stand for a step whose definition may have changed since.
func repeatable(step *workflow.Step, record *workflow.StepRecord) bool {
	switch {
	case step.Kind != record.Kind:
		return false
	case step.Kind == workflow.DecisionStep:
		return slices.ContainsFunc(step.Edges, func(edge workflow.Edge) bool { return takes(record, edge) })
	default:
		return step.Kind == workflow.ActionStep
	}
}

// failureHandlers names the steps that only react to a failure, and so should react to the next one too. Where an
// end step can follow an error edge, that edge may lead to real work, which must not be done twice.
func failureHandlers(wf *workflow.Workflow) []string {
	names := slices.Clone(wf.OnFailure)
	for _, step := range wf.Steps {
		if step.Kind == workflow.EndStep {
			return wf.OnFailure
		}
		for _, edge := range step.Edges {
			if edge.On == workflow.OnError {
				names = append(names, edge.To)
			}
		}
	}
	return names
}

// reachable marks the named steps and all that follow them.
func (s *State) reachable(names []string) []bool {
	marked := make([]bool, len(s.nodes))
	for pending := slices.Clone(names); len(pending) > 0; pending = pending[1:] {
		if step := s.index[pending[0]]; !marked[step] {
			marked[step] = true
			for _, edge := range s.workflow.Steps[step].Edges {
				pending = append(pending, edge.To)
			}
		}
	}
	return marked
}

// KeptBefore names the steps to skip in a rerun from one step: those that succeeded and do not follow it.
func KeptBefore(wf *workflow.Workflow, ended workflow.Run, records []workflow.StepRecord, from string) ([]string, error) {
	s := New(wf, ended, records)
	if _, exists := s.index[from]; !exists {
		return nil, workflow.Position{}.Problemf("E0807", "cannot rerun from %s: the workflow has no step of that name", from)
	}
	var kept []string
	for i, follows := range s.reachable(slices.Concat(failureHandlers(wf), []string{from})) {
		if record := s.nodes[i].record; !follows && record != nil && record.Status == workflow.StepSucceeded {
			kept = append(kept, record.Name)
		}
	}
	return kept, nil
}
