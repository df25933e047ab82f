package regex

import (
	"fmt"
	"strings"
)

// maxReplaced bounds a result, which can otherwise grow with the square of the text. In bytes.
const maxReplaced = 1 << 28

// ReplaceAll is Matcher.replaceAll. In the replacement, $1 and ${name} stand for groups,
// and a backslash takes the next character as it is.
func (p *Pattern) ReplaceAll(text, replacement string) (string, error) {
	result, err := p.AppendReplaced(nil, text, replacement)
	return string(result), err
}

// AppendReplaced appends what ReplaceAll returns. As in Java, a faulty replacement shows only on a match.
func (p *Pattern) AppendReplaced(dst []byte, text, replacement string) ([]byte, error) {
	var failure error
	from, limit := 0, len(dst)+maxReplaced
	err := p.scan(text, -1, func(match Match) {
		if failure == nil {
			dst, failure = p.expand(append(dst, text[from:match[0]]...), limit, text, replacement, match)
			from = match[1]
		}
	})
	if err == nil {
		err = failure
	}
	return append(dst, text[from:]...), err
}

// RE2Replacement spells a replacement for RE2's GlobalReplace, if that gives what ReplaceAll gives.
func (p *Pattern) RE2Replacement(replacement string) (string, bool) {
	const mostGroups, mostBytes = 9, 64 // the second keeps a result in proportion to its text
	if _, ok := p.RE2(); !ok || p.empty || p.groups > mostGroups || len(replacement) > mostBytes || strings.Contains(replacement, `\\`) {
		return "", false
	}
	// Expanding against a match whose groups are their own names translates the references.
	var match Match
	for group := range p.groups + 1 {
		match = append(match, 2*group, 2*group+2)
	}
	spelled, err := p.expand(nil, maxReplaced, `\0\1\2\3\4\5\6\7\8\9`, replacement, match)
	return string(spelled), err == nil
}

func (p *Pattern) expand(dst []byte, limit int, text, replacement string, match Match) ([]byte, error) {
	for rest := replacement; rest != ""; {
		switch {
		case len(dst) > limit:
			return dst, fmt.Errorf("%w: the limit is %d bytes", ErrTooLong, maxReplaced)
		case rest == `\`:
			return dst, fmt.Errorf("%w %q: character to be escaped is missing", ErrReplacement, replacement)
		case rest[0] == '\\':
			dst, rest = append(dst, rest[1]), rest[2:]
		case rest[0] != '$':
			dst, rest = append(dst, rest[0]), rest[1:]
		default:
			var group int
			if group, rest = p.cutReference(rest[1:]); group < 0 {
				return dst, fmt.Errorf(`%w %q: Illegal group reference; write \$ for a dollar sign`, ErrReplacement, replacement)
			} else if group > p.groups {
				return dst, fmt.Errorf("%w %q: No group %d in %q", ErrReplacement, replacement, group, p.source)
			}
			part, _ := match.Group(text, group)
			dst = append(dst, part...)
		}
	}
	return dst, nil
}

// cutReference reads what follows a dollar sign, and returns -1 if that is no group.
func (p *Pattern) cutReference(text string) (group int, rest string) {
	if inner, ok := strings.CutPrefix(text, "{"); ok {
		name, rest, closed := strings.Cut(inner, "}")
		if group, known := p.names[name]; closed && known {
			return group, rest
		}
	}
	return cutGroupNumber(text, p.groups)
}

// cutGroupNumber reads one digit, and more for as long as they name one of the groups.
func cutGroupNumber(text string, groups int) (group int, rest string) {
	if text == "" || text[0]-'0' > 9 {
		return -1, text
	}
	group, rest = int(text[0]-'0'), text[1:]
	for rest != "" && rest[0]-'0' <= 9 && group*10+int(rest[0]-'0') <= groups {
		group, rest = group*10+int(rest[0]-'0'), rest[1:]
	}
	return group, rest
}
