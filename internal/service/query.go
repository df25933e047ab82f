package service

import (
	"cmp"
	"context"
	"slices"
	"time"

	"flowd/internal/auth"
	"flowd/store"
	"flowd/workflow"
	"flowd/workflow/run"
	"flowd/workflow/scheduler"
)

// Get gives a run with its steps and their statements.
func (s *Service) Get(ctx context.Context, id string) (*workflow.Run, error) {
	if err := auth.Need(ctx, auth.Viewer); err != nil {
		return nil, err
	}
	job, statements, err := s.store.History(ctx, id)
	if err != nil {
		return nil, err
	}
	return present(job, statements), nil
}

// present puts a run together as users see it.
func present(job scheduler.Job, statements []workflow.StepStatement) *workflow.Run {
	byStep := map[workflow.StepKey][]workflow.Statement{}
	for _, entry := range statements {
		byStep[entry.Step] = append(byStep[entry.Step], entry.Statement)
	}
	secrets := job.Workflow.Secrets()
	records := make([]workflow.StepRecord, len(job.Records))
	for i, record := range job.Records {
		records[i] = shown(record, secrets)
		records[i].Statements = byStep[record.StepKey]
	}
	record := &job.Run
	record.Params, record.Warnings = job.Workflow.ShownProperties(), job.Workflow.Warnings
	record.Steps = run.Summarize(job.Workflow, record, records)
	return record
}

// shown masks the values that a record must keep whole for later steps. Its errors were stored masked.
func shown(record workflow.StepRecord, secrets workflow.Secrets) workflow.StepRecord {
	record.Outputs, record.ItemValue, record.Spec = secrets.MaskValues(record.Outputs), secrets.Mask(record.ItemValue), nil
	return record
}

// Definition gives the workflow that a run follows, with its secrets masked.
func (s *Service) Definition(ctx context.Context, id string) (*workflow.Workflow, error) {
	if err := auth.Need(ctx, auth.Viewer); err != nil {
		return nil, err
	}
	wf, err := s.store.Definition(ctx, id)
	if err != nil {
		return nil, err
	}
	return wf.Shown(), nil
}

// ListRequest selects runs. A zero field selects all.
type ListRequest struct {
	Status   workflow.RunStatus
	Workflow string
	// Plan and Rule select runs that have a statement with that plan type, and one that violates that rule.
	Plan workflow.Plan
	Rule workflow.StrictRule
	// Since and Until select the runs that were created at or after the one, and before the other.
	Since, Until time.Time
	// Cursor is the Next of the page before.
	Cursor string
	// Limit is the size of the page; zero means DefaultPageSize.
	Limit int
}

// RunPage is a part of a list of runs, without their steps.
type RunPage struct {
	Runs []workflow.Run `json:"runs"`
	// Next is the cursor of the next page, and empty on the last.
	Next string `json:"next,omitempty"`
}

// List gives a page of runs, newest first.
func (s *Service) List(ctx context.Context, request ListRequest) (RunPage, error) {
	if err := auth.Need(ctx, auth.Viewer); err != nil {
		return RunPage{}, err
	}
	err := cmp.Or(
		oneOf("status", request.Status, workflow.RunStatuses),
		oneOf("plan type", request.Plan, workflow.Plans),
		oneOf("strict rule", request.Rule, workflow.StrictRules))
	if err != nil {
		return RunPage{}, err
	}
	listed, next, err := newestFirst(Paging{request.Cursor, request.Limit}, func(before int64, limit int) ([]store.Listed, error) {
		return s.store.List(ctx, store.Filter{
			Status: request.Status, Workflow: request.Workflow, Plan: request.Plan, Rule: request.Rule,
			Since: request.Since, Until: request.Until, Before: before, Limit: limit,
		})
	}, func(entry store.Listed) int64 { return entry.Seq })
	page := RunPage{Runs: make([]workflow.Run, len(listed)), Next: next}
	for i := range listed {
		page.Runs[i] = listed[i].Run
	}
	return page, err
}

func oneOf[T ~string](what string, value T, known []T) error {
	if value == "" || slices.Contains(known, value) {
		return nil
	}
	return invalidf("there is no %s %q; use one of %v", what, value, known)
}
