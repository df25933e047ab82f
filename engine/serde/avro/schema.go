// Package avro reads and writes Avro container files as Hive's AvroSerDe does.
package avro

import (
	"encoding/json"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
)

type kind uint8

const (
	nullKind kind = iota
	booleanKind
	intKind
	longKind
	floatKind
	doubleKind
	bytesKind
	stringKind
	recordKind
	enumKind
	fixedKind
	arrayKind
	mapKind
	unionKind
)

var kindNames = []string{
	"null", "boolean", "int", "long", "float", "double", "bytes", "string", "record", "enum", "fixed", "array", "map", "union",
}

func (k kind) String() string { return kindNames[k] }

// schema is a type. Named types are shared wherever they are used, so a record may contain itself.
type schema struct {
	kind    kind
	name    string
	fields  []field
	parts   []*schema // a union's branches, or the one type of an array's items or a map's values
	symbols []string
	size    int

	logical                     string
	precision, scale, maxLength int
}

type field struct {
	name    string
	aliases []string
	schema  *schema
	// fallback is the default, as JSON. It is checked only when it is needed: files with faulty ones are common.
	fallback json.RawMessage
}

// declaration is a schema written as a JSON object.
type declaration struct {
	Type        json.RawMessage    `json:"type"`
	Name        string             `json:"name,omitempty"`
	Namespace   *string            `json:"namespace,omitempty"`
	Fields      []fieldDeclaration `json:"fields,omitempty"`
	Items       json.RawMessage    `json:"items,omitempty"`
	Values      json.RawMessage    `json:"values,omitempty"`
	Symbols     []string           `json:"symbols,omitempty"`
	Size        count              `json:"size,omitempty"`
	LogicalType string             `json:"logicalType,omitempty"`
	Precision   count              `json:"precision,omitempty"`
	Scale       *count             `json:"scale,omitempty"`
	MaxLength   count              `json:"maxLength,omitempty"`
}

type fieldDeclaration struct {
	Name    string          `json:"name"`
	Type    json.RawMessage `json:"type"`
	Aliases []string        `json:"aliases,omitempty"`
	Default json.RawMessage `json:"default,omitempty"`
}

// count is a number that some writers put in quotes.
type count int

func (c *count) UnmarshalJSON(text []byte) error {
	n, err := strconv.ParseUint(strings.Trim(string(text), `"`), 10, 31)
	if err != nil && string(text) != "null" {
		return fmt.Errorf("%s is not a size", text)
	}
	*c = count(n)
	return nil
}

const maxDepth = 200

// stringsAndComments finds the comments that Java's parser allows, and the strings that may look like one.
var stringsAndComments = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`"(?:[^"\\]|\\.)*"|//.*|/\*(?s:.*?)\*/`)
})

// plainJSON blanks out comments, so that positions stay.
func plainJSON(text string) string {
	if json.Valid([]byte(text)) {
		return text
	}
	return stringsAndComments().ReplaceAllStringFunc(text, func(match string) string {
		if match[0] == '"' {
			return match
		}
		return strings.Repeat("\n", strings.Count(match, "\n")) + " "
	})
}

func parseSchema(text string) (*schema, error) {
	var whole json.RawMessage
	if err := json.Unmarshal([]byte(text), &whole); err != nil {
		if syntax, ok := errors.AsType[*json.SyntaxError](err); ok {
			err = fmt.Errorf("line %d: %w", 1+strings.Count(text[:syntax.Offset], "\n"), err)
		}
		return nil, err
	}
	return (&schemaParser{named: map[string]*schema{}}).parse(whole, "", 0)
}

type schemaParser struct{ named map[string]*schema }

func (p *schemaParser) parse(text json.RawMessage, namespace string, depth int) (*schema, error) {
	switch {
	case depth > maxDepth:
		return nil, fmt.Errorf("types are nested more than %d deep", maxDepth)
	case len(text) == 0:
		return nil, errors.New("a type is missing")
	case text[0] == '{':
		var d declaration
		if err := json.Unmarshal(text, &d); err != nil {
			return nil, err
		}
		return p.declare(d, namespace, depth+1)
	case text[0] == '[':
		var branches []json.RawMessage
		if err := json.Unmarshal(text, &branches); err != nil {
			return nil, err
		}
		return p.withParts(&schema{kind: unionKind}, namespace, depth+1, branches...)
	}
	var name string
	_ = json.Unmarshal(text, &name) // what is not a string is no known name either
	if k := slices.Index(kindNames[:recordKind], name); k >= 0 {
		return &schema{kind: kind(k)}, nil
	}
	for _, full := range []string{namespace + "." + name, name, "." + name} {
		if s, known := p.named[full]; known {
			return s, nil
		}
	}
	return nil, fmt.Errorf("the type %s is not defined", text)
}

func (p *schemaParser) withParts(s *schema, namespace string, depth int, parts ...json.RawMessage) (*schema, error) {
	for _, text := range parts {
		part, err := p.parse(text, namespace, depth)
		if err != nil {
			return nil, err
		}
		s.parts = append(s.parts, part)
	}
	return s, nil
}

func (p *schemaParser) declare(d declaration, namespace string, depth int) (*schema, error) {
	k := slices.Index(kindNames[:unionKind], strings.Trim(string(d.Type), `"`))
	if k < 0 {
		return p.parse(d.Type, namespace, depth)
	}
	s := &schema{
		kind: kind(k), symbols: d.Symbols, size: int(d.Size),
		logical: strings.ToLower(d.LogicalType), precision: int(d.Precision), maxLength: int(d.MaxLength),
	}
	if d.Scale != nil {
		s.scale = int(*d.Scale)
	}
	switch s.kind {
	case arrayKind:
		return p.withParts(s, namespace, depth, d.Items)
	case mapKind:
		return p.withParts(s, namespace, depth, d.Values)
	case recordKind, enumKind, fixedKind:
		if dot := strings.LastIndexByte(d.Name, '.'); dot >= 0 {
			namespace, d.Name = d.Name[:dot], d.Name[dot+1:]
		} else if d.Namespace != nil {
			namespace = *d.Namespace
		}
		s.name, p.named[namespace+"."+d.Name] = d.Name, s
	}
	for _, f := range d.Fields {
		part, err := p.parse(f.Type, namespace, depth)
		if err != nil {
			return nil, fmt.Errorf("field %s: %w", f.Name, err)
		}
		s.fields = append(s.fields, field{name: f.Name, aliases: f.Aliases, schema: part, fallback: f.Default})
	}
	return s, nil
}

// branch finds a union's first branch that is null, or that is not. It returns -1 if there is none.
func (s *schema) branch(null bool) int {
	return slices.IndexFunc(s.parts, func(part *schema) bool { return (part.kind == nullKind) == null })
}

// core is the type of the values that are not null.
func (s *schema) core() *schema {
	if s.kind == unionKind && len(s.parts) > 0 {
		return s.parts[max(s.branch(false), 0)]
	}
	return s
}

func (s *schema) nullable() bool {
	return s.kind == nullKind || s.kind == unionKind && s.branch(true) >= 0
}
