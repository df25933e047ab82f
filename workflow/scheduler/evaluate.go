package scheduler

import (
	"cmp"
	"errors"

	"flowd/workflow"
	"flowd/workflow/el"
	"flowd/workflow/run"
)

// forbiddenProperty is Oozie's code for a configuration that an action may not have. It fails the job.
const forbiddenProperty = "JA010"

// scope lets the expressions of a step see the run as it stands.
func (d *driver) scope(step *workflow.Step) workflow.Scope {
	record := d.state.Run()
	return d.workflow.Scope(el.Job{
		ID: record.ID, Run: record.Rerun, CallbackURL: d.scheduler.config.CallbackURL + "?id=" + record.ID + "@" + step.Name,
		Now: d.scheduler.config.Clock.Now().UTC(), NominalTime: cmp.Or(record.NominalTime, record.Created),
		LastErrorNode: d.state.LastFailed(), Node: d.describe, Files: d.facts, PartitionExists: d.scheduler.config.PartitionExists,
	})
}

func (d *driver) describe(name string) (el.Node, bool) {
	record := d.state.Named(name)
	if record == nil {
		return el.Node{}, false
	}
	return el.Node{
		Status: string(record.Status), ErrorCode: record.ErrorCode, ErrorMessage: record.Error,
		ExternalID: cmp.Or(record.ExternalID, record.AttemptID), ExternalStatus: record.ExternalStatus(),
		Transition: record.Transition, Data: record.Outputs, Counters: record.Counters(),
	}, true
}

// evaluate answers an Evaluate command.
func (d *driver) evaluate(index int) run.Evaluated {
	step := &d.workflow.Steps[index]
	scope, answer := d.scope(step), run.Evaluated{Step: index}
	var err error
	switch step.Kind {
	case workflow.DecisionStep:
		answer.Choice, err = scope.Choose(step)
	case workflow.KillStep:
		answer.Message, err = scope.Text(step.Message)
		answer.Message = d.secrets.Mask(answer.Message)
	default:
		var holds bool
		holds, err = scope.Holds(step.When)
		answer.Skip = !holds
		if holds && step.ForEach != nil {
			answer.Items, err = scope.Items(step.ForEach)
		}
	}
	if err != nil {
		answer.Failure = d.evaluationFailure(err)
	}
	return answer
}

func (d *driver) evaluationFailure(err error) *run.Failure {
	failure := &run.Failure{Code: workflow.ExpressionError, Message: err.Error()}
	if problem, ok := errors.AsType[*workflow.Problem](err); ok {
		uncoded := workflow.Problem{Position: problem.Position, Message: problem.Message}
		failure.Code, failure.Message = cmp.Or(problem.Code, failure.Code), uncoded.Error()
	}
	failure.Message = d.secrets.MaskMessage(failure.Message)
	switch {
	case failure.Code != workflow.ExpressionError && failure.Code != forbiddenProperty:
		// A file was missing or unreadable, and may be there at the next try.
	case d.workflow.AbortOnExpressionError:
		failure.Severity = run.Fatal
	default:
		failure.Severity = run.Final
	}
	return failure
}
