package ddl

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"flowd/engine/catalog"
	"flowd/engine/syntax"
	"flowd/engine/types"
	"flowd/internal/vfs"
)

// tableStatus adds one table's part of SHOW TABLE EXTENDED.
func (e Executor) tableStatus(ctx context.Context, r *report, name syntax.TableName, spec syntax.PartitionSpec) error {
	d, err := e.subject(ctx, name, spec)
	if err != nil {
		return err
	}
	t := d.table
	r.text("tableName:%s\nowner:%s\nlocation:%s", t.Name, t.Owner, orNull(d.location))
	r.text("inputformat:%s\noutputformat:%s", orNull(d.layout.Storage.InputFormat), orNull(d.layout.Storage.OutputFormat))
	r.text("columns:%s\npartitioned:%t", thriftStruct("columns", t.Columns), t.IsPartitioned())
	r.text("partitionColumns:%s", thriftStruct("partition_columns", t.PartitionKeys))
	files, err := e.filesOf(ctx, d)
	if err != nil {
		return err
	}
	var total, smallest, largest, updated int64
	slices.SortFunc(files, func(a, b vfs.Info) int { return cmp.Compare(a.Size, b.Size) })
	for _, file := range files {
		total, smallest, largest, updated = total+file.Size, files[0].Size, file.Size, max(updated, file.ModTime.UnixMilli())
	}
	r.text("totalNumberFiles:%d\ntotalFileSize:%d\nmaxFileSize:%d\nminFileSize:%d", len(files), total, largest, smallest)
	r.text("lastAccessTime:0\nlastUpdateTime:%d\n", updated)
	return nil
}

func (e Executor) filesOf(ctx context.Context, d subject) ([]vfs.Info, error) {
	switch {
	case d.table.Kind == catalog.View:
		return nil, nil
	case d.partition != nil || !d.table.IsPartitioned():
		return e.Warehouse.DataFiles(d.location)
	}
	var all []vfs.Info
	for p, err := range e.Warehouse.Partitions(ctx, d.table) {
		if err != nil {
			return nil, err
		}
		files, err := e.Warehouse.DataFiles(p.Location)
		if err != nil {
			return nil, err
		}
		all = append(all, files...)
	}
	return all, nil
}

var thriftNames = map[types.Kind]string{
	types.Boolean: "bool", types.TinyInt: "byte", types.SmallInt: "i16", types.Int: "i32", types.BigInt: "i64",
}

func thriftStruct(name string, columns []catalog.Column) string {
	if len(columns) == 0 {
		return ""
	}
	fields := make([]string, len(columns))
	for i, column := range columns {
		fields[i] = cmp.Or(thriftNames[column.Type.Kind], column.Type.String()) + " " + column.Name
	}
	return "struct " + name + " { " + strings.Join(fields, ", ") + "}"
}
