package avro

import (
	"encoding/binary"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"flowd/engine/column"
	"flowd/engine/types"
)

// fallback gives the default of a field that the file lacks. It is encoded and then decoded like any value.
func (r resolver) fallback(f field, t types.Type) (decoder, error) {
	if f.fallback == nil && !f.schema.nullable() {
		return nil, errors.New("missing required field: the file lacks it, and the table's schema gives it no default")
	}
	if f.fallback == nil || string(f.fallback) == "null" {
		return decodeNull, nil
	}
	encoded, err := appendDefault(nil, f.schema, f.fallback)
	if err != nil {
		return nil, fmt.Errorf("its default %s is not a valid %s", f.fallback, t)
	}
	decode, err := r.resolve(f.schema, f.schema, t)
	if err != nil {
		return nil, err
	}
	c, constant := newCursor(string(encoded)), column.New(t)
	decode(&c, constant)
	return func(_ *cursor, v *column.Vector) { v.AppendFrom(constant, 0) }, c.err
}

var errDefault = errors.New("invalid default")

func appendDefault(dst []byte, s *schema, text json.RawMessage) ([]byte, error) {
	plain := strings.Trim(string(text), `"`)
	switch s.kind {
	case nullKind:
		return dst, nil
	case unionKind:
		branch := s.branch(text == nil || string(text) == "null")
		if branch < 0 {
			return nil, errDefault
		}
		return appendDefault(binary.AppendVarint(dst, int64(branch)), s.parts[branch], text)
	case booleanKind:
		truth, err := strconv.ParseBool(plain)
		return append(dst, byte(column.Bool(truth))), err
	case intKind, longKind:
		n, err := strconv.ParseInt(plain, 10, 64)
		return binary.AppendVarint(dst, n), err
	case floatKind, doubleKind:
		f, err := strconv.ParseFloat(plain, 64)
		return appendFloat(dst, s.kind, f), err
	case recordKind, arrayKind, mapKind:
		return appendNestedDefault(dst, s, text)
	}
	var content string
	if err := json.Unmarshal(text, &content); err != nil {
		return nil, err
	}
	if s.kind == bytesKind || s.kind == fixedKind {
		var raw []byte
		for _, character := range content {
			raw = append(raw, byte(character))
		}
		content = string(raw)
	}
	return appendContent(dst, s, content)
}

func appendNestedDefault(dst []byte, s *schema, text json.RawMessage) (_ []byte, err error) {
	var items []json.RawMessage
	var members map[string]json.RawMessage
	if s.kind == arrayKind {
		err = json.Unmarshal(text, &items)
	} else {
		err = json.Unmarshal(text, &members)
	}
	add := func(s *schema, text json.RawMessage) {
		if err == nil {
			dst, err = appendDefault(dst, s, text)
		}
	}
	if s.kind == recordKind {
		for _, f := range s.fields {
			if member, given := members[f.name]; given {
				add(f.schema, member)
			} else {
				add(f.schema, f.fallback)
			}
		}
		return dst, err
	}
	for _, item := range items {
		dst = binary.AppendVarint(dst, 1)
		add(s.parts[0], item)
	}
	for _, key := range slices.Sorted(maps.Keys(members)) {
		dst = appendBytes(binary.AppendVarint(dst, 1), key)
		add(s.parts[0], members[key])
	}
	return append(dst, 0), err
}
