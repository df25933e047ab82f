package store

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"strings"

	"flowd/workflow"
	"flowd/workflow/scheduler"
)

// Run reads a run's own record.
func (s *Store) Run(ctx context.Context, id string) (workflow.Run, error) {
	var run workflow.Run
	err := s.db.QueryRowContext(ctx, `SELECT record FROM runs WHERE id = $1`, id).Scan(asJSON(&run))
	return run, notFound(err, "run", id)
}

// Definition reads the workflow of a run's latest rerun, with its properties.
func (s *Store) Definition(ctx context.Context, id string) (*workflow.Workflow, error) {
	job, _, err := readRun(ctx, s.db, id)
	return job.Workflow, err
}

// Job reads a run with its workflow and the records of its steps.
func (s *Store) Job(ctx context.Context, id string) (scheduler.Job, error) {
	job, _, err := s.readJob(ctx, id, false)
	return job, err
}

// History is Job with the run's statements, all as of one moment.
func (s *Store) History(ctx context.Context, id string) (scheduler.Job, []workflow.StepStatement, error) {
	return s.readJob(ctx, id, true)
}

func (s *Store) readJob(ctx context.Context, id string, withStatements bool) (job scheduler.Job, statements []workflow.StepStatement, err error) {
	tx, err := s.db.BeginTx(ctx, &sql.TxOptions{ReadOnly: true})
	if err != nil {
		return job, nil, err
	}
	defer tx.Rollback() //nolint:errcheck // nothing was written
	job, seq, err := readRun(ctx, tx, id)
	if err != nil {
		return job, nil, err
	}
	job.Records, err = collect(ctx, tx, scanStep,
		`SELECT through, record, spec FROM steps WHERE run = $1 ORDER BY name, item, rerun, attempt`, seq)
	if err != nil || !withStatements {
		return job, nil, err
	}
	statements, err = collect(ctx, tx, func(rows *sql.Rows, s *workflow.StepStatement) error {
		return rows.Scan(&s.Step.Name, &s.Step.Item, &s.Step.Rerun, &s.Step.Attempt, asJSON(&s.Statement))
	}, `SELECT name, item, rerun, attempt, record FROM statements WHERE run = $1 ORDER BY name, item, rerun, attempt, place`, seq)
	return job, statements, err
}

func readRun(ctx context.Context, q querier, id string) (job scheduler.Job, seq int64, err error) {
	job.Workflow = &workflow.Workflow{}
	// The properties' JSON has the field names of a workflow, and so fills in what the definition lacks.
	err = q.QueryRowContext(ctx,
		`SELECT seq, record, body, properties FROM runs JOIN definitions ON hash = definition WHERE id = $1`, id,
	).Scan(&seq, asJSON(&job.Run), asJSON(job.Workflow), asJSON(job.Workflow))
	return job, seq, notFound(err, "run", id)
}

func scanStep(rows *sql.Rows, record *workflow.StepRecord) error {
	return rows.Scan(&record.Through, asJSON(record), asJSON(&record.Spec))
}

// Attempts reads the records of one step or item, oldest first.
func (s *Store) Attempts(ctx context.Context, id, step string, item int) ([]workflow.StepRecord, error) {
	return collect(ctx, s.db, scanStep, `
		SELECT through, record, spec FROM steps
		WHERE run = (SELECT seq FROM runs WHERE id = $1) AND name = $2 AND item = $3 ORDER BY rerun, attempt`, id, step, item)
}

func notFound(err error, what, name string) error {
	if errors.Is(err, sql.ErrNoRows) {
		return fmt.Errorf("%s %s: %w", what, name, workflow.ErrNotFound)
	}
	return err
}

// Filter selects runs. A zero field selects all.
type Filter struct {
	Status   workflow.RunStatus
	Workflow string
	// Plan and Rule select runs that have a statement with that plan type, and one that violates that rule.
	Plan workflow.Plan
	Rule workflow.StrictRule
	// Before selects the runs older than the one with this sequence number.
	Before int64
	Limit  int
}

// Listed is a run's own record with its place in the order of submission.
type Listed struct {
	Seq int64
	Run workflow.Run
}

// List reads the runs that pass a filter, newest first.
func (s *Store) List(ctx context.Context, filter Filter) ([]Listed, error) {
	query, args := filter.query()
	return collect(ctx, s.db, func(rows *sql.Rows, listed *Listed) error {
		return rows.Scan(&listed.Seq, asJSON(&listed.Run))
	}, query, args...)
}

// query reads along one index, newest first, so that it can stop at the limit.
func (f Filter) query() (string, []any) {
	from, order, conditions := "runs", "runs.seq", []string{"TRUE"}
	var args []any
	require := func(condition string, value any) {
		args = append(args, value)
		conditions = append(conditions, fmt.Sprintf(condition, len(args)))
	}
	if f.Status != "" {
		require("status = $%d", f.Status)
	}
	if f.Workflow != "" {
		require("workflow = $%d", f.Workflow)
	}
	for _, tag := range []string{string(f.Rule), string(f.Plan)} {
		switch {
		case tag == "":
		case len(args) == 0:
			from, order = "run_tags first JOIN runs ON seq = first.run", "first.run"
			require("first.tag = $%d", tag)
		default:
			require("EXISTS (SELECT 1 FROM run_tags t WHERE t.tag = $%d AND t.run = runs.seq)", tag)
		}
	}
	if f.Before > 0 {
		require(order+" < $%d", f.Before)
	}
	return fmt.Sprintf("SELECT seq, record FROM %s WHERE %s ORDER BY %s DESC LIMIT %d",
		from, strings.Join(conditions, " AND "), order, f.Limit), args
}

// Owners lists the processes that have unfinished runs.
func (s *Store) Owners(ctx context.Context) ([]string, error) {
	return collect(ctx, s.db, scanText, `SELECT DISTINCT owner FROM runs WHERE owner IS NOT NULL`)
}

// Unfinished reads the runs that a process has not brought to an end, oldest first.
func (s *Store) Unfinished(ctx context.Context, owner string) ([]scheduler.Job, error) {
	ids, err := collect(ctx, s.db, scanText, `SELECT id FROM runs WHERE owner = $1 ORDER BY seq`, owner)
	if err != nil {
		return nil, err
	}
	jobs := make([]scheduler.Job, len(ids))
	for i, id := range ids {
		if jobs[i], err = s.Job(ctx, id); err != nil {
			return nil, err
		}
	}
	return jobs, nil
}

func scanText(rows *sql.Rows, text *string) error { return rows.Scan(text) }
