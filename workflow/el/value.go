package el

import (
	"fmt"
	"maps"
	"math"
	"slices"
	"strconv"
	"strings"

	"flowd/internal/java/number"
)

// Value is the result of an expression: a String, Int, Float, Numeral, Bool, Map or Object, or nil for null.
type Value interface{ text() string }

type (
	// String is a text. Every job property is one.
	String string
	// Int is an integer, whose arithmetic wraps around.
	Int int64
	// Float is a double.
	Float float64
	// Numeral is a number that prints as it was written, so that 08 and 1.50 keep their zeros.
	Numeral string
	// Bool is a truth value.
	Bool bool
	// Map gives null for a key that it lacks.
	Map map[string]Value
	// Object computes its fields when they are read, and may refuse one.
	Object struct {
		Name  string
		Field func(name string) (Value, error)
	}
)

func (s String) text() string  { return string(s) }
func (n Numeral) text() string { return string(n) }
func (i Int) text() string     { return strconv.FormatInt(int64(i), 10) }
func (f Float) text() string   { return number.Format(float64(f), 64) }
func (b Bool) text() string    { return strconv.FormatBool(bool(b)) }
func (o Object) text() string  { return o.Name }

func (m Map) text() string {
	entries := make([]string, 0, len(m))
	for _, key := range slices.Sorted(maps.Keys(m)) {
		entries = append(entries, key+"="+ToString(m[key]))
	}
	return "{" + strings.Join(entries, ", ") + "}"
}

// MapOf makes a Map of texts.
func MapOf(texts map[string]string) Map {
	m := make(Map, len(texts))
	for key, text := range texts {
		m[key] = String(text)
	}
	return m
}

// ToString prints a value as Java does. Null prints as nothing.
func ToString(v Value) string {
	if v == nil {
		return ""
	}
	return v.text()
}

func cannotConvert(v Value, to string) error {
	return fmt.Errorf("%w %q to %s", ErrType, ToString(v), to)
}

// computable turns a Numeral into the number that it stands for.
func computable(v Value) Value {
	numeral, ok := v.(Numeral)
	if !ok {
		return v
	}
	if n, err := toInt(String(numeral)); err == nil {
		return Int(n)
	}
	if f, err := toFloat(String(numeral)); err == nil {
		return Float(f)
	}
	return String(numeral)
}

// ToInt converts an argument to a Java int. A double is truncated.
func ToInt(v Value) (int, error) {
	v = computable(v)
	if f, isFloat := v.(Float); isFloat && math.Abs(float64(f)) <= math.MaxInt32 {
		return int(f), nil
	}
	n, err := toInt(v)
	if err != nil || n != int64(int32(n)) {
		return 0, cannotConvert(v, "an integer")
	}
	return int(n), nil
}

// toInt converts a value that is not a Float.
func toInt(v Value) (int64, error) {
	switch v := v.(type) {
	case nil:
		return 0, nil
	case Int:
		return int64(v), nil
	case String:
		if n, err := strconv.ParseInt(string(v), 10, 64); err == nil || v == "" {
			return n, nil
		}
	}
	return 0, cannotConvert(v, "an integer")
}

func toFloat(v Value) (float64, error) {
	switch v := v.(type) {
	case nil:
		return 0, nil
	case Int:
		return float64(v), nil
	case Float:
		return float64(v), nil
	case String:
		if f, ok := number.Parse(string(v), 64); ok || v == "" {
			return f, nil
		}
	}
	return 0, cannotConvert(v, "a number")
}

func toBool(v Value) (bool, error) {
	switch v := v.(type) {
	case nil:
		return false, nil
	case Bool:
		return bool(v), nil
	case String:
		return strings.EqualFold(string(v), "true"), nil
	}
	return false, cannotConvert(v, "true or false")
}

// both converts two operands in the same way.
func both[T any](convert func(Value) (T, error), left, right Value) (a, b T, err error) {
	if a, err = convert(left); err == nil {
		b, err = convert(right)
	}
	return a, b, err
}

// either reports whether one of two values has the type T.
func either[T Value](left, right Value) bool {
	_, l := left.(T)
	_, r := right.(T)
	return l || r
}

// looksFloat reports whether arithmetic on a value is done in doubles.
func looksFloat(v Value) bool {
	switch v := v.(type) {
	case Float:
		return true
	case String:
		return strings.ContainsAny(string(v), ".eE")
	}
	return false
}
