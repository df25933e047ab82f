package yaml

import (
	"slices"
	"strconv"
	"strings"
	"time"

	goyaml "go.yaml.in/yaml/v4"

	"flowd/internal/suggest"
	"flowd/workflow"
)

// value is what stands under a key. Reading it as the wrong type records a problem and gives a zero
// result, so that one pass finds every fault. An absent value has no node, and reads as zero.
type value struct {
	reader *reader
	key    string
	line   int
	node   *goyaml.Node
}

func (v value) present() bool { return v.node != nil }

func (v value) is(kind goyaml.Kind) bool {
	return v.present() && v.node.Kind == kind && !isNull(v.node)
}

func (v value) position() workflow.Position {
	return workflow.Position{File: v.reader.file, Line: v.line}
}

func (v value) problemf(format string, args ...any) {
	v.reader.problems.Add(v.position().Problemf("", format, args...))
}

// expected records that the value is not what its key takes.
func (v value) expected(what string) {
	found := strconv.Quote(v.node.Value)
	switch {
	case isNull(v.node):
		found = "empty"
	case v.node.Kind == goyaml.MappingNode:
		found = "a mapping"
	case v.node.Kind == goyaml.SequenceNode:
		found = "a list"
	}
	v.problemf("%s must be %s, but is %s", v.key, what, found)
}

// string gives a scalar as it is written, so that 007 and 1.10 keep their zeros.
func (v value) string() string {
	switch {
	case !v.present():
	case isNull(v.node):
		v.problemf(`%s has no value; give it one, or "" for an empty text`, v.key)
	case v.node.Kind == goyaml.ScalarNode:
		return v.node.Value
	default:
		v.expected("a single value (put quotes around one that holds : or begins with { or [)")
	}
	return ""
}

// note reads a text that is only for people, and so may be left empty.
func (v value) note() string {
	if v.present() && isNull(v.node) {
		return ""
	}
	return v.string()
}

func (v value) text() workflow.Text {
	if !v.present() {
		return workflow.Text{}
	}
	line := v.node.Line
	if v.node.Style&(goyaml.LiteralStyle|goyaml.FoldedStyle) != 0 {
		line++
	}
	return workflow.Template(v.string(), line)
}

func (v value) integer(least, most int) int {
	if !v.present() {
		return 0
	}
	n, err := strconv.Atoi(v.node.Value)
	if err != nil || n < least || n > most {
		v.expected("a whole number from " + strconv.Itoa(least) + " to " + strconv.Itoa(most))
		return 0
	}
	return n
}

func (v value) boolean() bool {
	if !v.present() {
		return false
	}
	word := strings.ToLower(v.node.Value)
	if word != "true" && word != "false" {
		v.expected("true or false")
	}
	return word == "true"
}

func (v value) duration() time.Duration {
	if !v.present() {
		return 0
	}
	d, err := time.ParseDuration(strings.ReplaceAll(v.node.Value, " ", ""))
	if err != nil || d < 0 {
		v.expected("a time with its unit, such as 30s, 10m or 1h30m")
		return 0
	}
	return d
}

// oneOf reads a word from a fixed set, in any letter case.
func oneOf[T ~string](v value, words ...T) T {
	if !v.present() {
		return ""
	}
	names := make([]string, len(words))
	for i, word := range words {
		if names[i] = string(word); strings.EqualFold(v.node.Value, names[i]) {
			return word
		}
	}
	v.expected("one of " + strings.Join(names, ", "))
	return ""
}

// list gives the items of a list. A single value counts as a list of one.
func (v value) list() []value {
	switch {
	case !v.present() || isNull(v.node):
		return nil
	case v.node.Kind == goyaml.ScalarNode:
		return []value{v}
	case v.node.Kind == goyaml.MappingNode:
		v.expected("a list")
		return nil
	}
	items := make([]value, len(v.node.Content))
	for i, item := range v.node.Content {
		items[i] = value{reader: v.reader, key: "an item of " + v.key, line: item.Line, node: follow(item)}
	}
	return items
}

// each reads every item of a list in one way.
func each[T any](v value, read func(value) T) []T {
	var results []T
	for _, item := range v.list() {
		results = append(results, read(item))
	}
	return results
}

func (v value) texts() workflow.Texts { return each(v, value.text) }

// entries gives the values of a mapping in order, with those that << merges in.
func (v value) entries() []value {
	if !v.is(goyaml.MappingNode) {
		if v.present() && !isNull(v.node) {
			v.expected("a mapping of keys to values")
		}
		return nil
	}
	var entries, merged []value
	lines := make(map[string]int, len(v.node.Content)/2)
	for pair := range slices.Chunk(v.node.Content, 2) {
		key := value{reader: v.reader, key: "a key", line: pair[0].Line, node: follow(pair[0])}
		entry := value{reader: v.reader, key: key.string(), line: key.line, node: follow(pair[1])}
		first, repeated := lines[entry.key]
		switch {
		case repeated:
			entry.problemf("%q appears twice; it is also at line %d", entry.key, first)
		case key.node.ShortTag() != "!!merge":
			entries = append(entries, entry)
		case entry.is(goyaml.SequenceNode):
			merged = slices.Concat(each(entry, value.entries)...)
		default:
			merged = entry.entries()
		}
		lines[entry.key] = entry.line
	}
	for _, entry := range merged {
		if _, overridden := lines[entry.key]; !overridden {
			entries, lines[entry.key] = append(entries, entry), entry.line
		}
	}
	return entries
}

func (v value) properties() workflow.Properties {
	var properties workflow.Properties
	for _, entry := range v.entries() {
		properties = append(properties, workflow.Property{Name: workflow.Plain(entry.key), Value: entry.text()})
	}
	return properties
}

func (v value) assignments() workflow.Assignments {
	var assignments workflow.Assignments
	for _, entry := range v.entries() {
		if entry.key == "" || strings.ContainsAny(entry.key, "=${") {
			entry.problemf("%q cannot be the name of a variable", entry.key)
		}
		assignments = append(assignments, assign(entry.key, entry.text()))
	}
	return assignments
}

func assign(name string, text workflow.Text) workflow.Text {
	text.Value = name + "=" + text.Value
	return text
}

// fields is a mapping with a fixed set of keys, which are those that its reader asks for.
type fields struct {
	value
	entries []value
	asked   []string
	missing []string
}

func (v value) fields() *fields { return &fields{value: v, entries: v.entries()} }

func (f *fields) get(key string) value {
	f.asked = append(f.asked, key)
	for _, entry := range f.entries {
		if entry.key == key {
			return entry
		}
	}
	return value{reader: f.reader, key: key, line: f.line}
}

func (f *fields) require(key string) value {
	v := f.get(key)
	if !v.present() {
		f.missing = append(f.missing, key)
	}
	return v
}

// either gives two values of which exactly one must be present.
func (f *fields) either(first, second string) (a, b value) {
	a, b = f.get(first), f.get(second)
	switch {
	case a.present() && b.present():
		b.problemf("%s takes %s or %s, not both", f.key, first, second)
	case !a.present() && !b.present():
		f.missing = append(f.missing, first+" or "+second)
	}
	return a, b
}

// finish reports the keys that were not asked for, or else the missing ones, since a misspelt key is both.
func (f *fields) finish() {
	if !f.is(goyaml.MappingNode) && !isNull(f.node) {
		return
	}
	for _, entry := range f.entries {
		if slices.Contains(f.asked, entry.key) {
			continue
		}
		hint := suggest.Hint(entry.key, f.asked)
		if hint == "" {
			hint = "; it takes " + strings.Join(f.asked, ", ")
		}
		entry.problemf("unknown key %q in %s%s", entry.key, f.key, hint)
		f.missing = nil
	}
	for _, key := range f.missing {
		f.problemf("%s needs %s", f.key, key)
	}
}
