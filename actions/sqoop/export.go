package sqoop

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"time"

	"flowd/actions/launch"
	"flowd/actions/sqoop/command"
	"flowd/actions/sqoop/database"
	"flowd/engine"
	"flowd/internal/vfs"
	"flowd/workflow/scheduler"
)

// commitTimeout bounds the wait for a commit, which a kill does not interrupt.
const commitTimeout = 10 * time.Minute

// transact does work in one transaction, and keeps the journal true to what is known of it.
// rollsBack says whether a failure before the commit has changed nothing.
func (t *task) transact(ctx context.Context, conn database.Conn, rollsBack func() bool, work func() (rows int64, err error)) error {
	if err := conn.Begin(ctx, false); err != nil {
		return err
	}
	if err := t.state.enter(t.journal, writing); err != nil {
		return err
	}
	rows, err := work()
	if err == nil {
		err = context.Cause(ctx)
	}
	if err == nil {
		patient, cancel := context.WithTimeout(context.WithoutCancel(ctx), commitTimeout)
		defer cancel()
		err = conn.Commit(patient)
	}
	switch {
	case err == nil:
		t.journal.Outputs = map[string]string{rowsOutput: strconv.FormatInt(rows, 10)}
		_ = t.state.enter(t.journal, done) // without it, only a crash right now would end as unknown
		return nil
	case errors.Is(err, database.ErrInDoubt), !rollsBack():
		return fmt.Errorf("%w: %w; find out what the database holds before you rerun the step", scheduler.ErrOutcomeUnknown, err)
	}
	return errors.Join(err, t.state.enter(t.journal, harmless))
}

// exporter loads files into one table.
type exporter struct {
	*task
	conn    database.Conn
	options *command.Options
	// fields are the table's columns, or those of --columns.
	fields      []field
	read, taken int64
}

func (t *task) export(ctx context.Context, o *command.Options) error {
	files, err := t.exportFiles(o.Export.Dir)
	if err != nil {
		return err
	}
	conn, err := t.connect(ctx, o)
	if err != nil {
		return err
	}
	defer conn.Close()
	e := &exporter{task: t, conn: conn, options: o}
	if err := e.describe(ctx); err != nil {
		return err
	}
	schema, table := splitTable(o)
	rollsBack, err := conn.RollsBack(ctx, schema, table)
	if err != nil {
		return err
	}
	if !rollsBack {
		t.logf("WARNING: the storage engine of %s has no transactions, so a failure would leave some of the rows in it", o.Table)
	}
	err = t.transact(ctx, conn, func() bool { return rollsBack }, func() (int64, error) { return e.loadAll(ctx, files) })
	if err != nil {
		return err
	}
	t.logf("Exported %d records.", e.read)
	if e.taken < e.read {
		t.logf("%d of them changed no row.", e.read-e.taken)
	}
	return nil
}

func (t *task) exportFiles(pattern string) ([]vfs.Info, error) {
	matches, err := t.Files.Glob(launch.Qualify(t.Attempt, pattern))
	if err != nil {
		return nil, err
	}
	if len(matches) == 0 {
		return nil, fmt.Errorf("Input path does not exist: %s", pattern)
	}
	if len(matches) > 1 {
		matches = slices.DeleteFunc(matches, func(match vfs.Info) bool { return !isData(match.Name()) })
	}
	return dataFiles(matches...)
}

func (e *exporter) describe(ctx context.Context) error {
	table, err := openSource(ctx, e.conn, e.options)
	if err != nil {
		return err
	}
	columns, err := pick(table.available, e.options.Columns)
	if err != nil {
		return fmt.Errorf("--columns: %w", err)
	}
	if e.fields, err = withJavaTypes(columns, e.options.JavaTypes); err != nil {
		return err
	}
	_, err = e.plan(e.fields)
	return err
}

func (e *exporter) plan(fields []field) (database.Load, error) {
	o := &e.options.Export
	load := database.Load{Table: quoteTable(e.conn, e.options), Columns: columnsOf(fields), Upsert: o.AllowInsert}
	for _, name := range o.UpdateKey {
		i, err := database.Find(load.Columns, name)
		if err != nil {
			return load, fmt.Errorf("--update-key: %w", err)
		}
		if !slices.Contains(load.Key, i) {
			load.Key = append(load.Key, i)
		}
	}
	if len(load.Key) == len(fields) && !load.Upsert {
		return load, errors.New("--update-key names every column, which leaves none to update")
	}
	return load, nil
}

func (e *exporter) loadAll(ctx context.Context, files []vfs.Info) (int64, error) {
	for _, file := range files {
		if err := e.loadFile(ctx, file); err != nil {
			return 0, err
		}
	}
	if e.options.Validate {
		return e.read, validate(strconv.FormatInt(e.read, 10), e.taken)
	}
	return e.read, nil
}

func (e *exporter) loadFile(ctx context.Context, file vfs.Info) error {
	fields, rows, err := e.open(ctx, file)
	if err != nil {
		return err
	}
	load, err := e.plan(fields)
	if err != nil {
		return fmt.Errorf("%s: %w", file.URI, err)
	}
	taken, err := e.conn.Load(ctx, load, func(send database.RowFunc) error {
		return rows(converting(fields, func(cells [][]byte) error {
			e.read++
			return send(cells)
		}))
	})
	if e.taken += taken; errors.Is(err, database.ErrRefused) {
		return fmt.Errorf("%s: %w", file.URI, err)
	}
	return err
}

// open gives the columns that a file fills, with the steps to the database's text, and the file's rows.
func (e *exporter) open(ctx context.Context, file vfs.Info) (fields []field, rows engine.RowSource, err error) {
	layout, err := layoutOf(file)
	if err != nil {
		return nil, nil, err
	}
	if layout == command.Text {
		for _, f := range e.fields {
			fields = append(fields, exported(f, "string"))
		}
		return fields, func(take engine.RowFunc) error {
			return e.readRecords(ctx, file, e.options.Input, fields, dropExtra, take)
		}, nil
	}
	stored, err := e.typedColumns(ctx, file, layout)
	if err != nil {
		return nil, nil, err
	}
	var places []int
	for _, f := range e.fields {
		if place := findStored(stored, f.Name); place >= 0 {
			fields, places = append(fields, exported(f, stored[place].Type)), append(places, place)
		} else if e.options.Columns != nil {
			return nil, nil, fmt.Errorf("%s has no field %s", file.URI, f.Name)
		}
	}
	for place, c := range stored {
		if e.options.Columns == nil && !slices.Contains(places, place) {
			return nil, nil, fmt.Errorf("%s: Cannot find field %s in the table; choose the fields with --columns", file.URI, c.Name)
		}
	}
	return fields, func(take engine.RowFunc) error { return e.readTypedRows(ctx, file, layout, places, take) }, nil
}

// exported gives a field its step from a Hive type. The database itself reads and checks any other value.
func exported(f field, stored string) field {
	switch {
	case f.Kind.IsTemporal() && stored == "bigint":
		f.steps = []conversion{fromMillis(f.Kind)}
	case f.Kind == database.Date || f.Kind == database.Timestamp:
		f.steps = []conversion{isoTime}
	case f.Kind == database.Boolean:
		f.steps = []conversion{booleanOrNumber}
	case f.java == database.Bytes && stored != "binary":
		f.steps = []conversion{fromSpacedHex}
	}
	return f
}
