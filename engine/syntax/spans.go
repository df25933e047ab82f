package syntax

import (
	"iter"
	"strings"
)

// SpanKind says how the lexer reads a stretch of text.
type SpanKind uint8

// The kinds of span.
const (
	Code SpanKind = iota
	String
	QuotedName
	Comment
)

// Span is text[Start:End], quotes and comment marks included.
type Span struct {
	Kind       SpanKind
	Start, End int
	Unclosed   bool // the text ended first
}

// Spans divides all of a text into code, strings, quoted names and comments, exactly as the lexer does.
func Spans(text string) iter.Seq[Span] {
	return func(yield func(Span) bool) {
		for at := 0; at < len(text); {
			span := spanAt(text, at)
			for span.Kind == Code && span.End < len(text) && kindAt(text, span.End) == Code {
				span.End++
			}
			if !yield(span) {
				return
			}
			at = span.End
		}
	}
}

func kindAt(text string, at int) SpanKind {
	switch c := text[at]; {
	case c == '\'' || c == '"':
		return String
	case c == '`':
		return QuotedName
	case c == '-' && strings.HasPrefix(text[at:], "--"), c == '/' && strings.HasPrefix(text[at:], "/*"):
		return Comment
	}
	return Code
}

// spanAt reads the string, quoted name or comment that starts at an offset, or else one byte of code.
func spanAt(text string, at int) Span {
	span := Span{Kind: kindAt(text, at), Start: at, End: at + 1}
	switch {
	case span.Kind == Code:
		return span
	case span.Kind == String:
		span.End = stringEnd(text, at)
	case span.Kind == QuotedName:
		span.End = quotedNameEnd(text, at)
	case text[at] == '-':
		span.End = lineEnd(text, at)
	default:
		if span.End = strings.Index(text[at+2:], "*/"); span.End >= 0 {
			span.End += at + 4
		}
	}
	if span.End < 0 {
		span.End, span.Unclosed = len(text), true
	}
	return span
}

// commentLine starts a line that Hive drops before it parses, even from the middle of a string.
const commentLine = "\n--"

func stringEnd(text string, start int) int {
	for i := start + 1; i < len(text); i++ {
		switch {
		case text[i] == text[start]:
			return i + 1
		case text[i] == '\\':
			i++
		case text[i] == '\n' && strings.HasPrefix(text[i:], commentLine):
			i = lineEnd(text, i+1) - 1
		}
	}
	return -1
}

func quotedNameEnd(text string, start int) int {
	for i := start + 1; i < len(text); i++ {
		if strings.HasPrefix(text[i:], "``") {
			i++
		} else if text[i] == '`' {
			return i + 1
		}
	}
	return -1
}

// lineEnd is the offset of the next line feed, or of the end.
func lineEnd(text string, from int) int {
	if n := strings.IndexByte(text[from:], '\n'); n >= 0 {
		return from + n
	}
	return len(text)
}
