package ddl

import (
	"context"
	"maps"
	"slices"
	"strings"

	"flowd/engine/catalog"
	"flowd/engine/syntax"
	"flowd/engine/types"
)

func (e Executor) showCreateTable(ctx context.Context, s *syntax.ShowCreateTable, out Output) error {
	t, err := e.Lookup(ctx, s.Table)
	if err != nil {
		return err
	}
	// Hive 2 quotes db.table as one name, which later releases cannot read back.
	name := syntax.Quote(t.Name)
	if s.Table.Database != "" {
		name = syntax.Quote(t.Database) + "." + name
	}
	r := newReport("createtab_stmt")
	if t.Kind == catalog.View {
		var columns []string
		for _, column := range t.Columns {
			columns = append(columns, syntax.Quote(column.Name))
		}
		r.text("CREATE VIEW %s (%s) AS %s", name, strings.Join(columns, ", "), t.ViewText)
	} else {
		tableDefinition(r, name, t)
	}
	return r.print(out)
}

func tableDefinition(r *report, name string, t *catalog.Table) {
	kind := ""
	if t.IsTemporary() {
		kind = "TEMPORARY "
	}
	if t.Kind == catalog.External {
		kind += "EXTERNAL "
	}
	r.text("CREATE %sTABLE %s(\n%s)", kind, name, columnLines(shownColumns(&t.Layout)))
	if comment := t.Properties[commentKey]; comment != "" {
		r.text("COMMENT %s", literal(comment))
	}
	if t.IsPartitioned() {
		r.text("PARTITIONED BY ( \n%s)", columnLines(t.PartitionKeys))
	}
	if t.Buckets != nil {
		bucketDefinition(r, t.Buckets)
	}
	r.text("ROW FORMAT SERDE \n  %s ", literal(t.Storage.SerDe))
	properties := t.Storage.SerDeProperties
	maps.DeleteFunc(properties, func(key, value string) bool { return key == "serialization.format" && value == "1" })
	if len(properties) > 0 {
		r.text("WITH SERDEPROPERTIES ( \n%s) ", propertyLines(properties))
	}
	r.text("STORED AS INPUTFORMAT \n  %s \nOUTPUTFORMAT \n  %s", literal(t.Storage.InputFormat), literal(t.Storage.OutputFormat))
	r.text("LOCATION\n  %s", literal(t.Location))
	delete(t.Properties, commentKey)
	delete(t.Properties, externalKey)
	r.text("TBLPROPERTIES (\n%s)", propertyLines(t.Properties))
}

func bucketDefinition(r *report, buckets *catalog.Buckets) {
	var clustered, sorted []string
	for _, name := range buckets.Columns {
		clustered = append(clustered, quoteIfNeeded(name))
	}
	r.text("CLUSTERED BY ( \n  %s) ", strings.Join(clustered, ", \n  "))
	for _, column := range buckets.SortedBy {
		sorted = append(sorted, quoteIfNeeded(column.Name)+map[bool]string{false: " ASC", true: " DESC"}[column.Desc])
	}
	if sorted != nil {
		r.text("SORTED BY ( \n  %s) ", strings.Join(sorted, ", \n  "))
	}
	r.text("INTO %d BUCKETS", buckets.Count)
}

func columnLines(columns []catalog.Column) string {
	lines := make([]string, len(columns))
	for i, column := range columns {
		lines[i] = "  " + syntax.Quote(column.Name) + " " + withQuotedFields(column.Type).String()
		if column.Comment != "" {
			lines[i] += " COMMENT " + literal(column.Comment)
		}
	}
	return strings.Join(lines, ", \n")
}

func quoteIfNeeded(name string) string {
	if validName.MatchString(name) {
		return name
	}
	return syntax.Quote(name)
}

// withQuotedFields puts backticks around those field names of a type that could not be read back without.
func withQuotedFields(t types.Type) types.Type {
	t.Fields = slices.Clone(t.Fields)
	for i, field := range t.Fields {
		if t.Kind == types.Struct {
			t.Fields[i].Name = quoteIfNeeded(field.Name)
		}
		t.Fields[i].Type = withQuotedFields(field.Type)
	}
	return t
}
