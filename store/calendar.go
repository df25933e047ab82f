package store

import (
	"context"
	"database/sql"
	"strings"

	"flowd/workflow"
)

// StatusCount is the number of occurrences that have one status.
type StatusCount struct {
	Status workflow.OccurrenceStatus
	Count  int
}

// CountOccurrences divides the occurrences of a schedule in each span of nominal times by their statuses.
func (s *Store) CountOccurrences(ctx context.Context, scheduleID string, spans []Span) ([][]StatusCount, error) {
	return read(ctx, s, func(c *session) (counts [][]StatusCount, err error) {
		counts = make([][]StatusCount, len(spans))
		for i := 0; i < len(spans) && err == nil; i++ {
			var where conditions
			where.add("schedule = $%d", scheduleID)
			anyOf(&where, "status", workflow.OccurrenceStatuses) // leads to the index in which nothing has to be sorted
			where.within("nominal", spans[i])
			counts[i], err = collect(c, func(rows *sql.Rows, n *StatusCount) error { return rows.Scan(&n.Status, &n.Count) },
				"SELECT status, count(*) FROM occurrences WHERE "+strings.Join(where.terms, " AND ")+" GROUP BY status", where.args...)
		}
		return counts, err
	})
}
