package oozie

import (
	"cmp"
	"maps"
	"slices"
	"strconv"
	"strings"
	"time"

	"flowd/workflow/calendar"
)

// filter is a list of NAME=VALUE between semicolons. A name that is repeated means any of its values.
// Reading it keeps the first fault, so that a handler looks once, at the end.
type filter struct {
	values map[string][]string
	// code is that of a fault in this kind of filter.
	code string
	err  error
}

func parseFilter(text, code string) *filter {
	f := &filter{values: map[string][]string{}, code: code}
	for pair := range strings.SplitSeq(text, ";") {
		name, value, _ := strings.Cut(pair, "=")
		name, value = strings.ToLower(strings.TrimSpace(name)), strings.TrimSpace(value)
		switch {
		case strings.TrimSpace(pair) == "":
		case value == "":
			f.fail("[%s] is not NAME=VALUE", pair)
		default:
			f.values[name] = append(f.values[name], value)
		}
	}
	return f
}

func (f *filter) fail(format string, args ...any) {
	f.err = cmp.Or(f.err, refusef(f.code, "Invalid filter: "+format, args...))
}

func (f *filter) has(name string) bool { return len(f.values[name]) > 0 }

// all takes the values of a name.
func (f *filter) all(name string) []string {
	values := f.values[name]
	delete(f.values, name)
	return values
}

// list is all for values that may also stand between commas.
func (f *filter) list(name string) []string { return splitList(strings.Join(f.all(name), ",")) }

// one takes the value of a name that may be given once.
func (f *filter) one(name string) string {
	values := f.all(name)
	if len(values) > 1 {
		f.fail("[%s] may be given only once", name)
	}
	return cmp.Or(values...)
}

// spanUnits are those of a time that is counted back from now.
var spanUnits = map[byte]time.Duration{'d': 24 * time.Hour, 'h': time.Hour, 'm': time.Minute}

// parseSpan reads the likes of 2d, 3h and 5m.
func parseSpan(text string) (time.Duration, bool) {
	if text == "" {
		return 0, false
	}
	unit := spanUnits[text[len(text)-1]]
	count, err := strconv.ParseUint(text[:len(text)-1], 10, 16)
	return time.Duration(count) * unit, err == nil && unit != 0
}

// time takes a time, or one before now such as -2d. It is zero if the name is absent.
func (f *filter) time(name string) time.Time {
	text := f.one(name)
	if span, ok := parseSpan(strings.TrimPrefix(text, "-")); ok && text[0] == '-' {
		return time.Now().Add(-span)
	}
	t, ok := parseTime(text)
	if !ok && text != "" {
		f.fail("[%s=%s] is neither a time such as 2024-01-31T09:30Z nor one such as -2d, -3h or -5m", name, text)
	}
	return t
}

// parseTime reads a time as a server in any processing zone writes it.
func parseTime(text string) (time.Time, bool) {
	if t, err := calendar.UTC.Parse(text); err == nil {
		return t, true
	}
	for _, layout := range []string{"2006-01-02T15:04-0700", time.RFC3339} {
		if t, err := time.Parse(layout, strings.ReplaceAll(text, " ", "+")); err == nil {
			return t.UTC(), true
		}
	}
	return time.Time{}, false
}

// among checks that each value is one of those known, in any letter case.
func among[T ~string](f *filter, name string, values []string, known []T) []T {
	return each(values, func(value *string) T {
		i := slices.IndexFunc(known, func(k T) bool { return strings.EqualFold(string(k), *value) })
		if i < 0 {
			f.fail("there is no %s [%s]; use one of %v", name, *value, known)
			return ""
		}
		return known[i]
	})
}

// finish gives the first fault. A name that nobody has taken is one.
func (f *filter) finish() error {
	for _, name := range slices.Sorted(maps.Keys(f.values)) {
		f.fail("flowd does not know the name [%s] here", name)
	}
	return f.err
}

func splitList(text string) []string {
	var values []string
	for value := range strings.SplitSeq(text, ",") {
		if value = strings.TrimSpace(value); value != "" {
			values = append(values, value)
		}
	}
	return values
}

// allows reports whether a filter's values, of which there may be none, let a value through.
func allows[T comparable](values []T, value T) bool {
	return len(values) == 0 || slices.Contains(values, value)
}
