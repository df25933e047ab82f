package serde

import (
	"errors"
	"fmt"
	"regexp"
	"strconv"
	"strings"

	"flowd/engine/column"
	"flowd/engine/serde/value"
	"flowd/engine/types"
	"flowd/internal/java/regex"
)

// newRegex fills the columns from the groups of input.regex. A line that it does not match in full is all NULL.
func newRegex(storage Storage) (*Format, error) {
	source, given := storage.Properties["input.regex"]
	if !given {
		return nil, errors.New(`This table does not have serde property "input.regex"`)
	}
	for _, field := range storage.Columns {
		if field.Type.IsComplex() || field.Type.Kind == types.Binary {
			return nil, fmt.Errorf("RegexSerDe doesn't allow the column %s with type %s", field.Name, field.Type)
		}
	}
	flags := "(?s)"
	if strings.EqualFold(storage.Properties["input.regex.case.insensitive"], "true") {
		flags = "(?si)"
	}
	pattern, err := regex.Compile(flags + source)
	if err != nil {
		return nil, fmt.Errorf("input.regex: %w", err)
	}
	codec := lineCodec{decoder: func(projection []int) lineDecoder {
		return lineByLine(regexDecoder(pattern, len(storage.Columns), projection))
	}}
	if layout, given := storage.Properties["output.format.string"]; given && storage.SerDe == contribRegex {
		codec.encode = formatEncoder(layout, len(storage.Columns))
	}
	return newText(storage, codec)
}

func regexDecoder(pattern *regex.Pattern, columns int, projection []int) func(string, []*column.Vector) error {
	var match regex.Match
	return func(line string, batch []*column.Vector) (err error) {
		if pattern.Groups() != columns {
			return fmt.Errorf("Number of matching groups doesn't match the number of columns: input.regex has %d for %d",
				pattern.Groups(), columns)
		}
		line = types.ValidText(line)
		if match, err = pattern.FullMatch(match, line); err != nil {
			return err
		}
		for i, v := range batch {
			text, matched := "", false
			if len(match) > 0 {
				text, matched = match.Group(line, projection[i]+1)
			}
			switch {
			case !matched:
				v.AppendNull()
			case v.Type.Kind == types.Boolean:
				v.AppendInt(column.Bool(strings.EqualFold(text, "true")))
			default:
				value.ParseStrictly(v, text)
			}
		}
		return nil
	}
}

// formatEncoder writes lines by a Java format of %s, %1$s and %%. It returns nil for one with anything else.
func formatEncoder(layout string, columns int) func([]byte, []*column.Vector, int) []byte {
	type piece struct {
		text  string
		field int // printed after the text; -1 for none
	}
	var pieces []piece
	next, done := 0, 0
	for _, at := range regexp.MustCompile(`%(?:%|(?:(\d+)\$)?s)?`).FindAllStringSubmatchIndex(layout, -1) {
		p := piece{text: layout[done:at[0]], field: next}
		switch directive := layout[at[0]:at[1]]; directive {
		case "%%":
			p.text, p.field = p.text+"%", -1
		case "%s":
			next++
		default:
			position, _ := strconv.Atoi(strings.Trim(directive, "%$s"))
			if p.field = position - 1; position == 0 {
				return nil
			}
		}
		if p.field >= columns {
			return nil
		}
		pieces, done = append(pieces, p), at[1]
	}
	return func(dst []byte, batch []*column.Vector, row int) []byte {
		for _, p := range pieces {
			switch dst = append(dst, p.text...); {
			case p.field < 0:
			case batch[p.field].Nulls[row]:
				dst = append(dst, "null"...)
			default:
				dst = batch[p.field].Print(dst, row)
			}
		}
		return append(dst, layout[done:]...)
	}
}
