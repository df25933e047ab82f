package functions

import (
	"fmt"
	"strings"

	"flowd/engine/column"
	"flowd/engine/types"
)

func generators() []Function {
	exploded := arrayParam.or(kinds(types.Map))
	exploded.wanted = "an array or a map"
	structs := param{wanted: "an array of structs", null: types.ArrayOf(types.StructOf(types.Field{Name: "col1"})), accepts: func(t types.Type) bool {
		return t.Kind == types.Array && t.Element().Kind == types.Struct
	}}
	return []Function{
		generator("explode(collection) - a row for each element of an array, or each key and value of a map", bindExplode(false), exploded),
		generator("posexplode(collection) - like explode, with the position, counted from 0, in front", bindExplode(true), exploded),
		generator("inline(array) - a row for each struct of an array", func(_ Call, params []types.Type) (Impl, error) {
			return Impl{Result: params[0], SQL: "$1"}, nil
		}, structs),
		generator("stack(n, x, ...) - the values laid out in n rows", bindStack, intParam, repeated(anyParam)),
		generator("replicate_rows(n, x, ...) - n rows that hold the arguments", bindReplicate, bigintParam, repeated(anyParam)),
		generator("json_tuple(json, key, ...) - one row with the values of a JSON object's keys", oneRow(jsonTuple), stringParam, repeated(stringParam)),
		generator("parse_url_tuple(url, part, ...) - one row with the parts of a URL; 'QUERY:key' names a parameter", oneRow(urlTuple), stringParam, repeated(stringParam)),
	}
}

func generator(usage string, bind typedBinder, params ...param) Function {
	f := scalar(usage, bind, params...)
	f.Generator, f.Scalar = f.Scalar, nil
	return f
}

func rowsOf(fields []types.Field) types.Type { return types.ArrayOf(types.StructOf(fields...)) }

func bindExplode(numbered bool) typedBinder {
	return func(_ Call, params []types.Type) (Impl, error) {
		t, list := params[0], "$1"
		fields, values := []types.Field{{Name: "col", Type: t.Element()}}, []string{"element"}
		switch {
		case t.Kind == types.Map:
			fields = []types.Field{{Name: "key", Type: t.Key()}, {Name: "value", Type: t.Value()}}
			list, values = "map_entries($1)", []string{"element['key']", "element['value']"}
		case numbered:
			fields[0].Name = "val"
		}
		variables := "element"
		if numbered {
			fields, values = append([]types.Field{{Name: "pos", Type: intType}}, fields...), append([]string{"CAST(place - 1 AS INTEGER)"}, values...)
			variables += ", place"
		}
		sql := fmt.Sprintf("list_transform(%s, lambda %s: %s)", list, variables, packSQL(fields, func(i int) string { return values[i] }))
		return Impl{Result: rowsOf(fields), SQL: sql}, nil
	}
}

func bindStack(call Call, params []types.Type) (Impl, error) {
	count, err := call.constantCount(0, 1, 0)
	if err != nil {
		return Impl{}, err
	} else if count > len(params)+column.BatchSize {
		return Impl{}, fmt.Errorf("stack has only %d values for its %d rows", len(params)-1, count)
	}
	width := (len(params) - 2 + count) / count
	columns := make([]types.Type, width)
	for i := range columns {
		if columns[i], err = unify(call, params, 1+i, width); err != nil {
			return Impl{}, err
		}
		for arg := 1 + i; arg < len(params); arg += width {
			if t := call.Args[arg].Type; t.Kind != types.Void && t.IsText() != columns[i].IsText() {
				return Impl{}, call.wrongType(arg, columns[i].String()+" like the others in its column")
			}
		}
	}
	fields := numberedFields("col", 0, columns)
	rows := make([]string, (len(params)-2+width)/width)
	for i := range rows {
		rows[i] = packSQL(fields, func(field int) string {
			if arg := 1 + i*width + field; arg < len(params) {
				return fmt.Sprint("$", arg+1)
			}
			return Literal(column.Null(columns[field]), 0)
		})
	}
	return Impl{Result: rowsOf(fields), SQL: fmt.Sprintf("list_resize([%s], %d)", strings.Join(rows, ", "), count)}, nil
}

const maxGeneratedRows = 1 << 22

var errTooManyRows = fmt.Errorf("a table function may not make more than %d rows from %d", maxGeneratedRows, column.BatchSize)

func bindReplicate(_ Call, params []types.Type) (Impl, error) {
	return Impl{Result: rowsOf(numberedFields("col", 0, params)), Kernel: buildRows(func(out *column.Vector, r row) error {
		rows := out.Children[0]
		if r.null(0) {
			return errNull
		} else if r.int(0) > maxGeneratedRows-rows.Len() {
			return errTooManyRows
		}
		for range r.int(0) {
			for i, arg := range r.args {
				rows.Children[i].AppendFrom(arg, r.at)
			}
			rows.EndRow()
		}
		out.EndRow()
		return nil
	})}, nil
}

// oneRow binds a generator with a column of strings for each argument after the first.
// start returns, for each batch, the function that appends a value to each column.
func oneRow(start func() func(columns []*column.Vector, r row)) typedBinder {
	return func(_ Call, params []types.Type) (Impl, error) {
		return Impl{Result: rowsOf(numberedFields("c", 0, params[1:])), Kernel: perBatch(func() Kernel {
			fill := start()
			return buildRows(func(out *column.Vector, r row) error {
				fill(out.Children[0].Children, r)
				out.Children[0].EndRow()
				out.EndRow()
				return nil
			})
		})}, nil
	}
}

func appendTextIf(out *column.Vector, text string, ok bool) {
	if ok {
		out.AppendString(text)
	} else {
		out.AppendNull()
	}
}
