package sqoop

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"flowd/actions/sqoop/command"
	"flowd/actions/sqoop/database"
	"flowd/workflow/scheduler"
)

// evalWidth is the least width of a column. Sqoop cuts values to it, and flowd shows them whole.
const evalWidth = 20

// eval runs a statement in a transaction, and prints its result in the log.
func (t *task) eval(ctx context.Context, o *command.Options) error {
	conn, err := t.connect(ctx, o)
	if err != nil {
		return err
	}
	defer conn.Close()
	table := &resultTable{task: t}
	defer table.end()
	// A statement may commit by itself, so one that a shutdown interrupts is not begun again.
	rollsBack := func() bool { return !errors.Is(context.Cause(ctx), scheduler.ErrShutdown) }
	return t.transact(ctx, conn, rollsBack, func() (int64, error) {
		rows, err := conn.Script(ctx, o.Query, database.Receiver{Columns: table.start, Row: table.row})
		if err == nil && table.rule == "" {
			t.logf("%d row(s) updated.", rows)
		}
		return rows, err
	})
}

// resultTable prints results, for as long as the log has room.
type resultTable struct {
	task    *task
	columns []database.Column
	rule    string
	printed int64
}

func (r *resultTable) start(columns []database.Column) error {
	r.columns, r.rule = columns, strings.Repeat("-", len(columns)*(evalWidth+len(" | "))+1)
	names := make([]string, len(columns))
	for i, c := range columns {
		names[i] = c.Name
	}
	r.task.logf("%s", r.rule)
	r.print(names)
	r.end()
	return nil
}

func (r *resultTable) row(cells [][]byte) error {
	if r.printed > r.task.Log.Limit {
		return nil
	}
	texts := make([]string, len(cells))
	for i, cell := range cells {
		if cell == nil {
			cell = []byte("(null)")
		} else if r.columns[i].Kind == database.Bytes {
			cell, _ = spacedHex(nil, cell)
		}
		texts[i] = string(cell)
	}
	r.print(texts)
	return nil
}

func (r *resultTable) print(texts []string) {
	line := []byte("|")
	for _, text := range texts {
		line = fmt.Appendf(line, " %-*s |", evalWidth, text)
	}
	r.printed += int64(len(line))
	r.task.logf("%s", line)
}

func (r *resultTable) end() {
	if r.rule != "" {
		r.task.logf("%s", r.rule)
	}
}
