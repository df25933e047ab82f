// Package opencsv splits and joins lines as Hive's OpenCSVSerde does, which is not quite RFC 4180:
// a backslash escapes, and a field never spans lines.
package opencsv

import (
	"errors"
	"strings"
	"unicode/utf8"

	"flowd/engine/column"
	"flowd/engine/types"
)

// Codec holds a table's three special characters. It is safe for concurrent use.
type Codec struct {
	separator, quote rune
	// By default a quote is escaped with another when writing, while a backslash escapes when reading.
	readEscape, writeEscape rune
	special                 [256]bool // the first bytes of the characters that matter when reading
}

// New reads the SerDe properties separatorChar, quoteChar and escapeChar.
func New(properties map[string]string) (*Codec, error) {
	character := func(key string, fallback rune) rune {
		for _, first := range properties[key] {
			return first
		}
		return fallback
	}
	c := &Codec{
		separator: character("separatorChar", ','), quote: character("quoteChar", '"'),
		writeEscape: character("escapeChar", '"'), readEscape: '\\',
	}
	if c.writeEscape != '"' {
		c.readEscape = c.writeEscape
	}
	same := func(a, b rune) bool { return a == b && a != 0 }
	if same(c.separator, c.quote) || same(c.separator, c.readEscape) || same(c.quote, c.readEscape) {
		return nil, errors.New("The separator, quote, and escape characters must be different")
	}
	for _, r := range []rune{c.separator, c.quote, c.readEscape} {
		c.special[string(r)[0]] = true
	}
	return c, nil
}

// Split appends a line's fields. An empty line has none, and a field whose quote is never closed is left out.
func (c *Codec) Split(fields []string, line string) []string {
	line = types.ValidText(line)
	for at := 0; line != "" && at <= len(line); {
		field, end, ok := c.plainField(line, at)
		if !ok {
			if field, end, ok = c.escapedField(line, at); !ok {
				break
			}
		}
		fields, at = append(fields, field), end+utf8.RuneLen(c.separator)
	}
	return fields
}

// plainField reads, without copying, a field that has nothing special but perhaps quotes around it.
func (c *Codec) plainField(line string, start int) (field string, end int, ok bool) {
	quoted := start < len(line) && rune(line[start]) == c.quote && c.quote < utf8.RuneSelf
	if quoted {
		start++
	}
	for end = start; end < len(line) && (!c.special[line[end]] || quoted && c.isSeparator(line[end])); {
		end++
	}
	field = line[start:end]
	if quoted {
		if end == len(line) || rune(line[end]) != c.quote {
			return "", 0, false
		}
		end++
	}
	return field, end, end == len(line) || c.isSeparator(line[end])
}

func (c *Codec) isSeparator(b byte) bool { return b < utf8.RuneSelf && rune(b) == c.separator }

func (c *Codec) escapedField(line string, at int) (field string, end int, closed bool) {
	var text []byte
	inQuotes, inField := false, false
	for at < len(line) {
		r, size := utf8.DecodeRuneInString(line[at:])
		next, nextSize := utf8.DecodeRuneInString(line[at+size:])
		canEscape := (inQuotes || inField) && nextSize > 0
		switch {
		case r == c.readEscape:
			if canEscape && (next == c.quote || next == c.readEscape) {
				text, size = utf8.AppendRune(text, next), size+nextSize
			}
		case r == c.quote && canEscape && next == c.quote:
			text, size, inField = utf8.AppendRune(text, next), size+nextSize, !inField
		case r == c.quote:
			if nextSize > 0 && next != c.separator && c.followsText(line[:at]) {
				if len(text) > 0 && strings.TrimSpace(string(text)) == "" {
					text = text[:0]
				} else {
					text = utf8.AppendRune(text, r)
				}
			}
			inQuotes, inField = !inQuotes, !inField
		case r == c.separator && !inQuotes:
			return string(text), at, true
		default:
			text, inField = utf8.AppendRune(text, r), true
		}
		at += size
	}
	return string(text), at, !inQuotes
}

// followsText reports whether a quote after these characters is in the middle of a field, where it is kept.
// OpenCSV never thinks so of a line's first three characters.
func (c *Codec) followsText(before string) bool {
	last, _ := utf8.DecodeLastRuneInString(before)
	return last != c.separator && (len(before) > 2*utf8.UTFMax || utf8.RuneCountInString(before) > 2)
}

// Append appends the line of a row of strings. Each is quoted; NULL is written as nothing.
func (c *Codec) Append(dst []byte, batch []*column.Vector, row int) []byte {
	for i, v := range batch {
		if i > 0 {
			dst = utf8.AppendRune(dst, c.separator)
		}
		if v.Nulls[row] {
			continue
		}
		dst = appendUnlessOff(dst, c.quote)
		for _, r := range v.Strings[row] {
			if r == c.quote || r == c.writeEscape {
				dst = appendUnlessOff(dst, c.writeEscape)
			}
			dst = utf8.AppendRune(dst, r)
		}
		dst = appendUnlessOff(dst, c.quote)
	}
	return dst
}

// appendUnlessOff leaves out a quote or escape character that was turned off by setting it to \0.
func appendUnlessOff(dst []byte, r rune) []byte {
	if r == 0 {
		return dst
	}
	return utf8.AppendRune(dst, r)
}
