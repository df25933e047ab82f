package duck

import (
	"context"
	"fmt"
	"time"

	"golang.org/x/sync/errgroup"

	"flowd/engine/column"
	"flowd/engine/plan"
	"flowd/engine/types"
)

func planColumns(fields []types.Field) []*plan.Column {
	columns := make([]*plan.Column, len(fields))
	for i, field := range fields {
		columns[i] = &plan.Column{ID: i + 1, Name: field.Name, Type: field.Type}
	}
	return columns
}

// feedDepth is how many batches may wait, so that rows keep coming while DuckDB compresses a row group.
const feedDepth = 48

// WriteParquet stores in one file the batches that produce writes. It must reset a batch before it fills it again.
func WriteParquet(ctx context.Context, spillDir, path string, fields []types.Field, codec string,
	produce func(write func([]*column.Vector) error) error,
) error {
	pool := NewPool(spillDir, 0) // of its own, since the settings stay with the instance
	defer pool.Close()
	ignore := func([]*column.Vector, int) error { return nil }
	// One thread keeps the rows in order anyway, and DuckDB bounds a row group's size only if it need not promise that.
	for _, setting := range []string{"SET threads = 1", "SET preserve_insertion_order = false"} {
		if err := pool.Run(ctx, &Program{SQL: setting}, ignore, nil); err != nil {
			return err
		}
	}
	group, ctx := errgroup.WithContext(ctx)
	feed := &feed{ctx: ctx, full: make(chan []*column.Vector, feedDepth), spare: make(chan []*column.Vector, feedDepth)}
	for range feedDepth {
		feed.spare <- column.NewBatch(fields)
	}
	table := &GoTable{Columns: planColumns(fields), Parts: 1, EstimatedRows: 1, Open: func(_ int, projection []int) (Reader, error) {
		feed.projection = projection
		return feed, nil
	}}
	names := make([]string, len(fields))
	for i, field := range fields {
		names[i] = field.Name
	}
	group.Go(func() error {
		return pool.Run(ctx, CopyToParquet(Query{Root: table}, names, path, codec, "ROW_GROUP_SIZE_BYTES '32MB'"), ignore, nil)
	})
	group.Go(func() error {
		err := produce(feed.write)
		if err == nil {
			close(feed.full)
		}
		return err
	})
	return group.Wait()
}

// feed hands batches from code that pushes them to DuckDB, which pulls. It swaps their memory and copies nothing.
type feed struct {
	ctx         context.Context
	full, spare chan []*column.Vector
	projection  []int
}

func (f *feed) write(batch []*column.Vector) error {
	select {
	case queued := <-f.spare:
		for i := range batch {
			*queued[i], *batch[i] = *batch[i], *queued[i]
		}
		f.full <- queued
		return nil
	case <-f.ctx.Done():
		return context.Cause(f.ctx)
	}
}

func (f *feed) Read(batch []*column.Vector) (int, error) {
	select {
	case queued, more := <-f.full:
		if !more {
			return 0, nil
		}
		rows := queued[0].Len()
		for i, at := range f.projection {
			*queued[at], *batch[i] = *batch[i], *queued[at]
		}
		f.spare <- queued
		return rows, nil
	case <-f.ctx.Done():
		return 0, context.Cause(f.ctx)
	}
}

func (*feed) Close() error { return nil }

// ReadParquet reads a whole file by its own schema, which must be of primitive columns.
// start gets the columns, and returns what takes the rows.
func (p *Pool) ReadParquet(ctx context.Context, path string, zone *time.Location, start func([]types.Field) (Consumer, error)) error {
	fields, err := p.parquetFields(ctx, path)
	if err != nil {
		return err
	}
	consume, err := start(fields)
	if err != nil {
		return err
	}
	node := &ParquetFiles{Files: []string{path}, Columns: planColumns(fields), FileIndex: &plan.Column{Type: types.Of(types.BigInt)}}
	err = p.Run(ctx, WrittenByJava(node.Files), func(_ []*column.Vector, rows int) error {
		if rows > 0 {
			node.Zone = zone
		}
		return nil
	}, nil)
	if err != nil {
		return err
	}
	return p.Run(ctx, Select(Query{Root: node}), func(batch []*column.Vector, rows int) error {
		return consume(batch[:len(fields)], rows)
	}, nil)
}

var parquetKinds = map[string]types.Kind{
	"BOOLEAN": types.Boolean, "TINYINT": types.TinyInt, "SMALLINT": types.SmallInt, "INTEGER": types.Int, "BIGINT": types.BigInt,
	"FLOAT": types.Float, "DOUBLE": types.Double, "VARCHAR": types.String, "BLOB": types.Binary, "DATE": types.Date,
	"TIMESTAMP": types.Timestamp, "TIMESTAMP_NS": types.Timestamp, "TIMESTAMP WITH TIME ZONE": types.Timestamp,
}

func (p *Pool) parquetFields(ctx context.Context, path string) (fields []types.Field, err error) {
	describe := &Program{
		SQL: "SELECT column_name, column_type FROM (DESCRIBE SELECT * FROM read_parquet(" +
			fileList([]string{path}) + ", hive_partitioning = false))",
		Fields: []types.Field{{Name: "name", Type: types.Of(types.String)}, {Name: "type", Type: types.Of(types.String)}},
	}
	err = p.Run(ctx, describe, func(batch []*column.Vector, rows int) error {
		for row := range rows {
			field, stored := types.Field{Name: batch[0].Strings[row]}, batch[1].Strings[row]
			var precision, scale int
			if kind, known := parquetKinds[stored]; known {
				field.Type = types.Of(kind)
			} else if _, err := fmt.Sscanf(stored+";", "DECIMAL(%d,%d);", &precision, &scale); err == nil {
				field.Type = types.DecimalOf(precision, scale)
			} else {
				return fmt.Errorf("column %s: the type %s is not one of Hive's primitive types", field.Name, stored)
			}
			fields = append(fields, field)
		}
		return nil
	}, nil)
	return fields, err
}
