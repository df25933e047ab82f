package store

import (
	"crypto/sha256"
	"database/sql"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"

	"flowd/workflow"
	"flowd/workflow/scheduler"
)

// Save puts transitions of runs on disk in one transaction.
func (s *Store) Save(changes []scheduler.Change) error {
	return s.write(func(w *writer) error {
		for i := range changes {
			if err := w.saveChange(&changes[i], s.owner); err != nil {
				return err
			}
		}
		return nil
	})
}

func (w *writer) saveChange(change *scheduler.Change, owner string) error {
	seq, err := w.saveRun(change, owner)
	if err != nil {
		return err
	}
	if change.Tick != nil {
		if err := w.saveTick(change.Tick); err != nil {
			return err
		}
	}
	for _, records := range [][]workflow.StepRecord{change.Kept, change.Steps} {
		for i := range records {
			if err := w.saveStep(seq, &records[i]); err != nil {
				return err
			}
		}
	}
	return w.saveStatements(seq, change.Statements)
}

// saveRun stores the run's own record if it changed, and returns the run's sequence number.
func (w *writer) saveRun(change *scheduler.Change, owner string) (seq int64, err error) {
	run := &change.Run
	switch {
	case change.Workflow != nil:
		return w.openRun(change, owner)
	case change.RunChanged:
		err = w.scan(&seq, `
			UPDATE runs SET status = $2, owner = CASE WHEN $3 THEN NULL ELSE owner END, record = $4 WHERE id = $1 RETURNING seq`,
			run.ID, run.Status, run.Status.Ended(), asJSON(run))
	default:
		err = w.scan(&seq, `SELECT seq FROM runs WHERE id = $1`, run.ID)
	}
	return seq, err
}

// openRun stores a new run, or the next rerun of one that has ended.
func (w *writer) openRun(change *scheduler.Change, owner string) (seq int64, err error) {
	run := &change.Run
	hash, err := w.saveDefinition(change.Workflow)
	if err != nil {
		return 0, err
	}
	err = w.scan(&seq, `
		INSERT INTO runs (id, workflow, status, rerun, owner, record, definition, properties)
		VALUES ($1, $2, $3, $4, $5, $6, $7, $8)
		ON CONFLICT (id) DO UPDATE SET
			workflow = $2, status = $3, rerun = $4, owner = $5, record = $6, definition = $7, properties = $8
		WHERE runs.owner IS NULL AND runs.rerun = $4 - 1
		RETURNING seq`,
		run.ID, run.Workflow, run.Status, run.Rerun, sql.NullString{String: owner, Valid: !run.Status.Ended()},
		asJSON(run), hash, asJSON(propertiesOf(change.Workflow)))
	if errors.Is(err, sql.ErrNoRows) {
		return 0, fmt.Errorf("%w: run %s has been started again already", scheduler.ErrConflict, run.ID)
	}
	return seq, err
}

// properties is the part of a workflow that differs from one submission to the next.
type properties struct {
	Properties map[string]string `json:"properties,omitempty"`
	Submitted  map[string]string `json:"submitted,omitempty"`
}

func propertiesOf(wf *workflow.Workflow) *properties {
	return &properties{Properties: wf.Properties, Submitted: wf.Submitted}
}

// saveDefinition stores a workflow without its properties, once, and returns its key.
func (w *writer) saveDefinition(wf *workflow.Workflow) (string, error) {
	shared := *wf
	shared.Properties, shared.Submitted = nil, nil
	body, err := json.Marshal(&shared)
	if err != nil {
		return "", err
	}
	sum := sha256.Sum256(body)
	hash := hex.EncodeToString(sum[:])
	return hash, w.exec(`INSERT INTO definitions (hash, body) VALUES ($1, $2) ON CONFLICT DO NOTHING`, hash, string(body))
}

func (w *writer) saveStep(seq int64, record *workflow.StepRecord) error {
	return w.exec(`
		INSERT INTO steps (run, name, item, rerun, attempt, through, record, spec) VALUES ($1, $2, $3, $4, $5, $6, $7, $8)
		ON CONFLICT (run, name, item, rerun, attempt) DO UPDATE SET through = $6, record = $7, spec = $8`,
		seq, record.Name, record.Item, record.Rerun, record.Attempt, record.Through, asJSON(record), asJSON(record.Spec))
}

func (w *writer) saveStatements(seq int64, statements []workflow.StepStatement) error {
	tags := map[string]bool{}
	for i := range statements {
		key, statement := statements[i].Step, &statements[i].Statement
		err := w.exec(`
			INSERT INTO statements (run, name, item, rerun, attempt, place, record) VALUES ($1, $2, $3, $4, $5, $6, $7)
			ON CONFLICT (run, name, item, rerun, attempt, place) DO UPDATE SET record = $7`,
			seq, key.Name, key.Item, key.Rerun, key.Attempt, statement.Index, asJSON(statement))
		if err != nil {
			return err
		}
		if statement.Plan != "" {
			tags[string(statement.Plan)] = true
		}
		for _, finding := range statement.Strict {
			tags[string(finding.Rule)] = true
		}
	}
	for tag := range tags {
		if err := w.exec(`INSERT INTO run_tags (tag, run) VALUES ($1, $2) ON CONFLICT DO NOTHING`, tag, seq); err != nil {
			return err
		}
	}
	return nil
}
