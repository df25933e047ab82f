package store

import (
	"context"
	"database/sql"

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
			// The expression keeps to the index of times, which has the day in one piece.
			counts[i], err = collect(c, func(rows *sql.Rows, n *StatusCount) error { return rows.Scan(&n.Status, &n.Count) },
				`SELECT status || '', count(*) FROM occurrences WHERE schedule = $1 AND nominal BETWEEN $2 AND $3 GROUP BY status || ''`,
				scheduleID, spans[i].From.UnixMilli(), spans[i].To.UnixMilli())
		}
		return counts, err
	})
}
