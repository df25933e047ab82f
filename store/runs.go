package store

import (
	"context"
	"database/sql"
	"errors"
	"fmt"

	"flowd/workflow"
	"flowd/workflow/scheduler"
)

// Run reads a run's own record.
func (s *Store) Run(ctx context.Context, id string) (workflow.Run, error) {
	return readOnce(ctx, s, func(c *session) (run workflow.Run, err error) {
		err = c.row(`SELECT record FROM runs WHERE id = $1`, id).Scan(asJSON(&run))
		return run, notFound(err, "run", id)
	})
}

// Submitted finds the run that was started under an idempotency key, with the digest of its request.
func (s *Store) Submitted(ctx context.Context, key string) (id, digest string, err error) {
	id, err = readOnce(ctx, s, func(c *session) (id string, err error) {
		err = c.row(`SELECT id, digest FROM submissions JOIN runs ON seq = run WHERE key = $1`, key).Scan(&id, &digest)
		return id, notFound(err, "submission", key)
	})
	return id, digest, err
}

// Definition reads the workflow of a run's latest rerun, with its properties.
func (s *Store) Definition(ctx context.Context, id string) (*workflow.Workflow, error) {
	return read(ctx, s, func(c *session) (*workflow.Workflow, error) {
		job, _, err := s.readRun(c, id)
		return job.Workflow, err
	})
}

// Job reads a run with its workflow and the records of its steps.
func (s *Store) Job(ctx context.Context, id string) (scheduler.Job, error) {
	return read(ctx, s, func(c *session) (scheduler.Job, error) {
		job, _, err := s.readJob(c, id)
		return job, err
	})
}

// History is Job with the run's statements, all as of one moment.
func (s *Store) History(ctx context.Context, id string) (job scheduler.Job, statements []workflow.StepStatement, err error) {
	statements, err = read(ctx, s, func(c *session) (_ []workflow.StepStatement, err error) {
		var seq int64
		if job, seq, err = s.readJob(c, id); err != nil {
			return nil, err
		}
		return collect(c, scanStatement,
			`SELECT name, item, rerun, attempt, record FROM statements WHERE run = $1 ORDER BY name, item, rerun, attempt, place`, seq)
	})
	return job, statements, err
}

func (s *Store) readJob(c *session, id string) (job scheduler.Job, seq int64, err error) {
	if job, seq, err = s.readRun(c, id); err == nil {
		job.Records, err = collect(c, scanStep, `SELECT through, record, spec FROM steps WHERE run = $1 ORDER BY name, item, rerun, attempt`, seq)
	}
	return job, seq, err
}

func (s *Store) readRun(c *session, id string) (job scheduler.Job, seq int64, err error) {
	var stored storedWorkflow
	err = c.row(`SELECT seq, record, definition, properties FROM runs WHERE id = $1`, id).
		Scan(&seq, asJSON(&job.Run), &stored.hash, asJSON(&stored.properties))
	if err != nil {
		return job, 0, notFound(err, "run", id)
	}
	job.Workflow, err = s.definitions.load(c, stored)
	return job, seq, err
}

func scanStatement(rows *sql.Rows, s *workflow.StepStatement) error {
	return rows.Scan(&s.Step.Name, &s.Step.Item, &s.Step.Rerun, &s.Step.Attempt, asJSON(&s.Statement))
}

func scanStep(rows *sql.Rows, record *workflow.StepRecord) error {
	return rows.Scan(&record.Through, asJSON(record), asJSON(&record.Spec))
}

// Attempts reads the records of one step or item, oldest first.
func (s *Store) Attempts(ctx context.Context, id, step string, item int) ([]workflow.StepRecord, error) {
	return readAll(ctx, s, scanStep, `
		SELECT through, record, spec FROM steps
		WHERE run = (SELECT seq FROM runs WHERE id = $1) AND name = $2 AND item = $3 ORDER BY rerun, attempt`, id, step, item)
}

func notFound(err error, what, name string) error {
	if errors.Is(err, sql.ErrNoRows) {
		return fmt.Errorf("%s %s: %w", what, name, workflow.ErrNotFound)
	}
	return err
}

// Owners lists the processes that have unfinished runs.
func (s *Store) Owners(ctx context.Context) ([]string, error) {
	return readAll(ctx, s, scanText, `SELECT DISTINCT owner FROM runs WHERE owner IS NOT NULL`)
}

// Unfinished reads the runs that a process has not brought to an end, oldest first.
func (s *Store) Unfinished(ctx context.Context, owner string) ([]scheduler.Job, error) {
	ids, err := readAll(ctx, s, scanText, `SELECT id FROM runs WHERE owner = $1 ORDER BY seq`, owner)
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
