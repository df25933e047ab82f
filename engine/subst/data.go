package subst

import (
	"regexp"
	"strings"

	"flowd/engine/syntax"
)

// dataPrefix marks a reference that no pass replaces. Only when the rest of the statement is final does the
// lexer know whether it stands between quotes, through however many variables it came.
const dataPrefix = "data:"

var (
	plain        = regexp.MustCompile(`^\w+(\.\w+)*$`)
	signedNumber = regexp.MustCompile(`^[+-]?(\d+\.?\d*|\.\d+)([eE][+-]?\d+)?$`)
)

// Data holds the parameters whose values must never become SQL.
type Data map[string]string

// Add declares a parameter, and returns what a Lookup must give for it. That is the value itself if it is
// harmless anywhere, and otherwise a reference for Fill.
func (d Data) Add(name, value string) string {
	if plain.MatchString(value) {
		return value
	}
	d[name] = value
	return "${" + dataPrefix + name + "}"
}

func (t *Text) dataReferences(data Data) []edit {
	var edits []edit
	for _, e := range t.references(0) {
		name, marked := strings.CutPrefix(e.name, dataPrefix)
		if value, known := data[name]; marked && known {
			e.name, e.value = name, value
			edits = append(edits, e)
		}
	}
	return edits
}

// Fill comes after the last pass and puts in the values of data: escaped between quotes, and elsewhere
// only if they are numbers.
func (t *Text) Fill(data Data) error {
	var edits []edit
	var err error
	t.inSpans(t.dataReferences(data), func(e edit, span syntax.Span) {
		before := t.Value[span.Start:e.from]
		switch {
		case err != nil:
		case span.Kind == syntax.String && (len(before)-len(strings.TrimRight(before, `\`)))%2 == 1:
			err = t.fail(e, "The parameter %s %w, and cannot follow a backslash", e.name, ErrNotPlain)
		case span.Kind == syntax.String:
			// After a line break, "--" would drop the rest of the line, closing quote and all.
			if e.value = syntax.Escape(e.value); strings.HasSuffix(strings.TrimSuffix(before, "-"), "\n") {
				e.value = strings.ReplaceAll(e.value, "-", `\055`)
			}
		case span.Kind != syntax.Code || !signedNumber.MatchString(e.value):
			err = t.fail(e, "The parameter %s %w, so outside quotes its value must be a plain name or a number. "+
				"Write '${%[1]s}', or declare it with type: sql to splice it as written", e.name, ErrNotPlain)
		case strings.HasSuffix(before, "-"):
			e.value = " " + e.value // two minus signs would start a comment
		}
		edits = append(edits, e)
	})
	if err != nil || len(edits) == 0 {
		return err
	}
	return t.rewrite(edits)
}

// Reveal puts the values of data, as they are, in text that is never parsed, such as a setting or a path.
func (d Data) Reveal(text string) (string, error) {
	t := Plain(text)
	edits := t.dataReferences(d)
	if len(edits) == 0 {
		return text, nil
	}
	err := t.rewrite(edits)
	return t.Value, err
}
