package run

import (
	"maps"
	"slices"
	"strings"

	"flowd/workflow"
)

// Summarize gathers a run's records, given in the order of their reruns and attempts, into an entry for each
// step, in the order of the definition. A step that waits for those that it needs has no record yet, and gets an
// entry that names them. A step on a route that the run has not taken has none.
func Summarize(wf *workflow.Workflow, run *workflow.Run, records []workflow.StepRecord) []workflow.StepRun {
	history := map[string]map[int][]workflow.StepRecord{}
	for _, record := range records {
		if history[record.Name] == nil {
			history[record.Name] = map[int][]workflow.StepRecord{}
		}
		history[record.Name][record.Item] = append(history[record.Name][record.Item], record)
	}
	entries := make([]workflow.StepRun, len(wf.Steps))
	unmet := map[string][]string{}
	for i, step := range wf.Steps {
		entries[i] = summarizeStep(run, history[step.Name])
		for _, edge := range step.Edges {
			if entries[i].Status != workflow.StepSucceeded {
				unmet[edge.To] = append(unmet[edge.To], step.Name)
			}
		}
	}
	for i := range wf.Steps {
		if step := &wf.Steps[i]; entries[i].Status == "" && step.Firing == workflow.FireOnAll && !run.Status.Ended() {
			entries[i].StepRecord = notYetFired(wf, run, step, unmet[step.Name])
		}
	}
	return slices.DeleteFunc(entries, func(entry workflow.StepRun) bool { return entry.Status == "" })
}

func summarizeStep(run *workflow.Run, byItem map[int][]workflow.StepRecord) workflow.StepRun {
	entry := summarizeAttempts(run, byItem[0])
	for _, item := range slices.Sorted(maps.Keys(byItem)) {
		if summary := summarizeAttempts(run, byItem[item]); item > 0 && summary.Status != "" {
			entry.Items = append(entry.Items, summary)
		}
	}
	return entry
}

// summarizeAttempts leaves the status empty if no attempt counts in the run's latest rerun.
func summarizeAttempts(run *workflow.Run, attempts []workflow.StepRecord) workflow.StepRun {
	last := len(attempts) - 1
	if last < 0 || attempts[last].Through != run.Rerun {
		return workflow.StepRun{Earlier: attempts}
	}
	entry := workflow.StepRun{StepRecord: attempts[last], Attempts: attempts[last].Attempt, Earlier: attempts[:last]}
	if entry.Started.IsZero() {
		entry.Attempts--
	}
	return entry
}

func notYetFired(wf *workflow.Workflow, run *workflow.Run, step *workflow.Step, unmet []string) workflow.StepRecord {
	record := workflow.StepRecord{
		StepKey: workflow.StepKey{Name: step.Name, Rerun: run.Rerun, Attempt: 1},
		Kind:    step.Kind, Status: workflow.StepWaiting,
	}
	if step.Action != nil {
		record.Action = step.Action.Label
	}
	switch {
	case len(unmet) > 0:
		record.WaitingFor = strings.Join(unmet, ", ")
	case slices.Contains(wf.OnFailure, step.Name):
		record.WaitingFor = "a failure of the run"
	case run.Held:
		record.WaitingFor = "the run to be started"
	case run.Ending != "":
		record.WaitingFor = "the run to stop"
	default:
		record.WaitingFor = "the run to be resumed"
	}
	return record
}
