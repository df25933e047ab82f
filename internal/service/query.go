package service

import (
	"cmp"
	"context"
	"slices"
	"strconv"

	"flowd/internal/auth"
	"flowd/store"
	"flowd/workflow"
	"flowd/workflow/run"
	"flowd/workflow/scheduler"
)

// The number of runs on a page.
const (
	DefaultPageSize = 50
	MaxPageSize     = 1000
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

// Definition gives the workflow that a run follows, with its secret properties masked.
func (s *Service) Definition(ctx context.Context, id string) (*workflow.Workflow, error) {
	if err := auth.Need(ctx, auth.Viewer); err != nil {
		return nil, err
	}
	wf, err := s.store.Definition(ctx, id)
	if err != nil {
		return nil, err
	}
	wf.Properties, wf.Submitted = wf.ShownProperties(), nil
	return wf, nil
}

// ListRequest selects runs. A zero field selects all.
type ListRequest struct {
	Status   workflow.RunStatus
	Workflow string
	// Plan and Rule select runs that have a statement with that plan type, and one that violates that rule.
	Plan workflow.Plan
	Rule workflow.StrictRule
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
	filter, err := request.filter()
	if err != nil {
		return RunPage{}, err
	}
	size := filter.Limit
	filter.Limit++ // the one more tells whether a page follows
	listed, err := s.store.List(ctx, filter)
	if err != nil {
		return RunPage{}, err
	}
	page := RunPage{Runs: make([]workflow.Run, min(size, len(listed)))}
	for i := range page.Runs {
		page.Runs[i] = listed[i].Run
	}
	if len(listed) > size {
		page.Next = strconv.FormatInt(listed[size-1].Seq, 10)
	}
	return page, nil
}

func (r ListRequest) filter() (filter store.Filter, err error) {
	filter = store.Filter{Status: r.Status, Workflow: r.Workflow, Plan: r.Plan, Rule: r.Rule, Limit: cmp.Or(r.Limit, DefaultPageSize)}
	if r.Cursor != "" {
		if filter.Before, err = strconv.ParseInt(r.Cursor, 10, 64); err != nil || filter.Before < 1 {
			return filter, invalidf("the cursor %q did not come from a page of runs", r.Cursor)
		}
	}
	if filter.Limit < 1 || filter.Limit > MaxPageSize {
		return filter, invalidf("the limit must be between 1 and %d", MaxPageSize)
	}
	return filter, cmp.Or(
		oneOf("status", r.Status, workflow.RunStatuses),
		oneOf("plan type", r.Plan, workflow.Plans),
		oneOf("strict rule", r.Rule, workflow.StrictRules))
}

func oneOf[T ~string](what string, value T, known []T) error {
	if value == "" || slices.Contains(known, value) {
		return nil
	}
	return invalidf("there is no %s %q; use one of %v", what, value, known)
}
