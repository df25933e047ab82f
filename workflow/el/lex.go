package el

import (
	"fmt"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"
)

type tokenKind int

const (
	symbolToken tokenKind = iota
	nameToken
	literalToken
)

type token struct {
	kind tokenKind
	// text is a name, or a symbol in its punctuation form, so that "and" reads as "&&".
	text  string
	value Value
	start int
}

var (
	wordSymbols = map[string]string{
		"and": "&&", "or": "||", "not": "!", "eq": "==", "ne": "!=", "lt": "<", "gt": ">", "le": "<=", "ge": ">=",
		"div": "/", "mod": "%", "empty": "empty", "instanceof": "instanceof",
	}
	wordLiterals = map[string]Value{"true": Bool(true), "false": Bool(false), "null": nil}
	symbols      = []string{
		"&&", "||", "==", "!=", "<=", ">=", "+=",
		"<", ">", "+", "-", "*", "/", "%", "!", "?", ":", ".", ",", "(", ")", "[", "]", "}",
	}
)

// IsName reports whether an expression can use a text as the name of a variable or a field.
func IsName(text string) bool {
	_, symbol := wordSymbols[text]
	_, literal := wordLiterals[text]
	return text != "" && nameLength(text) == len(text) && !symbol && !literal
}

func nameLength(text string) int {
	for i, r := range text {
		if r != '_' && !unicode.IsLetter(r) && (i == 0 || !unicode.IsDigit(r)) {
			return i
		}
	}
	return len(text)
}

// next reads the token at p.at into p.token.
func (p *parser) next() error {
	if p.tokens++; p.tokens > maxTokens {
		return p.errorf("it has more than %d parts", maxTokens)
	}
	rest := strings.TrimLeft(p.text[p.at:], " \t\r\n")
	p.at = len(p.text) - len(rest)
	p.token = token{start: p.at}
	switch {
	case rest == "":
		return p.errorf("the closing } is missing")
	case rest[0] == '\'' || rest[0] == '"':
		return p.quoted(rest)
	case digits(rest) > 0 || rest[0] == '.' && digits(rest[1:]) > 0:
		return p.number(rest)
	case nameLength(rest) > 0:
		p.word(rest[:nameLength(rest)])
		return nil
	}
	for _, symbol := range symbols {
		if strings.HasPrefix(rest, symbol) {
			p.token.text = symbol
			p.at += len(symbol)
			return nil
		}
	}
	r, _ := utf8.DecodeRuneInString(rest)
	return p.errorf("unexpected %q", r)
}

func (p *parser) word(word string) {
	p.at += len(word)
	if symbol, ok := wordSymbols[word]; ok {
		p.token.text = symbol
	} else if value, ok := wordLiterals[word]; ok {
		p.token.kind, p.token.value = literalToken, value
	} else {
		p.token.kind, p.token.text = nameToken, word
	}
}

func (p *parser) quoted(rest string) error {
	var value strings.Builder
	for i := 1; i < len(rest); i++ {
		switch rest[i] {
		case rest[0]:
			p.at += i + 1
			p.token.kind, p.token.value = literalToken, String(value.String())
			return nil
		case '\\':
			if i++; i == len(rest) || !strings.ContainsRune(`\'"`, rune(rest[i])) {
				return p.errorf(`in a string only \\, \' and \" are escapes; write a backslash twice`)
			}
		}
		value.WriteByte(rest[i])
	}
	return p.errorf("a string is not closed")
}

func digits(text string) int {
	return len(text) - len(strings.TrimLeft(text, "0123456789"))
}

func (p *parser) number(rest string) error {
	whole := digits(rest)
	end := whole
	if strings.HasPrefix(rest[end:], ".") {
		end += 1 + digits(rest[end+1:])
	}
	if end < len(rest) && (rest[end] == 'e' || rest[end] == 'E') {
		exponent := end + 1
		if exponent < len(rest) && (rest[exponent] == '+' || rest[exponent] == '-') {
			exponent++
		}
		if n := digits(rest[exponent:]); n > 0 {
			end = exponent + n
		}
	}
	p.at += end
	p.token.kind = literalToken
	if end > whole {
		value, err := toFloat(String(rest[:end]))
		p.token.value = Float(value)
		return err
	}
	value, err := strconv.ParseInt(rest[:end], 10, 64)
	if err != nil {
		return p.errorf("%s is too large for an integer", rest[:end])
	}
	p.token.value = Int(value)
	return nil
}

// errorf quotes the start of the expression that is being read.
func (p *parser) errorf(format string, args ...any) error {
	const shown = 80
	source := p.text[p.start:]
	if end := strings.IndexAny(p.text[p.token.start:], "}\n"); end >= 0 {
		source = strings.TrimSpace(p.text[p.start : p.token.start+end+1])
	}
	if len(source) > shown {
		source = strings.ToValidUTF8(source[:shown], "") + "..."
	}
	return fmt.Errorf("%w %s: %s", ErrSyntax, source, fmt.Sprintf(format, args...))
}
