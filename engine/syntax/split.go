package syntax

import (
	"iter"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"
)

// Piece is one statement of a script, without its semicolon and the comments around it.
type Piece struct {
	Text         string
	Line, Column int // where it starts, from 1; the column in characters
}

var commands = []string{"set", "reset", "add", "list", "delete", "source", "dfs", "compile", "exit", "quit"}

// Command returns the lower-case first word of a statement that the session reads instead of the parser,
// such as SET or "!", and the text after it. For SQL it returns nothing.
func Command(text string) (word, rest string) {
	if rest, ok := strings.CutPrefix(text, "!"); ok {
		return "!", rest
	}
	word, rest = firstWord(text)
	next, _ := firstWord(strings.TrimLeftFunc(rest, unicode.IsSpace))
	if !slices.Contains(commands, word) || word == "delete" && next == "from" {
		return "", ""
	}
	return word, rest
}

func firstWord(text string) (word, rest string) {
	end := wordEnd(text, 0)
	return strings.ToLower(text[:end]), text[end:]
}

// Split divides a script at the semicolons outside quotes and comments, and leaves out empty statements.
func Split(script string) iter.Seq[Piece] {
	return func(yield func(Piece) bool) {
		piece, counted := Piece{Line: 1, Column: 1}, 0
		for at := 0; ; {
			start := skipBlank(script, at)
			if start == len(script) {
				return
			}
			piece.Line, piece.Column = Advance(piece.Line, piece.Column, script[counted:start])
			counted = start
			piece.Text, at, _ = cut(script, start)
			if piece.Text != "" && !yield(piece) {
				return
			}
		}
	}
}

// Complete reports whether a script's last statement has been ended, so that a shell can run it.
func Complete(script string) bool {
	for at := skipBlank(script, 0); at < len(script); at = skipBlank(script, at) {
		var ended bool
		if _, at, ended = cut(script, at); !ended {
			return false
		}
	}
	return true
}

// Advance gives the line and column that follow a text which starts at the given ones.
func Advance(line, column int, text string) (int, int) {
	if last := strings.LastIndexByte(text, '\n'); last >= 0 {
		return line + strings.Count(text, "\n"), 1 + utf8.RuneCountInString(text[last+1:])
	}
	return line, column + utf8.RuneCountInString(text)
}

// skipBlank passes over white space and whole comments.
func skipBlank(text string, at int) int {
	for at < len(text) {
		if r, size := utf8.DecodeRuneInString(text[at:]); unicode.IsSpace(r) || r == '\uFEFF' {
			at += size
			continue
		}
		if kindAt(text, at) != Comment {
			break
		}
		span := spanAt(text, at)
		if span.Unclosed {
			break
		}
		at = span.End
	}
	return at
}

func cut(script string, start int) (text string, next int, ended bool) {
	if word, _ := Command(script[start:]); word != "" {
		return cutCommand(script, start)
	}
	end := start
	for at := start; at < len(script); at = skipBlank(script, end) {
		if script[at] == ';' {
			return script[start:end], at + 1, true
		}
		end = spanAt(script, at).End
	}
	return script[start:end], len(script), false
}

// cutCommand is cut for free text such as a SET's value, where an apostrophe, "--" and "/*" may be ordinary.
// The text comes back without its comments, and with ";" for "\;". Beeline ends a "!" command with its line.
func cutCommand(script string, start int) (text string, next int, ended bool) {
	var out strings.Builder
	for at := start; at < len(script); {
		end := at + 1
		switch c := script[at]; {
		case c == ';', c == '\n' && script[start] == '!':
			return strings.TrimSpace(out.String()), end, true
		case strings.HasPrefix(script[at:], `\;`):
			at, end = at+1, at+2
		case commandComment(script, at):
			end = lineEnd(script, at)
			if script[at-1] != '\n' && strings.HasSuffix(strings.TrimSpace(script[at:end]), ";") {
				return strings.TrimSpace(out.String()), end, true
			}
			at = end
		case (c == '\'' || c == '"') && script[at-1] != '\\':
			end = max(end, quoteEndOnLine(script, at))
		}
		out.WriteString(strings.ReplaceAll(script[at:end], `\;`, ";"))
		at = end
	}
	return strings.TrimSpace(out.String()), len(script), false
}

// commandComment takes "--" for a comment at the start of a line or between spaces, but not in "--verbose".
func commandComment(script string, at int) bool {
	if !strings.HasPrefix(script[at:], "--") || !unicode.IsSpace(rune(script[at-1])) {
		return false
	}
	return script[at-1] == '\n' || at+2 == len(script) || unicode.IsSpace(rune(script[at+2]))
}

func quoteEndOnLine(script string, start int) int {
	for i := start + 1; i < len(script) && script[i] != '\n'; i++ {
		if script[i] == script[start] && script[i-1] != '\\' {
			return i + 1
		}
	}
	return -1
}
