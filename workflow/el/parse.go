package el

import "strings"

// The limits of one expression.
const (
	maxDepth  = 200
	maxTokens = 20_000
)

// precedence gives the binding strength of each binary operator.
var precedence = map[string]int{
	"||": 1, "&&": 2, "==": 3, "!=": 3, "<": 4, ">": 4, "<=": 4, ">=": 4, "+=": 5, "+": 6, "-": 6, "*": 7, "/": 7, "%": 7,
}

type parser struct {
	text     string
	syntax   Syntax
	template *Template

	at     int   // the offset after token
	token  token // the next one to use
	start  int   // the offset of the current expression
	depth  int
	tokens int
}

// Parse reads a text. Its errors match ErrSyntax.
func Parse(text string, syntax Syntax) (*Template, error) {
	p := &parser{text: text, syntax: syntax, template: &Template{}}
	for p.at < len(text) {
		part, err := p.part()
		if err != nil {
			return nil, err
		}
		p.template.parts = append(p.template.parts, part)
	}
	return p.template, nil
}

func (p *parser) opensAt(i int) bool {
	return i+1 < len(p.text) && p.text[i+1] == '{' && (p.text[i] == '$' || p.text[i] == '#' && p.syntax == DollarOrHash)
}

// part = text | "${" expression "}"
func (p *parser) part() (node, error) {
	if !p.opensAt(p.at) {
		var text strings.Builder
		for ; p.at < len(p.text) && !p.opensAt(p.at); p.at++ {
			if p.text[p.at] == '\\' && p.opensAt(p.at+1) {
				p.at++
			}
			text.WriteByte(p.text[p.at])
		}
		return literal{String(text.String())}, nil
	}
	p.start, p.tokens = p.at, 0
	p.at += len("${")
	expression, err := p.after(p.expression)
	if err == nil && !p.is("}") {
		err = p.unexpected()
	}
	return expression, err
}

func (p *parser) is(symbol string) bool { return p.token.kind == symbolToken && p.token.text == symbol }

func (p *parser) unexpected() error {
	return p.errorf("unexpected %s", p.text[p.token.start:p.at])
}

// after steps over the current token and applies a rule.
func (p *parser) after(rule func() (node, error)) (node, error) {
	if p.depth++; p.depth > maxDepth {
		return nil, p.errorf("it nests more than %d deep", maxDepth)
	}
	defer func() { p.depth-- }()
	if err := p.next(); err != nil {
		return nil, err
	}
	return rule()
}

// enclosed reads an expression between the current token and a closing one.
func (p *parser) enclosed(closing string) (node, error) {
	inner, err := p.after(p.expression)
	if err != nil {
		return nil, err
	}
	return inner, p.expect(closing)
}

func (p *parser) expect(symbol string) error {
	if !p.is(symbol) {
		return p.errorf("expected %s, found %s", symbol, p.text[p.token.start:p.at])
	}
	return p.next()
}

// expression = binary [ "?" expression ":" expression ]
func (p *parser) expression() (node, error) {
	condition, err := p.binary(1)
	if err != nil || !p.is("?") {
		return condition, err
	}
	then, err := p.after(p.expression)
	if err != nil {
		return nil, err
	}
	if !p.is(":") {
		return nil, p.expect(":")
	}
	otherwise, err := p.after(p.expression)
	return &choice{condition, then, otherwise}, err
}

// binary = unary { operator unary }, for operators that bind at least as strongly as weakest
func (p *parser) binary(weakest int) (node, error) {
	left, err := p.unary()
	for err == nil && p.token.kind == symbolToken && precedence[p.token.text] >= weakest {
		operator := p.token.text
		var right node
		right, err = p.after(func() (node, error) { return p.binary(precedence[operator] + 1) })
		left = &binary{operator, left, right}
	}
	return left, err
}

// unary = ( "-" | "!" | "empty" ) unary | primary { "." name | "[" expression "]" }
func (p *parser) unary() (node, error) {
	if p.is("-") || p.is("!") || p.is("empty") {
		operator := p.token.text
		operand, err := p.after(p.unary)
		return &unary{operator, operand}, err
	}
	base, err := p.primary()
	var reference *Reference
	if v, ok := base.(variable); ok {
		reference = v.Reference
	}
	for err == nil && (p.is(".") || p.is("[")) {
		var key node
		if p.is(".") {
			key, err = p.after(p.field)
		} else {
			key, err = p.enclosed("]")
		}
		if constant, ok := key.(literal); ok && reference != nil {
			reference.Path = append(reference.Path, ToString(constant.value))
		} else {
			reference = nil
		}
		base = &index{base, key}
	}
	return base, err
}

func (p *parser) field() (node, error) {
	if p.token.kind != nameToken {
		return nil, p.unexpected()
	}
	name := p.token.text
	if err := p.next(); err != nil {
		return nil, err
	}
	if p.is("(") {
		return nil, p.errorf("calls of Java methods such as .%s() are not supported", name)
	}
	return literal{String(name)}, nil
}

// primary = literal | "(" expression ")" | name | [ name ":" ] name "(" arguments ")"
func (p *parser) primary() (node, error) {
	first := p.token
	switch {
	case first.kind == literalToken:
		return literal{first.value}, p.next()
	case p.is("("):
		return p.enclosed(")")
	case first.kind != nameToken:
		return nil, p.unexpected()
	}
	if err := p.next(); err != nil {
		return nil, err
	}
	if p.is("(") {
		return p.call(first.text)
	}
	// Only a parenthesis after a:b tells a function from the colon of a choice.
	if ahead := *p; p.is(":") && ahead.next() == nil && ahead.token.kind == nameToken {
		if name := ahead.token.text; ahead.next() == nil && ahead.is("(") {
			*p = ahead
			return p.call(first.text + ":" + name)
		}
	}
	reference := &Reference{Path: []string{first.text}}
	p.template.references = append(p.template.references, reference)
	return variable{reference}, nil
}

// arguments = [ expression { "," expression } ]
func (p *parser) call(name string) (node, error) {
	c := &call{name: name}
	p.template.calls = append(p.template.calls, c)
	if ahead := *p; ahead.next() == nil && ahead.is(")") {
		*p = ahead
		return c, p.next()
	}
	for len(c.args) == 0 || p.is(",") {
		arg, err := p.after(p.expression)
		if err != nil {
			return nil, err
		}
		c.args = append(c.args, arg)
	}
	return c, p.expect(")")
}
