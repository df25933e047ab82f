package functions

import (
	"encoding/hex"
	"fmt"
	"strconv"
	"strings"

	"flowd/engine/column"
	"flowd/engine/types"
)

// A timestamp or day-time interval is a count of nanoseconds, because none of DuckDB's own types
// has both Hive's nanoseconds and its year 9999. A year-month interval is a count of months.
// A date is DuckDB's, but its year, month and day before 1582 are not Hive's.
var duckTypes = [...]string{
	types.Void: "BOOLEAN", types.Boolean: "BOOLEAN",
	types.TinyInt: "TINYINT", types.SmallInt: "SMALLINT", types.Int: "INTEGER", types.BigInt: "BIGINT",
	types.Float: "FLOAT", types.Double: "DOUBLE",
	types.String: "VARCHAR", types.Varchar: "VARCHAR", types.Char: "VARCHAR", types.Binary: "BLOB",
	types.Date: "DATE", types.Timestamp: "HUGEINT", types.YearMonthInterval: "INTEGER", types.DayTimeInterval: "HUGEINT",
}

// DuckType spells the type that holds values of t in DuckDB.
func DuckType(t types.Type) string {
	return SpellType(t, func(t types.Type) string {
		if t.Kind == types.Decimal {
			return fmt.Sprintf("DECIMAL(%d,%d)", t.Precision, t.Scale)
		}
		return duckTypes[t.Kind]
	})
}

// SpellType spells a type in DuckDB's SQL, given the spelling of the primitive types in it.
func SpellType(t types.Type, primitive func(types.Type) string) string {
	switch t.Kind {
	case types.Array:
		return SpellType(t.Element(), primitive) + "[]"
	case types.Map:
		return "MAP(" + SpellType(t.Key(), primitive) + ", " + SpellType(t.Value(), primitive) + ")"
	case types.Struct:
		fields := make([]string, len(t.Fields))
		for i, field := range t.Fields {
			fields[i] = QuoteName(field.Name) + " " + SpellType(field.Type, primitive)
		}
		return "STRUCT(" + strings.Join(fields, ", ") + ")"
	default:
		return primitive(t)
	}
}

// QuoteName spells an identifier.
func QuoteName(name string) string { return `"` + strings.ReplaceAll(name, `"`, `""`) + `"` }

// QuoteText spells a string.
func QuoteText(text string) string {
	if strings.IndexByte(text, 0) >= 0 { // a query is a C string
		return "decode(" + quoteBytes(text) + ")"
	}
	return "'" + strings.ReplaceAll(text, "'", "''") + "'"
}

func quoteBytes(data string) string { return "unhex('" + hex.EncodeToString([]byte(data)) + "')" }

// Literal spells one value, with exactly the type DuckType gives.
func Literal(v *column.Vector, row int) string {
	return "CAST(" + untypedLiteral(v, row) + " AS " + DuckType(v.Type) + ")"
}

func untypedLiteral(v *column.Vector, row int) string {
	switch t := v.Type; {
	case v.Nulls[row]:
		return "NULL"
	case t.IsText():
		return QuoteText(v.Strings[row])
	case t.Kind == types.Binary:
		return quoteBytes(v.Strings[row])
	case t.Kind == types.Date:
		return "DATE '1970-01-01' + " + strconv.FormatInt(v.Ints[row], 10)
	case t.Kind == types.YearMonthInterval:
		return strconv.FormatInt(v.Ints[row], 10)
	case column.LayoutOf(t) == column.Times:
		return "'" + v.Times[row].TotalNanos().Big().String() + "'"
	case t.Kind == types.Struct:
		fields := make([]string, len(v.Children))
		for i, child := range v.Children {
			fields[i] = QuoteName(t.Fields[i].Name) + " := " + Literal(child, row)
		}
		return "struct_pack(" + strings.Join(fields, ", ") + ")"
	case t.Kind == types.Array:
		return listLiteral(v, 0, row)
	case t.Kind == types.Map:
		return "map(" + listLiteral(v, 0, row) + ", " + listLiteral(v, 1, row) + ")"
	}
	return "'" + v.Text(row) + "'"
}

func listLiteral(v *column.Vector, child, row int) string {
	var items []string
	for start, end := v.Span(row); start < end; start++ {
		items = append(items, Literal(v.Children[child], start))
	}
	return "[" + strings.Join(items, ", ") + "]"
}

// placeholders spells the arguments from first to last, counted from 1, with a separator between them.
func placeholders(first, last int, separator string) string {
	var names []string
	for i := first; i <= last; i++ {
		names = append(names, "$"+strconv.Itoa(i))
	}
	return strings.Join(names, separator)
}
