package store

import (
	"context"
	"strings"
	"time"

	"flowd/workflow"
)

// Filter selects runs. A zero field selects all.
type Filter struct {
	Status   workflow.RunStatus
	Workflow string
	// Plan and Rule select runs that have a statement with that plan type, and one that violates that rule.
	Plan workflow.Plan
	Rule workflow.StrictRule
	// Since and Until select the runs that were created at or after the one, and before the other.
	Since, Until time.Time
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
	return readAll(ctx, s, scanListed, query, args...)
}

// query reads along one index, newest first, so that it can stop at the limit.
func (f Filter) query() (string, []any) {
	from, chosen, order := "runs", "runs", "seq"
	var where conditions
	require := where.add
	// A rule is rarer than a plan type, so it leads.
	for i, tag := range strings.Fields(string(f.Rule) + " " + string(f.Plan)) {
		if i == 0 {
			// CROSS JOIN fixes the order of the tables.
			from, chosen, order = "run_tags chosen CROSS JOIN runs", "chosen", "chosen.run"
			require("chosen.tag = $%d AND seq = chosen.run", tag)
		} else {
			require("(SELECT 1 FROM run_tags WHERE tag = $%d AND run = chosen.run) = 1", tag)
		}
	}
	if f.Status != "" {
		require(chosen+".status = $%d", f.Status)
	}
	if f.Workflow != "" {
		require(chosen+".workflow = $%d", f.Workflow)
	}
	// Times grow with the sequence number, so each is one bound on it, whichever index is read.
	const firstAt = "coalesce((SELECT seq FROM runs WHERE created >= $%d ORDER BY created, seq LIMIT 1), 9223372036854775807)"
	if !f.Since.IsZero() {
		require(order+" >= "+firstAt, f.Since.UnixMilli())
	}
	if !f.Until.IsZero() {
		require(order+" < "+firstAt, f.Until.UnixMilli())
	}
	if f.Before > 0 {
		require(order+" < $%d", f.Before)
	}
	return where.newest("seq, record", from, order, f.Limit)
}
