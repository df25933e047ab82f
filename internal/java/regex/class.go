package regex

import (
	"strconv"
	"strings"
	"unicode"
	"unicode/utf16"
)

// lastCased is past the last character that has another case.
const lastCased = 0x1F000

// literals is the class of a range of characters under the current flags.
func (t *translator) literals(low, high rune) set {
	switch {
	case t.flags&ignoreCase == 0:
		return set{{low, high}}
	case t.flags&(unicodeCase|unicodeClasses) == 0:
		return span{low, high}.folded(unicode.MaxASCII)
	}
	return span{low, high}.folded(lastCased)
}

// class reads what follows an opening bracket: unions, joined by &&. As in Java 8, on which Hive runs,
// a ^ covers neither nested classes nor what follows &&.
func (t *translator) class() set {
	defer t.nest()()
	negate := t.take("^")
	all := set{{0, unicode.MaxRune}}
	var included, excluded []set
	for first := true; t.err == nil; first = false {
		switch t.skipComments(); {
		case t.rest == "":
			t.fail("Unclosed character class")
		case !first && (t.rest[0] == ']' || strings.HasPrefix(t.rest, "&&")):
			if excluded != nil {
				included = append(included, union(excluded...).negated())
			}
			if included != nil {
				all = all.intersect(union(included...))
			}
			if included, excluded, negate = nil, nil, false; !t.take("&&") {
				t.take("]")
				return all
			}
		case t.take("["):
			included = append(included, t.class())
		case negate:
			excluded = append(excluded, t.classItem())
		default:
			included = append(included, t.classItem())
		}
	}
	return nil
}

func (t *translator) classItem() set {
	low, class := t.character()
	if class != nil {
		return class
	}
	high := low
	if len(t.rest) > 1 && t.rest[1] != ']' && t.rest[1] != '[' && t.take("-") {
		if high, class = t.character(); class != nil || high < low {
			t.fail("Illegal character range")
			return nil
		}
	}
	return t.literals(low, high)
}

// character reads a plain or escaped character, or an escape that stands for a class.
func (t *translator) character() (rune, set) {
	if !t.take(`\`) {
		return t.next(), nil
	}
	if t.rest == "" {
		t.fail("Backslash at the end")
	}
	letter := t.next()
	if at := strings.IndexRune("tnrfae", letter); at >= 0 {
		return rune("\t\n\r\f\a\x1b"[at]), nil
	}
	switch letter {
	case '0':
		digits := len(t.rest) - len(strings.TrimLeft(t.rest, "01234567"))
		if digits = min(digits, 3); digits == 3 && t.rest[0] > '3' {
			digits = 2
		}
		return t.code(digits, 8), nil
	case 'x':
		if t.take("{") {
			defer t.take("}")
			return t.code(strings.IndexByte(t.rest, '}'), 16), nil
		}
		return t.code(2, 16), nil
	case 'u':
		return t.codeUnits(), nil
	case 'c':
		return t.next() ^ 0x40, nil
	}
	if !isASCIILetter(letter) && (letter < '0' || letter > '9') {
		return letter, nil
	}
	return 0, t.escapedClass(letter)
}

func (t *translator) escapedClass(letter rune) set {
	class := shorthand(unicode.ToLower(letter), t.flags&unicodeClasses != 0)
	if letter == 'p' || letter == 'P' {
		name := string(t.next())
		if name == "{" {
			name = t.until("}", "Unclosed character family")
		}
		if class = property(name, t.flags&unicodeClasses != 0); len(class) == 0 {
			t.fail("Unknown character property name {" + name + "}")
		}
	}
	if len(class) == 0 {
		t.fail(`Illegal/unsupported escape sequence \` + string(letter))
		return set{}
	}
	if unicode.IsUpper(letter) {
		return append(set{}, class.negated()...)
	}
	return class
}

// codeUnits reads what follows \u, and joins a surrogate pair.
func (t *translator) codeUnits() rune {
	first := t.code(4, 16)
	if before := t.rest; utf16.IsSurrogate(first) && t.take(`\u`) {
		if pair := utf16.DecodeRune(first, t.code(4, 16)); pair != unicode.ReplacementChar {
			return pair
		}
		t.rest = before
	}
	return first
}

func (t *translator) code(digits, base int) rune {
	if digits > 0 && digits <= len(t.rest) {
		if code, err := strconv.ParseUint(t.rest[:digits], base, 32); err == nil && code <= unicode.MaxRune {
			t.rest = t.rest[digits:]
			return rune(code)
		}
	}
	t.fail("Illegal character code")
	return 0
}
