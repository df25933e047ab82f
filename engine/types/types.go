// Package types describes Hive's data types, their values and the rules by which they convert.
package types

import (
	"fmt"
	"slices"
	"strings"
)

// Kind is a type without its parameters.
type Kind uint8

// The kinds. The numeric ones are listed in the order in which they widen.
const (
	Void Kind = iota // the type of a bare NULL
	Boolean
	TinyInt
	SmallInt
	Int
	BigInt
	Decimal
	Float
	Double
	String
	Varchar
	Char
	Binary
	Date
	Timestamp
	YearMonthInterval
	DayTimeInterval
	Array
	Map
	Struct
)

var kindNames = [...]string{
	"void", "boolean", "tinyint", "smallint", "int", "bigint", "decimal", "float", "double", "string", "varchar",
	"char", "binary", "date", "timestamp", "interval_year_month", "interval_day_time", "array", "map", "struct",
}

func (k Kind) String() string { return kindNames[k] }

// Hive's limits on type parameters.
const (
	MaxPrecision     = 38
	MaxCharLength    = 255
	MaxVarcharLength = 65535
)

// Type is a Hive type. The zero value is void.
type Type struct {
	Kind      Kind
	Precision int // decimal
	Scale     int // decimal
	Length    int // char and varchar, in characters
	// Fields are an array's element, a map's key and value, or a struct's fields.
	Fields []Field
}

// Field is a named part of a struct or a row. Names are in lower case.
type Field struct {
	Name string
	Type Type
}

// Of returns the type of a kind that has no parameters.
func Of(kind Kind) Type { return Type{Kind: kind} }

// DecimalOf returns decimal(precision,scale).
func DecimalOf(precision, scale int) Type {
	return Type{Kind: Decimal, Precision: precision, Scale: scale}
}

// ArrayOf returns array<element>.
func ArrayOf(element Type) Type { return Type{Kind: Array, Fields: []Field{{Type: element}}} }

// MapOf returns map<key,value>.
func MapOf(key, value Type) Type { return Type{Kind: Map, Fields: []Field{{Type: key}, {Type: value}}} }

// StructOf returns a struct of the given fields.
func StructOf(fields ...Field) Type { return Type{Kind: Struct, Fields: fields} }

// Element is the type of an array's elements.
func (t Type) Element() Type { return t.Fields[0].Type }

// Key is the type of a map's keys.
func (t Type) Key() Type { return t.Fields[0].Type }

// Value is the type of a map's values.
func (t Type) Value() Type { return t.Fields[1].Type }

// IsInteger holds for tinyint to bigint.
func (t Type) IsInteger() bool { return t.Kind >= TinyInt && t.Kind <= BigInt }

// IsFloating holds for float and double.
func (t Type) IsFloating() bool { return t.Kind == Float || t.Kind == Double }

// IsNumeric holds for integers, decimals and floating-point types.
func (t Type) IsNumeric() bool { return t.Kind >= TinyInt && t.Kind <= Double }

// IsText holds for string, varchar and char.
func (t Type) IsText() bool { return t.Kind >= String && t.Kind <= Char }

// IsTemporal holds for date and timestamp.
func (t Type) IsTemporal() bool { return t.Kind == Date || t.Kind == Timestamp }

// IsInterval holds for both kinds of interval.
func (t Type) IsInterval() bool { return t.Kind == YearMonthInterval || t.Kind == DayTimeInterval }

// IsComplex holds for arrays, maps and structs.
func (t Type) IsComplex() bool { return t.Kind >= Array }

// Bits is the width of an integer or floating-point type.
func (t Type) Bits() int {
	if t.IsFloating() {
		return 32 << (t.Kind - Float)
	}
	return 8 << (t.Kind - TinyInt)
}

// Contains reports whether the type, or any type nested in it, is of the kind.
func (t Type) Contains(kind Kind) bool {
	return t.Kind == kind || slices.ContainsFunc(t.Fields, func(f Field) bool { return f.Type.Contains(kind) })
}

// Equal reports whether two types are the same, parameters and field names included.
func (t Type) Equal(other Type) bool {
	return t.Kind == other.Kind && t.Precision == other.Precision && t.Scale == other.Scale && t.Length == other.Length &&
		slices.EqualFunc(t.Fields, other.Fields, func(a, b Field) bool { return a.Name == b.Name && a.Type.Equal(b.Type) })
}

// String spells the type as DESCRIBE does.
func (t Type) String() string {
	switch {
	case t.Kind == Decimal:
		return fmt.Sprintf("decimal(%d,%d)", t.Precision, t.Scale)
	case t.Kind == Char || t.Kind == Varchar:
		return fmt.Sprintf("%s(%d)", t.Kind, t.Length)
	case !t.IsComplex():
		return t.Kind.String()
	}
	parts := make([]string, len(t.Fields))
	for i, field := range t.Fields {
		parts[i] = field.Type.String()
		if t.Kind == Struct {
			parts[i] = field.Name + ":" + parts[i]
		}
	}
	return t.Kind.String() + "<" + strings.Join(parts, ",") + ">"
}
