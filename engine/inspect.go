package engine

import (
	"context"
	"time"

	"flowd/engine/catalog"
	"flowd/engine/syntax"
)

// ErrNotFound matches the error for a database or a table that does not exist.
var ErrNotFound = catalog.ErrNotFound

// TableName names a table or a view.
type TableName struct {
	Database string `json:"database"`
	Name     string `json:"name"`
}

// Quoted spells the name for a statement.
func (n TableName) Quoted() string { return syntax.Quote(n.Database) + "." + syntax.Quote(n.Name) }

// TableEntry is a table in a list.
type TableEntry struct {
	TableName
	// Kind is MANAGED_TABLE, EXTERNAL_TABLE or VIRTUAL_VIEW.
	Kind string `json:"kind"`
}

// Table describes a table or a view.
type Table struct {
	TableEntry
	Columns       []TableColumn     `json:"columns"`
	PartitionKeys []TableColumn     `json:"partition_keys,omitempty"`
	Location      string            `json:"location,omitempty"`
	SerDe         string            `json:"serde,omitempty"`
	InputFormat   string            `json:"input_format,omitempty"`
	Properties    map[string]string `json:"properties,omitempty"`
	Owner         string            `json:"owner,omitempty"`
	Created       time.Time         `json:"created"`
	ViewText      string            `json:"view_text,omitempty"`
	// Size is nil for a view, for a table with partitions, and where the files cannot be listed.
	Size *Size `json:"size,omitempty"`
}

// TableColumn is a column or a partition key.
type TableColumn struct {
	Name    string `json:"name"`
	Type    string `json:"type"`
	Comment string `json:"comment,omitempty"`
}

// Partition describes a partition.
type Partition struct {
	// Name has the form dt=2024-01-01/zone=eu.
	Name     string    `json:"name"`
	Values   []string  `json:"values"`
	Location string    `json:"location"`
	Created  time.Time `json:"created"`
	// Size is nil where the files cannot be listed.
	Size *Size `json:"size,omitempty"`
}

// Size is that of the data files in a folder.
type Size struct {
	Files int   `json:"files"`
	Bytes int64 `json:"bytes"`
}

// Databases lists the databases by name.
func (s *Session) Databases(ctx context.Context) ([]string, error) {
	return s.warehouse.DatabaseNames(ctx)
}

// Tables lists the tables and views of a database by name.
func (s *Session) Tables(ctx context.Context, database string) ([]TableEntry, error) {
	found, err := s.warehouse.Database(ctx, database)
	if err != nil {
		return nil, err
	}
	entries, err := s.warehouse.Tables(ctx, found.Name)
	tables := make([]TableEntry, len(entries))
	for i, entry := range entries {
		tables[i] = TableEntry{TableName{entry.Name.Database, entry.Name.Table}, string(entry.Kind)}
	}
	return tables, err
}

// Table describes a table.
func (s *Session) Table(ctx context.Context, name TableName) (Table, error) {
	t, err := s.warehouse.Table(ctx, s.warehouse.Name(name.Database, name.Name))
	if err != nil {
		return Table{}, err
	}
	// The columns of an Avro table are in its schema. If that cannot be read, the catalog's are all there is.
	if effective, err := s.ddl().Lookup(ctx, syntax.TableName{Database: t.Database, Name: t.Name}); err == nil {
		t = effective
	}
	table := Table{
		TableEntry: TableEntry{TableName{t.Database, t.Name}, string(t.Kind)},
		Columns:    tableColumns(t.Columns), PartitionKeys: tableColumns(t.PartitionKeys), Location: t.Location,
		SerDe: t.Storage.SerDe, InputFormat: t.Storage.InputFormat, Properties: t.Properties,
		Owner: t.Owner, Created: t.Created.UTC(), ViewText: t.ViewText,
	}
	if t.Kind != catalog.View && !t.IsPartitioned() {
		table.Size = s.sizeOf(t.Location)
	}
	return table, nil
}

func tableColumns(columns []catalog.Column) []TableColumn {
	described := make([]TableColumn, len(columns))
	for i, column := range columns {
		described[i] = TableColumn{Name: column.Name, Type: column.Type.String(), Comment: column.Comment}
	}
	return described
}

// Partitions describes up to limit partitions of a table, in the order of their names, after the one named.
func (s *Session) Partitions(ctx context.Context, name TableName, after string, limit int) ([]Partition, error) {
	t, err := s.warehouse.Table(ctx, s.warehouse.Name(name.Database, name.Name))
	if err != nil {
		return nil, err
	}
	stored, err := s.engine.warehouse.Catalog().PartitionsAfter(ctx, t, after, limit)
	partitions := make([]Partition, len(stored))
	for i, p := range stored {
		partitions[i] = Partition{Name: p.Name, Values: p.Values, Location: p.Location, Created: p.Created.UTC(), Size: s.sizeOf(p.Location)}
	}
	return partitions, err
}

func (s *Session) sizeOf(location string) *Size {
	files, err := s.warehouse.DataFiles(location)
	if err != nil {
		return nil
	}
	size := &Size{Files: len(files)}
	for _, file := range files {
		size.Bytes += file.Size
	}
	return size
}
