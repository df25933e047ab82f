package command

import (
	"errors"
	"fmt"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"flowd/actions/sqoop/records"
)

// option takes what the line says after an option's name.
type option struct {
	flag bool // it has no value
	set  func(value string) error
}

func constant[T any](into *T, value T) option {
	return option{flag: true, set: func(string) error { *into = value; return nil }}
}

func flag(into *bool) option { return constant(into, true) }

func text(into *string) option {
	return option{set: func(value string) error { *into = value; return nil }}
}

// name refuses an empty value, which is most often a parameter that nobody set.
func name(into *string) option {
	return option{set: func(value string) error {
		if *into = strings.TrimSpace(value); *into == "" {
			return errors.New("the value is empty")
		}
		return nil
	}}
}

func number() option {
	return option{set: func(value string) error {
		if _, err := strconv.Atoi(strings.TrimSpace(value)); err != nil {
			return fmt.Errorf("%q is not a number", value)
		}
		return nil
	}}
}

func choice[T ~string](into *T, choices ...T) option {
	return option{set: func(value string) error {
		i := slices.IndexFunc(choices, func(c T) bool { return strings.EqualFold(string(c), strings.TrimSpace(value)) })
		if i < 0 {
			return fmt.Errorf("%q is not supported; it takes one of %v", value, choices)
		}
		*into = choices[i]
		return nil
	}}
}

func list(into *[]string) option {
	return option{set: func(value string) error {
		*into = splitList(value)
		if slices.Contains(*into, "") {
			return fmt.Errorf("%q lacks a name", value)
		}
		return nil
	}}
}

// splitList cuts at the commas that are not inside brackets, as the one in DECIMAL(10,2) is.
func splitList(value string) (items []string) {
	depth, start := 0, 0
	for i, c := range value {
		switch {
		case c == '(' || c == '<':
			depth++
		case c == ')' || c == '>':
			depth--
		case c == ',' && depth == 0:
			items, start = append(items, strings.TrimSpace(value[start:i])), i+1
		}
	}
	return append(items, strings.TrimSpace(value[start:]))
}

func mappings(into *[]Mapping) option {
	return option{set: func(value string) error {
		for _, pair := range splitList(value) {
			column, escaped, _ := strings.Cut(pair, "=")
			typeName, err := url.PathUnescape(strings.TrimSpace(escaped))
			if err != nil || column == "" || typeName == "" {
				return fmt.Errorf("Malformed mapping %q: it takes column=type", pair)
			}
			*into = append(*into, Mapping{strings.TrimSpace(column), typeName})
		}
		return nil
	}}
}

func (o *Options) setProperty(pair string) error {
	key, value, found := strings.Cut(pair, "=")
	if !found {
		return errors.New("it takes name=value")
	}
	o.Properties[strings.TrimSpace(key)] = value
	return nil
}

// formatOptions are changes to a format, kept until the format that they start from is known.
type formatOptions []func(*records.Format)

func (f *formatOptions) addTo(table map[string]option, prefix string) {
	add := func(name string, parse func(string) (string, error), change func(*records.Format, string)) {
		table[prefix+name] = option{set: func(written string) error {
			value, err := parse(written)
			*f = append(*f, func(format *records.Format) { change(format, value) })
			return err
		}}
	}
	// \0 switches enclosing and escaping off, and is a real character only where one is needed.
	optional := func(written string) (string, error) {
		value, err := character(written)
		return strings.Trim(value, "\x00"), err
	}
	add("fields-terminated-by", character, func(f *records.Format, c string) { f.Field = c })
	add("lines-terminated-by", character, func(f *records.Format, c string) { f.Record = c })
	add("escaped-by", optional, func(f *records.Format, c string) { f.Escape = c })
	add("enclosed-by", optional, func(f *records.Format, c string) { f.Enclose, f.AlwaysEnclose = c, true })
	add("optionally-enclosed-by", optional, func(f *records.Format, c string) { f.Enclose, f.AlwaysEnclose = c, false })
	add("null-string", javaLiteral, func(f *records.Format, s string) { f.NullString = s })
	add("null-non-string", javaLiteral, func(f *records.Format, s string) { f.NullOther = s })
}

func (f *formatOptions) useMySQLDelimiters(string) error {
	*f = slices.Insert(*f, 0, func(f *records.Format) { f.Field, f.Enclose, f.Escape = ",", "'", `\` })
	return nil
}

func (f formatOptions) apply(format records.Format) records.Format {
	for _, change := range f {
		change(&format)
	}
	return format
}

// character reads a delimiter: itself, or an escape such as \t, \001 or \0x1f.
func character(written string) (string, error) {
	if utf8.RuneCountInString(written) == 1 {
		return written, nil
	}
	if len(written) == 2 && written[0] == '\\' {
		if i := strings.IndexByte(`bnrt"'\`, written[1]); i >= 0 {
			return "\b\n\r\t\"'\\"[i : i+1], nil
		}
	}
	if strings.HasPrefix(written, `\0`) {
		if code, err := strconv.ParseUint(written[1:], 0, 16); err == nil {
			return string(rune(code)), nil
		}
	}
	return "", fmt.Errorf(`Cannot understand character argument: %q; give one character, or an escape such as \t or \001`, written)
}

// javaLiteral reads a null string, which Sqoop pastes between quotes into Java code: \\N stands for \N.
func javaLiteral(written string) (string, error) {
	if value, err := strconv.Unquote(`"` + written + `"`); err == nil {
		return value, nil
	}
	return written, nil
}
