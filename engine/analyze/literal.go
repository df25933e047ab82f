package analyze

import (
	"math"
	"strconv"
	"strings"

	"flowd/engine/column"
	"flowd/engine/functions"
	"flowd/engine/plan"
	"flowd/engine/syntax"
	"flowd/engine/types"
	"flowd/internal/java/number"
)

func constant[T column.Scalar](t types.Type, value T) plan.Expr {
	return &plan.Const{Value: column.Of(t, value)}
}

func intConstant(n int) plan.Expr { return constant(types.Of(types.Int), int64(n)) }

func null(t types.Type) plan.Expr { return &plan.Const{Value: column.Null(t)} }

// constantOf returns nil unless the expression is a constant.
func constantOf(e plan.Expr) *column.Vector {
	if c, ok := e.(*plan.Const); ok {
		return c.Value
	}
	return nil
}

var suffixKinds = map[syntax.LiteralKind]types.Kind{
	syntax.TinyIntLiteral: types.TinyInt, syntax.SmallIntLiteral: types.SmallInt, syntax.BigIntLiteral: types.BigInt,
}

func (a *Analyzer) literal(literal *syntax.Literal) plan.Expr {
	text := literal.Text
	switch literal.Kind {
	case syntax.NullLiteral:
		return null(types.Type{})
	case syntax.BooleanLiteral:
		return constant(types.Of(types.Boolean), column.Bool(text == "true"))
	case syntax.StringLiteral:
		return constant(types.Of(types.String), types.ValidText(text))
	case syntax.DateLiteral:
		date, ok := types.ParseDate(text)
		if !ok {
			a.failf(literal, 0, "Unable to convert date literal string '%s' to date value; write yyyy-mm-dd", text)
		}
		return constant(types.Of(types.Date), date)
	case syntax.TimestampLiteral:
		value := a.convert(literal, constant(types.Of(types.String), types.ValidText(text)), types.Of(types.Timestamp))
		if constantOf(value).Nulls[0] {
			a.failf(literal, 0, "Unable to convert time literal '%s' to time value; write yyyy-mm-dd hh:mm:ss", text)
		}
		return value
	}
	value := numberLiteral(literal)
	if value == nil {
		a.failf(literal, 10029, "Invalid numerical constant %s", text)
	}
	return value
}

// numberLiteral gives a number the narrowest type that Hive would, or returns nil if it is out of range.
func numberLiteral(literal *syntax.Literal) plan.Expr {
	text := literal.Text
	n, err := strconv.ParseInt(text, 10, 64)
	if kind, suffixed := suffixKinds[literal.Kind]; suffixed {
		if t := types.Of(kind); err == nil && n == types.Wrap(n, t.Bits()) {
			return constant(t, n)
		}
		return nil
	}
	if literal.Kind == syntax.IntegerLiteral && err == nil {
		if n <= math.MaxInt32 {
			return intConstant(int(n))
		}
		return constant(types.Of(types.BigInt), n)
	}
	if literal.Kind == syntax.DecimalLiteral || literal.Kind != syntax.DoubleLiteral && !strings.ContainsAny(text, "eE") {
		if unscaled, t, ok := types.ParseDecimalLiteral(text); ok {
			return constant(t, unscaled)
		}
	}
	if f, ok := number.Parse(text, 64); ok && literal.Kind != syntax.DecimalLiteral {
		return constant(types.Of(types.Double), f)
	}
	return nil
}

func (b *binder) interval(interval *syntax.Interval) plan.Expr {
	value := b.expr(interval.Value)
	var result plan.Expr
	switch interval.Unit {
	case syntax.YearToMonth:
		result = b.convert(interval, value, types.Of(types.YearMonthInterval))
	case syntax.DayToSecond:
		result = b.convert(interval, value, types.Of(types.DayTimeInterval))
	default:
		result = b.apply(interval, "interval "+string(interval.Unit), functions.Interval(string(interval.Unit)), []plan.Expr{value})
	}
	if written, ok := interval.Value.(*syntax.Literal); ok && written.Kind != syntax.NullLiteral && constantOf(result).Nulls[0] {
		b.failf(interval, 0, "Unable to convert interval literal '%s' to interval value of the unit %s", written.Text, interval.Unit)
	}
	return result
}
