package store

import (
	"context"
	"fmt"
	"strings"

	"flowd/workflow"
)

// Search selects runs as Oozie's filters do. A run must have one of the values of each list that is not empty.
type Search struct {
	IDs, Workflows, Users []string
	Statuses              []workflow.RunStatus
	ExternalID            string
	// Text is a part of the workflow's or the user's name, or the whole id.
	Text    string
	Created Span
	// ByModified puts first the run that changed last, and not the newest.
	ByModified  bool
	Skip, Limit int
}

// Found is a page of runs, and the number of all that were selected.
type Found struct {
	Runs  []workflow.Run
	Total int
}

// Search reads a page of runs by its offset.
func (s *Store) Search(ctx context.Context, search Search) (Found, error) {
	where := search.conditions()
	from := "runs"
	if len(where.terms) > 0 { // a count without WHERE need not visit the rows
		from += " WHERE " + strings.Join(where.terms, " AND ")
	}
	order := "seq DESC"
	if search.ByModified {
		order = "modified DESC, " + order
	}
	return read(ctx, s, func(c *session) (found Found, err error) {
		if err = c.row("SELECT count(*) FROM "+from, where.args...).Scan(&found.Total); err != nil || found.Total <= search.Skip {
			return found, err
		}
		// The inner query keeps the records out of the sort, and out of the rows that are skipped.
		query := fmt.Sprintf("SELECT record FROM runs WHERE seq IN (SELECT seq FROM %s ORDER BY %s LIMIT $%d OFFSET $%d) ORDER BY %[2]s",
			from, order, len(where.args)+1, len(where.args)+2)
		found.Runs, err = collect(c, scanRecord[workflow.Run], query, append(where.args, search.Limit, search.Skip)...)
		return found, err
	})
}

func (s Search) conditions() (where conditions) {
	anyOf(&where, "id", s.IDs)
	anyOf(&where, "workflow", s.Workflows)
	anyOf(&where, "username", s.Users)
	anyOf(&where, "status", s.Statuses)
	if s.ExternalID != "" {
		where.add("alias <> '' AND alias = $%d", s.ExternalID)
	}
	if s.Text != "" {
		where.add("(replace(workflow, $%[1]d, '') <> workflow OR replace(username, $%[1]d, '') <> username OR id = $%[1]d)", s.Text)
	}
	where.within("created", s.Created)
	return where
}
