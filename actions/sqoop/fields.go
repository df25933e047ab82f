package sqoop

import (
	"bytes"
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"flowd/actions/sqoop/command"
	"flowd/actions/sqoop/database"
)

// field is a column on its way into a file.
type field struct {
	database.Column
	// java is the column's kind after --map-column-java.
	java database.Kind
	// stored is its Hive type in Avro or Parquet.
	stored string
	// steps turn the database's text into the file's.
	steps []conversion
}

func columnsOf(fields []field) []database.Column {
	columns := make([]database.Column, len(fields))
	for i, f := range fields {
		columns[i] = f.Column
	}
	return columns
}

var javaKinds = []database.Kind{
	database.String, database.Boolean, database.Integer, database.Long, database.Float, database.Double,
	database.Decimal, database.Date, database.Time, database.Timestamp,
}

// withJavaTypes applies --map-column-java.
func withJavaTypes(columns []database.Column, mappings []command.Mapping) ([]field, error) {
	fields := make([]field, len(columns))
	for i, c := range columns {
		fields[i] = field{Column: c, java: c.Kind}
	}
	for _, mapping := range mappings {
		i, err := database.Find(columns, mapping.Column)
		if err != nil {
			return nil, fmt.Errorf("--map-column-java: %w", err)
		}
		kind := database.Kind(mapping.Type[strings.LastIndexByte(mapping.Type, '.')+1:])
		if !slices.Contains(javaKinds, kind) {
			return nil, fmt.Errorf("--map-column-java: the type %s is not supported; it takes %v", mapping.Type, javaKinds)
		}
		fields[i].java = kind
	}
	return fields, nil
}

// storedTypes are Sqoop's for Avro and Parquet. Any other kind is a string.
var storedTypes = map[database.Kind]string{
	database.Boolean: "boolean", database.Integer: "int", database.Long: "bigint", database.Float: "float", database.Double: "double",
	database.Date: "bigint", database.Time: "bigint", database.Timestamp: "bigint", database.Bytes: "binary",
}

// importFields plans how each column is written.
func (t *task) importFields(o *command.Options, columns []database.Column) ([]field, error) {
	fields, err := withJavaTypes(columns, o.JavaTypes)
	if err != nil {
		return nil, err
	}
	decimals := strings.EqualFold(t.property(o, "sqoop."+string(o.Import.Layout)+".logical_types.decimal.enable"), "true")
	for i := range fields {
		f := &fields[i]
		if f.java != f.Kind {
			f.steps = append(f.steps, cast(f.Kind, f.java))
		}
		if with := o.Import.HiveDelimiters; with != nil && f.java == database.String {
			f.steps = append(f.steps, replaceHiveDelimiters(*with))
		}
		f.stored = cmp.Or(storedTypes[f.java], "string")
		switch {
		case o.Import.Layout == command.Text:
			if step := javaText(f.java); step != nil {
				f.steps = append(f.steps, step)
			}
		case f.java.IsTemporal():
			f.steps = append(f.steps, toMillis)
		case f.java == database.Decimal && decimals:
			if f.Precision == 0 {
				const defaults = "sqoop.avro.logical_types.decimal.default."
				if f.Precision, err = strconv.Atoi(t.property(o, defaults+"precision")); err != nil {
					return nil, fmt.Errorf("column %s declares no precision; set %sprecision and %[2]sscale", f.Name, defaults)
				}
				f.Scale, _ = strconv.Atoi(t.property(o, defaults+"scale"))
			}
			f.stored = fmt.Sprintf("decimal(%d,%d)", f.Precision, f.Scale)
		}
	}
	return fields, nil
}

// converting applies the fields' steps to each row that is not NULL there, and passes it on.
func converting(fields []field, next database.RowFunc) database.RowFunc {
	type stage struct {
		column  int
		convert conversion
		buffer  []byte
	}
	var stages []stage
	for i, f := range fields {
		for _, step := range f.steps {
			stages = append(stages, stage{i, step, []byte{}})
		}
	}
	return func(cells [][]byte) error {
		for i := range stages {
			s := &stages[i]
			cell := cells[s.column]
			if cell == nil {
				continue
			}
			converted, ok := s.convert(s.buffer[:0], cell)
			if !ok {
				f := &fields[s.column]
				return fmt.Errorf("column %s: %.60q is not a valid %s", f.Name, bytes.ToValidUTF8(cell, []byte("?")), f.java)
			}
			s.buffer, cells[s.column] = converted, converted
		}
		return next(cells)
	}
}
