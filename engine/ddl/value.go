package ddl

import (
	"cmp"
	"strconv"
	"strings"
	"time"

	"flowd/engine/catalog"
	"flowd/engine/column"
	"flowd/engine/diag"
	"flowd/engine/syntax"
	"flowd/engine/types"
	"flowd/internal/java/number"
)

// keyValue converts a spec's value to its key's type and spells it as a partition's name does, so that hour='07'
// and hour=7 are one partition.
func (e Executor) keyValue(key catalog.Column, entry *syntax.PartitionValue) (string, error) {
	text, kind, err := e.constant(entry.Value)
	if err != nil || text == e.defaultPartition() {
		return text, err
	}
	if kind.IsNumeric() && key.Type.IsInteger() {
		if n, ok := types.ParseInteger(text, 64); ok {
			return strconv.FormatInt(types.Wrap(n, key.Type.Bits()), 10), nil
		}
	}
	value, ok := normalize(text, key.Type)
	if !ok || kind.Kind == types.Void {
		return "", diag.Errorf(entry.Position(), 10248, "Cannot add partition column %s of type %s as it cannot be converted to type %s",
			key.Name, kind.Kind, key.Type)
	}
	return value, nil
}

var literalKinds = map[syntax.LiteralKind]types.Kind{
	syntax.NullLiteral: types.Void, syntax.BooleanLiteral: types.Boolean, syntax.StringLiteral: types.String,
	syntax.DateLiteral: types.Date, syntax.TimestampLiteral: types.Timestamp, syntax.DoubleLiteral: types.Double,
}

// constant gives the text of a value, a number's without leading zeros, and its type.
func (e Executor) constant(value syntax.Expr) (string, types.Type, error) {
	now := time.Now().In(e.TimeZone())
	switch v := value.(type) {
	case *syntax.Literal:
		kind, known := literalKinds[v.Kind]
		t := types.Of(kind)
		if v.Kind == syntax.NumberLiteral && strings.ContainsAny(v.Text, "eE") {
			t = types.Of(types.Double)
		} else if !known {
			_, t, _ = types.ParseDecimalLiteral(v.Text)
		}
		if text, ok := normalize(v.Text, t); ok {
			return text, t, nil
		}
		return "", t, diag.Errorf(v.Position(), 0, "Unable to convert the literal '%s' to %s", v.Text, t.Kind)
	case *syntax.Call:
		if v.Name == "current_date" {
			return now.Format(time.DateOnly), types.Of(types.Date), nil
		}
		if v.Name == "current_timestamp" {
			return now.Format(time.DateTime + ".999"), types.Of(types.Timestamp), nil
		}
	}
	return "", types.Type{}, diag.Errorf(value.Position(), 0, "A partition value must be a constant").
		WithRemedy("To compute it, leave it out and select it as the query's last column")
}

// normalize reads text as a value of a type, and prints it again.
func normalize(text string, t types.Type) (string, bool) {
	switch {
	case t.IsText():
		return column.Of(t, types.FitText(text, t)).Text(0), true
	case t.IsInteger():
		n, err := strconv.ParseInt(text, 10, t.Bits())
		return strconv.FormatInt(n, 10), err == nil
	case t.IsFloating():
		bits := t.Bits()
		f, ok := number.Parse(text, bits)
		return number.Format(f, bits), ok
	case t.Kind == types.Decimal:
		n, ok := types.ParseDecimal(text, t)
		return string(types.AppendTrimmedDecimal(nil, n, t.Scale)), ok
	case t.Kind == types.Boolean:
		return strconv.FormatBool(text != "0" && !strings.EqualFold(text, "false")), text != ""
	case t.IsTemporal():
		moment, ok := parseMoment(text)
		if t.Kind == types.Date {
			return string(types.AppendDate(nil, moment.Date())), ok
		}
		return string(types.AppendTimestamp(nil, moment)), ok
	}
	return text, true
}

func parseMoment(text string) (types.Time, bool) {
	if date, ok := types.ParseDate(text); ok {
		return types.Midnight(date), true
	}
	return types.ParseTimestamp(text)
}

// defaultPartition is the value that stands for NULL.
func (e Executor) defaultPartition() string {
	return cmp.Or(e.Settings.DynamicPartitions().DefaultName, catalog.DefaultPartition)
}

// holds tests a partition's value. The default partition, whose value is null, and a value that is not of the key's
// type meet no comparison: only naming the default partition selects it.
func (c condition) holds(t types.Type, stored, null string) bool {
	if c.value == null {
		return c.op == syntax.OpEqual && stored == null || c.op == syntax.OpNotEqual && stored != null
	}
	if stored != null || t.Kind == types.String {
		if stored, ok := normalize(stored, t); ok {
			return satisfies(compare(t, stored, c.value), c.op)
		}
	}
	return false
}

// compare orders normalised values. Dates and timestamps order as their texts do.
func compare(t types.Type, a, b string) int {
	switch {
	case t.IsFloating():
		x, _ := number.Parse(a, 64)
		y, _ := number.Parse(b, 64)
		return cmp.Compare(x, y)
	case t.IsNumeric():
		x, _ := types.ParseDecimal(a, t.AsDecimal())
		y, _ := types.ParseDecimal(b, t.AsDecimal())
		return x.Compare(y)
	}
	return strings.Compare(a, b)
}

func satisfies(order int, op syntax.Op) bool {
	switch op {
	case syntax.OpLess:
		return order < 0
	case syntax.OpLessEqual:
		return order <= 0
	case syntax.OpGreater:
		return order > 0
	case syntax.OpGreaterEqual:
		return order >= 0
	case syntax.OpNotEqual:
		return order != 0
	default:
		return order == 0
	}
}
