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

	"flowd/engine/types"
)

// Table is the schema by which a table's files are read and written.
type Table struct {
	// Columns are the schema's fields, with the names and types that Hive gives them.
	Columns []types.Field
	text    string
	record  *schema
}

// ParseTable reads the JSON of avro.schema.literal or avro.schema.url.
func ParseTable(text string) (*Table, error) {
	text = plainJSON(text)
	root, err := parseSchema(text)
	if err != nil {
		return nil, err
	}
	if root.kind != recordKind {
		return nil, fmt.Errorf("Schema for table must be of type RECORD. Received type: %s", root.kind)
	}
	row, err := (&typeMapper{}).hiveType(root)
	if err != nil {
		return nil, err
	}
	return &Table{Columns: row.Fields, text: text, record: root}, nil
}

// maxTypes bounds a schema once its named types are spelled out, which can double it at each level.
const maxTypes = 100_000

var validName = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^[\pL_][\pL\pN_]*$`) })

type typeMapper struct {
	open  []*schema // the records that enclose the current type
	count int
}

var plainTypes = [...]types.Kind{
	booleanKind: types.Boolean, intKind: types.Int, longKind: types.BigInt, floatKind: types.Float, doubleKind: types.Double,
	bytesKind: types.Binary, fixedKind: types.Binary, stringKind: types.String, enumKind: types.String,
}

func (m *typeMapper) hiveType(s *schema) (types.Type, error) {
	if m.count++; m.count > maxTypes {
		return types.Type{}, fmt.Errorf("the schema has more than %d parts", maxTypes)
	}
	switch s.kind {
	case recordKind:
		return m.structType(s)
	case unionKind:
		if len(s.parts) == 0 || len(s.parts) > 2 || len(s.parts) == 2 && !s.nullable() || s.core().kind == unionKind {
			return types.Type{}, errors.New("a union of several types (uniontype) is not supported by the embedded engine")
		}
		return m.hiveType(s.core())
	case arrayKind:
		element, err := m.hiveType(s.parts[0])
		return types.ArrayOf(element), err
	case mapKind:
		item, err := m.hiveType(s.parts[0])
		return types.MapOf(types.Of(types.String), item), err
	}
	return primitiveType(s)
}

func (m *typeMapper) structType(s *schema) (types.Type, error) {
	if slices.Contains(m.open, s) {
		return types.Type{}, fmt.Errorf("Recursive schemas are not supported. Recursive schema was %s", s.name)
	}
	if len(s.fields) == 0 {
		return types.Type{}, fmt.Errorf("the record %s has no fields", s.name)
	}
	m.open = append(m.open, s)
	fields, seen := make([]types.Field, len(s.fields)), map[string]bool{}
	for i, f := range s.fields {
		if !validName().MatchString(f.name) {
			return types.Type{}, fmt.Errorf("Avro allows only letters, digits and _ in a name, and no digit first: rename %q", f.name)
		}
		t, err := m.hiveType(f.schema)
		if err != nil {
			return types.Type{}, fmt.Errorf("field %s: %w", f.name, err)
		}
		if fields[i] = (types.Field{Name: strings.ToLower(f.name), Type: t}); seen[fields[i].Name] {
			return types.Type{}, fmt.Errorf("the record %s has the field %s twice", s.name, f.name)
		}
		seen[fields[i].Name] = true
	}
	m.open = m.open[:len(m.open)-1]
	return types.StructOf(fields...), nil
}

// primitiveType knows the logical types of Hive 2.3. With any other, a value keeps its plain type.
func primitiveType(s *schema) (types.Type, error) {
	t, valid := types.Of(plainTypes[s.kind]), true
	switch s.kind.String() + " " + s.logical {
	case "bytes decimal":
		t, valid = types.DecimalOf(s.precision, s.scale), s.precision >= max(s.scale, 1) && s.precision <= types.MaxPrecision
	case "string char":
		t, valid = types.Type{Kind: types.Char, Length: s.maxLength}, s.maxLength >= 1 && s.maxLength <= types.MaxCharLength
	case "string varchar":
		t, valid = types.Type{Kind: types.Varchar, Length: s.maxLength}, s.maxLength >= 1 && s.maxLength <= types.MaxVarcharLength
	case "int date":
		t.Kind = types.Date
	case "long timestamp-millis":
		t.Kind = types.Timestamp
	}
	if !valid {
		return t, fmt.Errorf("%s is not a valid type", t)
	}
	return t, nil
}

// TableOf makes the schema of a table that declares only columns. Its small integers become ints.
func TableOf(columns []types.Field) (*Table, error) {
	text, err := (&schemaMaker{}).declare(types.StructOf(columns...))
	if err != nil {
		return nil, err
	}
	return ParseTable(string(text))
}

type schemaMaker struct{ records int }

func (m *schemaMaker) declare(t types.Type) (text json.RawMessage, err error) {
	var d declaration
	var k kind
	switch t.Kind {
	case types.Struct:
		k, d.Name = recordKind, "record_"+strconv.Itoa(m.records)
		m.records++
		d.Fields, err = m.fields(t.Fields)
	case types.Array:
		k = arrayKind
		d.Items, err = m.optional(t.Element())
	case types.Map:
		if t.Key().Kind != types.String {
			return nil, errors.New("Key of Map can only be a String")
		}
		k = mapKind
		d.Values, err = m.optional(t.Value())
	case types.Decimal:
		k, d.LogicalType, d.Precision, d.Scale = bytesKind, "decimal", count(t.Precision), new(count(t.Scale))
	case types.Char, types.Varchar:
		k, d.LogicalType, d.MaxLength = stringKind, t.Kind.String(), count(t.Length)
	case types.Date:
		k, d.LogicalType = intKind, "date"
	case types.Timestamp:
		k, d.LogicalType = longKind, "timestamp-millis"
	case types.TinyInt, types.SmallInt:
		return m.declare(types.Of(types.Int))
	default:
		plain := slices.Index(plainTypes[:recordKind], t.Kind)
		if plain <= 0 {
			return nil, fmt.Errorf("Avro cannot store the type %s", t)
		}
		return json.Marshal(kindNames[plain])
	}
	if err != nil {
		return nil, err
	}
	d.Type = strconv.AppendQuote(nil, k.String())
	return json.Marshal(d)
}

func (m *schemaMaker) optional(t types.Type) (json.RawMessage, error) {
	text, err := m.declare(t)
	return fmt.Appendf(nil, `["null",%s]`, text), err
}

func (m *schemaMaker) fields(fields []types.Field) (declared []fieldDeclaration, err error) {
	for _, f := range fields {
		text, err := m.optional(f.Type)
		if err != nil {
			return nil, fmt.Errorf("%s: %w", f.Name, err)
		}
		declared = append(declared, fieldDeclaration{Name: f.Name, Type: text, Default: json.RawMessage("null")})
	}
	return declared, nil
}
