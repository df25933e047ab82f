// Package subst replaces the variables in one statement, and remembers enough to trace any part of the
// result back to the text as written.
package subst

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"sort"
	"strings"

	"flowd/engine/syntax"
)

// The ways in which substitution fails. Each comes wrapped in an *Error.
var (
	ErrTooDeep  = errors.New("Variable substitution depth is deeper than")
	ErrTooLarge = errors.New("Variable substitution exceeds its size limit")
	ErrNotPlain = errors.New("is data")
)

// Error is a failure at an offset of the text as written.
type Error struct {
	Offset int
	err    error
}

func (e *Error) Error() string { return e.err.Error() }
func (e *Error) Unwrap() error { return e.err }

// The limits on all the passes of a statement together, which hold whatever depth is allowed.
const (
	maxReplacements = 250_000
	maxWritten      = 16 * syntax.MaxLength
	maxPasses       = 10_000
)

// Lookup gives the value of a name as it is written between the braces, prefix included.
type Lookup func(name string) (value string, known bool)

// Reference is a variable's name and where it stands, or what brought it in stands, in the text as written.
type Reference struct {
	Name   string
	Offset int
}

// Text is a statement on its way through substitution.
type Text struct {
	// Value is the text so far.
	Value string
	// Passes lists the names that each pass replaced.
	Passes [][]string
	// Unresolved lists, once each, the names that nothing defines.
	Unresolved []Reference

	written  string
	sql      bool
	layers   [][]edit // one for each rewriting, oldest first
	replaced int
	produced int
}

// edit replaces input[from:to] with value, which starts at the offset at of the output.
type edit struct {
	from, to, at int
	name, value  string
}

// Statement starts on SQL, in whose comments nothing is replaced.
func Statement(text string) *Text { return &Text{Value: text, written: text, sql: true} }

// Plain starts on free text, such as a SET command.
func Plain(text string) *Text { return &Text{Value: text, written: text} }

// references lists the ${name} in the text from an offset on, outside comments. A name holds no space, "$" or "}".
func (t *Text) references(start int) []edit {
	var found []edit
	for at := start; ; {
		next := strings.Index(t.Value[at:], "${")
		if next < 0 {
			return t.outsideComments(found)
		}
		from := at + next
		at = from + 2
		if size := strings.IndexAny(t.Value[at:], "}$ "); size > 0 && t.Value[at+size] == '}' {
			found = append(found, edit{from: from, to: at + size + 1, name: t.Value[at : at+size]})
		}
	}
}

func (t *Text) outsideComments(edits []edit) []edit {
	if !t.sql || len(edits) == 0 {
		return edits
	}
	kept := edits[:0]
	t.inSpans(edits, func(e edit, span syntax.Span) {
		if span.Kind != syntax.Comment {
			kept = append(kept, e)
		}
	})
	return kept
}

// inSpans calls visit for each edit, with the span in which it starts.
func (t *Text) inSpans(edits []edit, visit func(edit, syntax.Span)) {
	for span := range syntax.Spans(t.Value) {
		for len(edits) > 0 && edits[0].from < span.End {
			visit(edits[0], span)
			edits = edits[1:]
		}
	}
}

// Expand is Hive's substitution on the text from an offset on: each pass replaces every known reference,
// and the text fails if one is left after depth passes.
func (t *Text) Expand(start int, lookup Lookup, depth int) error {
	depth = min(depth, maxPasses)
	for pass := 1; ; pass++ {
		references := t.references(start)
		known := make([]edit, 0, len(references))
		for _, e := range references {
			if value, ok := lookup(e.name); ok {
				e.value = value
				known = append(known, e)
			}
		}
		switch {
		case len(known) == 0:
			t.noteUnresolved(slices.DeleteFunc(references, func(e edit) bool { return strings.HasPrefix(e.name, dataPrefix) }))
			return nil
		case pass > depth:
			return t.tooDeep(known[0], depth)
		}
		if err := t.pass(known); err != nil {
			return err
		}
	}
}

// template matches what Python's string.Template does, and any of Hive's names between braces.
var template = regexp.MustCompile(`\$(?:\$|([_a-zA-Z][_a-zA-Z0-9]*)|\{(?:hivevar:)?([^}$ ]+)\})`)

// Beeswax is Hue's substitution: a single pass over $name, ${name} and ${hivevar:name}, in which $$ gives $.
func (t *Text) Beeswax(lookup Lookup) error {
	var found, known, unknown []edit
	for _, match := range template.FindAllStringSubmatchIndex(t.Value, maxReplacements+1) {
		e := edit{from: match[0], to: match[1]}
		if start := max(match[2], match[4]); start >= 0 {
			e.name = t.Value[start:max(match[3], match[5])]
		}
		found = append(found, e)
	}
	for _, e := range t.outsideComments(found) {
		value, ok := lookup(e.name)
		if e.name == "" {
			value, ok = "$", true
		}
		if e.value = value; ok {
			known = append(known, e)
		} else if t.Value[e.from+1] != '{' && !endsInLetter(t.Value[:e.from]) {
			// What is between braces is left to Expand, and Outer$Inner is a Java class.
			unknown = append(unknown, e)
		}
	}
	t.noteUnresolved(unknown)
	if len(known) == 0 {
		return nil
	}
	return t.pass(known)
}

func endsInLetter(text string) bool {
	return text != "" && text[len(text)-1]|0x20 >= 'a' && text[len(text)-1]|0x20 <= 'z'
}

func (t *Text) noteUnresolved(references []edit) {
	for _, e := range firstOfEachName(references) {
		t.Unresolved = append(t.Unresolved, Reference{e.name, t.Origin(e.from)})
	}
}

func firstOfEachName(edits []edit) []edit {
	seen := map[string]bool{"": true}
	var first []edit
	for _, e := range edits {
		if !seen[e.name] {
			seen[e.name] = true
			first = append(first, e)
		}
	}
	return first
}

func (t *Text) pass(edits []edit) error {
	names := []string{}
	for _, e := range firstOfEachName(edits) {
		names = append(names, strings.Clone(e.name))
	}
	t.Passes = append(t.Passes, names)
	return t.rewrite(edits)
}

func (t *Text) rewrite(edits []edit) error {
	size := len(t.Value)
	for _, e := range edits {
		size += len(e.value) - (e.to - e.from)
	}
	t.replaced += len(edits)
	if t.produced += size; size > syntax.MaxLength || t.replaced > maxReplacements || t.produced > maxWritten {
		return t.fail(edits[0], "%w of %d MiB or %d replacements, through %s. A value that names itself grows at every pass",
			ErrTooLarge, syntax.MaxLength>>20, maxReplacements, t.chain(edits[0]))
	}
	var out strings.Builder
	out.Grow(size)
	copied := 0
	for i := range edits {
		e := &edits[i]
		out.WriteString(t.Value[copied:e.from])
		e.at, copied = out.Len(), e.to
		out.WriteString(e.value)
	}
	out.WriteString(t.Value[copied:])
	t.Value, t.layers = out.String(), append(t.layers, edits)
	return nil
}

// Origin maps an offset of Value to the text as written. All of a variable's value maps to its reference.
func (t *Text) Origin(offset int) int {
	origin, _ := t.trace(offset)
	return origin
}

// trace is Origin, and also lists the variables that led to the offset, innermost first.
func (t *Text) trace(offset int) (origin int, through []string) {
	for _, edits := range slices.Backward(t.layers) {
		before := sort.Search(len(edits), func(i int) bool { return edits[i].at > offset }) - 1
		if before < 0 {
			continue
		}
		if e := edits[before]; offset < e.at+len(e.value) {
			offset, through = e.from, append(through, e.name)
		} else {
			offset += e.to - e.at - len(e.value)
		}
	}
	return min(offset, len(t.written)), through
}

// longestChain is how many names of a chain a message shows.
const longestChain = 50

// chain spells the variables that lead to a reference, up to the first that comes again.
func (t *Text) chain(last edit) string {
	_, names := t.trace(last.from)
	slices.Reverse(names)
	names = append(names, last.name)
	seen, ending := map[string]bool{}, ""
	for i, name := range names {
		if seen[name] {
			names, ending = names[:i+1], " (a cycle)"
			break
		}
		seen[name] = true
	}
	if len(names) > longestChain {
		names = slices.Concat(names[:longestChain/2], []string{"..."}, names[len(names)-longestChain/2:])
	}
	return strings.Join(names, " -> ") + ending
}

func (t *Text) tooDeep(left edit, depth int) error {
	return t.fail(left, "%w %d for expression %.200s. The chain of variables is %s. "+
		"Raise the limit with SET hive.variable.substitute.depth=N earlier in the script, or use beeswax substitution "+
		"(flowd.hive.substitution=beeswax), which replaces parameters in one pass and has no such limit",
		ErrTooDeep, depth, strings.Join(strings.Fields(t.written), " "), t.chain(left))
}

func (t *Text) fail(at edit, format string, args ...any) error {
	return &Error{Offset: t.Origin(at.from), err: fmt.Errorf(format, args...)}
}

// UnresolvedError places an error at the first unresolved reference.
func (t *Text) UnresolvedError(err error) error {
	return &Error{Offset: t.Unresolved[0].Offset, err: err}
}
