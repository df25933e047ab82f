package store

import (
	"context"
	"database/sql"
	"strings"
	"time"

	"flowd/workflow"
)

// rareTag is the number of runs under which it is quick to look at all that have a tag.
const rareTag = 5000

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
	return read(ctx, s, func(c *session) ([]Listed, error) {
		lead, err := filter.leadingTag(c)
		if err != nil {
			return nil, err
		}
		query, args := filter.query(lead)
		return collect(c, func(rows *sql.Rows, listed *Listed) error {
			return rows.Scan(&listed.Seq, asJSON(&listed.Run))
		}, query, args...)
	})
}

func (f Filter) tags() []string { return strings.Fields(string(f.Rule) + " " + string(f.Plan)) }

// leadingTag picks the tag whose runs are to be read, or none if an index of the runs is likely to be shorter.
// The database cannot choose, since it does not know which values are rare.
func (f Filter) leadingTag(c *session) (string, error) {
	tags := f.tags()
	for _, tag := range tags {
		var count int
		if err := c.row(`SELECT count(*) FROM (SELECT 1 FROM run_tags WHERE tag = $1 LIMIT $2) few`, tag, rareTag).Scan(&count); err != nil || count < rareTag {
			return tag, err
		}
	}
	if len(tags) > 0 && f.Status == "" && f.Workflow == "" {
		return tags[0], nil
	}
	return "", nil
}

// query reads along one index, newest first, so that it can stop at the limit.
func (f Filter) query(leadingTag string) (string, []any) {
	from, order := "runs", "seq"
	var where conditions
	require := where.add
	if f.Status != "" {
		require("status = $%d", f.Status)
	}
	if f.Workflow != "" {
		require("workflow = $%d", f.Workflow)
	}
	for _, tag := range f.tags() {
		if tag == leadingTag {
			// CROSS JOIN fixes the order of the tables.
			from, order = "run_tags chosen CROSS JOIN runs", "chosen.run"
			require("chosen.tag = $%d AND seq = chosen.run", tag)
		} else {
			require("(SELECT 1 FROM run_tags WHERE tag = $%d AND run = seq) = 1", tag)
		}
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
