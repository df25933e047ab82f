package regex

import (
	"fmt"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"
)

// Limits on a pattern: its nesting, and the bytes of its translation.
const (
	maxDepth = 500
	maxSize  = 1 << 22
)

type flags uint8

// The flags, in the order of flagLetters.
const (
	ignoreCase flags = 1 << iota
	unixLines
	multiline
	dotAll
	unicodeCase
	comments
	unicodeClasses
)

const flagLetters = "idmsuxU"

// fragment is a part of a pattern, spelled for RE2 and for the backtracking engine.
type fragment struct {
	re2, full string
	empty     bool   // it may match no characters
	literal   string // the text that it matches, if there is only one and no group
	class     set    // set if it is one class
	run       *run
}

type translation struct {
	fragment
	groups     int
	names      map[string]int
	backtracks bool // RE2 cannot express it
	plainOnly  bool // RE2 gives Java's answer only on ASCII text without line ends
}

// translator is a recursive descent parser. After the first fault it sees the end of the pattern.
type translator struct {
	translation
	source, rest string
	flags        flags
	depth, size  int
	err          error
}

func translate(source string) (translation, error) {
	t := &translator{source: source, rest: unquote(source), translation: translation{names: map[string]int{}}}
	whole := t.alternatives()
	if t.rest != "" {
		t.fail("Unmatched closing ')'")
	}
	if t.fragment = whole; whole.class != nil {
		t.run = newRun(whole.class, false)
	}
	return t.translation, t.err
}

// unquote replaces each \Q...\E with escapes.
func unquote(source string) string {
	var text strings.Builder
	for {
		at := strings.IndexByte(source, '\\')
		if at < 0 || at == len(source)-1 {
			return text.String() + source
		}
		if source[at+1] != 'Q' {
			text.WriteString(source[:at+2])
			source = source[at+2:]
			continue
		}
		text.WriteString(source[:at])
		var quoted string
		quoted, source, _ = strings.Cut(source[at+2:], `\E`)
		for _, r := range quoted {
			fmt.Fprintf(&text, `\x{%X}`, r)
		}
	}
}

func (t *translator) fail(reason string) {
	if t.err == nil {
		t.err = fmt.Errorf("%w %q: %s", ErrSyntax, t.source, reason)
	}
	t.rest = ""
}

func (t *translator) nest() (leave func()) {
	if t.depth++; t.depth > maxDepth {
		t.fail(fmt.Sprintf("it is nested more than %d deep", maxDepth))
	}
	return func() { t.depth-- }
}

func (t *translator) take(prefix string) (taken bool) {
	t.rest, taken = strings.CutPrefix(t.rest, prefix)
	return taken
}

func (t *translator) next() rune {
	r, size := utf8.DecodeRuneInString(t.rest)
	t.rest = t.rest[size:]
	return r
}

func (t *translator) until(end, missing string) string {
	text, rest, found := strings.Cut(t.rest, end)
	if t.rest = rest; !found {
		t.fail(missing)
	}
	return text
}

func (t *translator) skipComments() {
	for t.flags&comments != 0 {
		if t.rest = strings.TrimLeft(t.rest, " \t\n\v\f\r"); !t.take("#") {
			return
		}
		_, t.rest, _ = strings.Cut(t.rest, "\n")
	}
}

func (t *translator) alternatives() fragment {
	first := t.sequence()
	if !strings.HasPrefix(t.rest, "|") {
		return first
	}
	re2, full, empty := []string{first.re2}, []string{first.full}, first.empty
	for t.take("|") {
		next := t.sequence()
		re2, full, empty = append(re2, next.re2), append(full, next.full), empty || next.empty
	}
	return fragment{re2: strings.Join(re2, "|"), full: strings.Join(full, "|"), empty: empty}
}

func (t *translator) sequence() fragment {
	var re2, full, literal strings.Builder
	var last fragment
	count, empty, plain := 0, true, true
	for t.skipComments(); t.rest != "" && t.rest[0] != '|' && t.rest[0] != ')'; t.skipComments() {
		last = t.quantified(t.atom())
		re2.WriteString(last.re2)
		full.WriteString(last.full)
		literal.WriteString(last.literal)
		count, empty, plain = count+1, empty && last.empty, plain && last.literal != ""
	}
	if count == 1 {
		return last
	}
	if !plain {
		literal.Reset()
	}
	return fragment{re2: re2.String(), full: full.String(), empty: empty, literal: literal.String()}
}

func (t *translator) quantified(atom fragment) fragment {
	quantifier, optional := t.quantifier()
	if quantifier == "" {
		return atom
	}
	result := fragment{empty: atom.empty || optional}
	if atom.class == nil {
		atom.re2, atom.full = "(?:"+atom.re2+")", "(?:"+atom.full+")"
	}
	// The engines disagree on what a group holds after a round that matched nothing.
	t.backtracks = t.backtracks || atom.empty && quantifier != "?"
	switch t.skipComments(); {
	case t.take("?"):
		quantifier += "?"
	case t.take("+"):
		t.backtracks, atom.full, quantifier = true, "(?>"+atom.full, quantifier+")"
	case quantifier == "+" && atom.class != nil:
		result.run = newRun(atom.class, true)
	}
	result.re2, result.full = atom.re2+quantifier, atom.full+quantifier
	return result
}

func (t *translator) quantifier() (text string, optional bool) {
	if t.skipComments(); t.rest != "" && strings.IndexByte("?*+", t.rest[0]) >= 0 {
		text = string(t.next())
		return text, text != "+"
	}
	if !t.take("{") {
		return "", false
	}
	leastText, mostText, ranged := strings.Cut(t.until("}", "Illegal repetition"), ",")
	least, err := strconv.ParseUint(leastText, 10, 31)
	if text = strconv.FormatUint(least, 10); ranged {
		text += ","
	}
	most := least
	if err == nil && mostText != "" {
		most, err = strconv.ParseUint(mostText, 10, 31)
		text += strconv.FormatUint(most, 10)
	}
	if err != nil || most < least {
		t.fail(`Illegal repetition; write \{ for a brace`)
	}
	return "{" + text + "}", least == 0
}

func (t *translator) atom() fragment {
	switch c := t.rest[0]; {
	case t.take("("):
		return t.group()
	case t.take("["):
		return t.ofClass(t.class())
	case t.take("."):
		if t.flags&dotAll != 0 {
			return t.ofClass(set{{0, unicode.MaxRune}})
		}
		return t.ofClass(t.lineEnds().negated())
	case c == '{': // Java repeats nothing here
		return fragment{empty: true}
	case c == '?' || c == '*' || c == '+':
		t.fail("Dangling meta character '" + string(c) + "'")
		return fragment{}
	}
	if assertion, ok := t.assertion(); ok {
		return assertion
	}
	r, class := t.character()
	if class == nil {
		class = t.literals(r, r)
	}
	return t.ofClass(class)
}

func (t *translator) ofClass(class set) fragment {
	text := class.String()
	if t.size += len(text); t.size > maxSize {
		t.fail("it is too large")
	}
	result := fragment{re2: text, full: text, class: class}
	if len(class) == 1 && class[0].low == class[0].high && utf8.ValidRune(class[0].low) {
		result.literal = string(class[0].low)
	}
	return result
}

func (t *translator) lineEnds() set {
	if t.flags&unixLines != 0 {
		return ranges("\n\n")
	}
	return ranges("\n\n\r\r\u0085\u0085\u2028\u2029")
}

// assertion reads an anchor, a boundary, a back reference or \R.
func (t *translator) assertion() (fragment, bool) {
	const word = `[\p{L}\p{Nd}\p{Mn}_]`
	const boundary = `(?:(?<=` + word + `)(?!` + word + `)|(?<!` + word + `)(?=` + word + `))`
	lineEnd, notInCRLF, crlf := t.lineEnds().String(), `(?!(?<=\r)\n)`, `\r\n|`
	if t.flags&unixLines != 0 {
		notInCRLF, crlf = "", ""
	}
	var re2, full string
	switch lines := t.flags&multiline != 0; {
	case t.take(`\A`), !lines && t.take("^"):
		re2, full = `\A`, `\A`
	case t.take(`\z`):
		re2, full = `\z`, `\z`
	case t.take(`\Z`), !lines && t.take("$"):
		t.plainOnly, re2, full = true, `\z`, notInCRLF+`(?=(?:`+crlf+lineEnd+`)?\z)`
	case t.take("$"):
		t.plainOnly, re2, full = true, `\z`, notInCRLF+`(?=`+lineEnd+`|\z)`
	case t.take("^"):
		full = `(?:\A|(?<=` + lineEnd + `))` + notInCRLF + `(?!\z)`
	case t.take(`\b`):
		t.plainOnly, re2, full = true, `\b`, boundary
	case t.take(`\B`):
		t.plainOnly, re2, full = true, `\B`, `(?!`+boundary+`)`
	case t.take(`\G`):
		full = `\G`
	case t.take(`\R`):
		full = `(?>\r\n|` + shorthand('v', false).String() + `)`
	case t.take(`\k<`):
		name := t.until(">", "named capturing group is missing trailing '>'")
		if t.names[name] == 0 {
			t.fail("named capturing group <" + name + "> does not exist")
		}
		full = t.reference(t.names[name])
	case len(t.rest) > 1 && t.rest[0] == '\\' && t.rest[1] >= '1' && t.rest[1] <= '9':
		var group int
		group, t.rest = cutGroupNumber(t.rest[1:], t.groups)
		full = t.reference(group)
	default:
		return fragment{}, false
	}
	t.backtracks = t.backtracks || re2 == ""
	return fragment{re2: re2, full: full, empty: true}, true
}

func (t *translator) reference(group int) string {
	switch {
	case group > t.groups:
		return "(?!)"
	case t.flags&ignoreCase != 0:
		return fmt.Sprintf(`(?i:\%d)`, group)
	}
	return fmt.Sprintf(`(?:\%d)`, group)
}

// group reads what follows an opening parenthesis.
func (t *translator) group() fragment {
	defer t.nest()()
	outer, opening, looks := t.flags, "(", false
	switch before := t.rest; {
	case t.take("?="), t.take("?!"), t.take("?<="), t.take("?<!"), t.take("?>"):
		opening += strings.TrimSuffix(before, t.rest)
		t.backtracks, looks = true, opening != "(?>"
	case t.take("?<"):
		name := t.until(">", "named capturing group is missing trailing '>'")
		if name == "" || !isASCIILetter(rune(name[0])) || t.names[name] != 0 {
			t.fail("group name <" + name + "> is invalid or already defined")
		}
		t.groups++
		t.names[name] = t.groups
	case t.take("?"):
		if t.readFlags(); t.take(")") {
			return fragment{empty: true}
		}
		if opening = "(?:"; !t.take(":") {
			t.fail("Unknown inline modifier")
		}
	default:
		t.groups++
	}
	inner := t.alternatives()
	if t.flags = outer; !t.take(")") {
		t.fail("Unclosed group")
	}
	return fragment{re2: opening + inner.re2 + ")", full: opening + inner.full + ")", empty: inner.empty || looks}
}

func (t *translator) readFlags() {
	for on := true; t.rest != ""; t.rest = t.rest[1:] {
		switch at := strings.IndexByte(flagLetters, t.rest[0]); {
		case at >= 0 && on:
			t.flags |= 1 << at
		case at >= 0:
			t.flags &^= 1 << at
		case t.rest[0] == '-' && on:
			on = false
		default:
			return
		}
	}
}
