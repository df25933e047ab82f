package hive

import (
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"flowd/engine"
	"flowd/workflow"
	"flowd/workflow/scheduler"
)

// Statement gives an engine's record the form in which runs keep it.
func Statement(record *engine.Record) workflow.Statement {
	return statement(record, func(text string) string { return text })
}

// statement passes every text that may hold a parameter's value through mask.
func statement(record *engine.Record, mask func(string) string) workflow.Statement {
	maskAll := func(texts []string) (masked []string) {
		for _, text := range texts {
			masked = append(masked, mask(text))
		}
		return masked
	}
	s := workflow.Statement{
		Index: record.Index, Line: record.Line, Column: record.Column, Text: mask(record.Text), Expanded: mask(record.Expanded),
		Substitution: workflow.Substitution{
			Mode: string(record.Substitution.Mode), Passes: record.Substitution.Passes,
			Unresolved: record.Substitution.Unresolved, Variables: record.Substitution.Variables,
		},
		Plan: workflow.Plan(record.Plan), PlanReason: mask(record.PlanReason), Strict: []workflow.StrictFinding{},
		Rows: record.Rows, PartitionsRead: int64(record.PartitionsRead), BytesRead: record.BytesRead,
		Started: record.Started, DurationMS: float64(record.Duration) / float64(time.Millisecond),
		Warnings: maskAll(record.Warnings), Error: mask(record.Error),
	}
	for _, finding := range record.Strict {
		s.Strict = append(s.Strict, workflow.StrictFinding{
			Rule: workflow.StrictRule(finding.Rule), Enforced: finding.Enforced, Line: finding.Line, Column: finding.Column,
			Message: mask(finding.Explanation()),
		})
	}
	if record.Columns != nil || record.Result != nil {
		s.Result = &workflow.ResultRows{
			Columns: append([]string{}, record.Columns...), Rows: [][]string{}, Truncated: record.Rows > int64(len(record.Result)),
		}
		for _, row := range record.Result {
			s.Result.Rows = append(s.Result.Rows, maskAll(row))
		}
	}
	return s
}

// report passes what an attempt's scripts produce to its log and its records.
type report struct {
	attempt  *scheduler.Attempt
	secrets  *strings.Replacer
	warnings []string // for the first statement
	printed  strings.Builder
	rows     string // of the last query or write
}

func newReport(attempt *scheduler.Attempt, warnings []string) *report {
	var secrets []string
	for _, param := range attempt.Workflow.Params {
		if value := attempt.Workflow.Properties[param.Name]; param.Secret && value != "" {
			secrets = append(secrets, value, engine.Escaped(value))
		}
	}
	// The longest first, in case one secret begins with another.
	slices.SortFunc(secrets, func(a, b string) int { return len(b) - len(a) })
	var pairs []string
	for _, secret := range secrets {
		pairs = append(pairs, secret, "***")
	}
	return &report{attempt: attempt, secrets: strings.NewReplacer(pairs...), warnings: warnings}
}

// logBatch is how many bytes of rows are written to the log at once.
const logBatch = 64 << 10

func (r *report) sink() engine.Sink {
	return engine.Sink{
		// One large result must leave room in the log for the statements after it.
		MaxRowBytes: r.attempt.Log.Limit / 4,
		Row: func(cells []string) error {
			if r.printed.WriteString(strings.Join(cells, "\t") + "\n"); r.printed.Len() < logBatch {
				return nil
			}
			return r.flush()
		},
		Finished: r.finished,
	}
}

func (r *report) finished(record *engine.Record) error {
	record.Warnings, r.warnings = append(r.warnings, record.Warnings...), nil
	r.attempt.Statement(statement(record, r.secrets.Replace))
	if record.Error == "" && (record.Plan == engine.PlanFetch || record.Plan == engine.PlanJob) {
		r.rows = strconv.FormatInt(record.Rows, 10)
	}
	for _, line := range record.Summary() {
		fmt.Fprintln(&r.printed, line)
	}
	if record.Error != "" {
		fmt.Fprintln(&r.printed, "FAILED:", record.Error)
	}
	return r.flush()
}

func (r *report) flush() error {
	_, err := r.attempt.Log.Write([]byte(r.secrets.Replace(r.printed.String())))
	r.printed.Reset()
	return err
}

func (r *report) result() scheduler.Result {
	if r.rows == "" {
		return scheduler.Result{}
	}
	return scheduler.Result{Outputs: map[string]string{"rows": r.rows}}
}

// masked keeps an error as it is unless it holds a secret.
func (r *report) masked(err error) error {
	if text := r.secrets.Replace(err.Error()); text != err.Error() {
		return errors.New(text)
	}
	return err
}
