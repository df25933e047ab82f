// Package records writes and reads Sqoop's delimited text.
package records

import "strings"

// Format is a way to lay rows out as text. Each delimiter is one character; Enclose and Escape may be empty.
type Format struct {
	Field, Record, Enclose, Escape string
	// AlwaysEnclose encloses every field, and not only those that hold a delimiter.
	AlwaysEnclose bool
	// NullString stands for NULL in a column of strings, and NullOther in any other.
	NullString, NullOther string
}

// Null is what stands for NULL in a column.
func (f *Format) Null(isString bool) string {
	if isString {
		return f.NullString
	}
	return f.NullOther
}

// starts marks the bytes with which a delimiter begins.
func (f *Format) starts() (marks [256]bool) {
	for _, delimiter := range []string{f.Field, f.Record, f.Enclose, f.Escape} {
		if delimiter != "" {
			marks[delimiter[0]] = true
		}
	}
	return marks
}

// escaper protects what would end a field: the encloser if there is one, and otherwise the delimiters.
func (f *Format) escaper() *strings.Replacer {
	switch e := f.Escape; {
	case e == "":
		return strings.NewReplacer()
	case f.Enclose != "":
		return strings.NewReplacer(e, e+e, f.Enclose, e+f.Enclose)
	default:
		return strings.NewReplacer(e, e+e, f.Field, e+f.Field, f.Record, e+f.Record)
	}
}
