package workflow

import (
	"fmt"
	"strings"
)

// Text is a piece of a definition that may hold ${...} expressions, which are evaluated when its step
// starts. In the action that Scope.Action returns, every Text is plain and Value is final.
type Text struct {
	Value string `json:"value"`
	// Template says that Value has yet to be evaluated.
	Template bool `json:"template,omitempty"`
	// Line is where the text begins in the definition.
	Line int `json:"line,omitempty"`
}

// Plain makes a text that is never evaluated.
func Plain(value string) Text { return Text{Value: value} }

// Template makes a text whose expressions, if it has any, are evaluated.
func Template(source string, line int) Text {
	return Text{Value: source, Template: strings.Contains(source, "${") || strings.Contains(source, "#{"), Line: line}
}

func (t Text) String() string { return t.Value }

// IsZero reports whether the definition left the text out.
func (t Text) IsZero() bool { return t == Text{} }

// Texts is a list of texts.
type Texts []Text

// Strings gives the value of each text.
func (ts Texts) Strings() []string {
	values := make([]string, len(ts))
	for i, t := range ts {
		values[i] = t.Value
	}
	return values
}

// Property is a named text.
type Property struct {
	Name  Text `json:"name"`
	Value Text `json:"value"`
}

// Properties is a list of properties, weakest first: a later one replaces an earlier one of its name.
type Properties []Property

// Get gives the strongest value of a name.
func (ps Properties) Get(name string) (string, bool) {
	for i := len(ps) - 1; i >= 0; i-- {
		if ps[i].Name.Value == name {
			return ps[i].Value.Value, true
		}
	}
	return "", false
}

// Map gives the strongest value of each name.
func (ps Properties) Map() map[string]string {
	values := make(map[string]string, len(ps))
	for _, p := range ps {
		values[p.Name.Value] = p.Value.Value
	}
	return values
}

// Assignments are texts of the form NAME=VALUE. An expression may supply the equals sign, so they
// can only be split once evaluated.
type Assignments []Text

// Split cuts each assignment at its first equals sign.
func (as Assignments) Split() (Properties, error) {
	properties := make(Properties, len(as))
	for i, a := range as {
		name, value, found := strings.Cut(a.Value, "=")
		if !found || name == "" {
			return nil, fmt.Errorf("line %d: %q must have the form NAME=VALUE", a.Line, a.Value)
		}
		properties[i] = Property{Name: Text{Value: name, Line: a.Line}, Value: Text{Value: value, Line: a.Line}}
	}
	return properties, nil
}
