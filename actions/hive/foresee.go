package hive

import (
	"flowd/engine"
	"flowd/workflow"
	"flowd/workflow/scheduler"
)

// Foresee gives the session that an evaluated action would start, and the files of -i, which run before its script.
func Foresee(w *workflow.Workflow, step string, action *workflow.Action) (engine.SessionConfig, []string, error) {
	call, err := newInvocation(&scheduler.Attempt{Workflow: w, Spec: action, Key: workflow.StepKey{Name: step}})
	if err != nil {
		return engine.SessionConfig{}, nil, err
	}
	return call.session, call.initFiles, nil
}
