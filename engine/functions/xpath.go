package functions

import (
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/antchfx/xpath"

	"flowd/engine/column"
	"flowd/engine/types"
	"flowd/internal/java/number"
)

func xmlFunctions() []Function {
	integer := func(name string, kind types.Kind) Function {
		t := types.Of(kind)
		return xpathFunction(name+"(xml, path) - the result of an XPath expression as "+t.String(), t, "number", func(out *column.Vector, result any) error {
			out.AppendInt(types.Wrap(number.Truncate(asNumber(result), max(t.Bits(), 32)), t.Bits()))
			return nil
		})
	}
	floating := func(name string, kind types.Kind) Function {
		t := types.Of(kind)
		return xpathFunction(name+"(xml, path) - the result of an XPath expression as "+t.String(), t, "number", func(out *column.Vector, result any) error {
			out.AppendFloat(roundTo(t, asNumber(result)))
			return nil
		})
	}
	return []Function{
		xpathFunction("xpath(xml, path) - the values of the text nodes and attributes that an XPath expression selects", types.ArrayOf(stringType), "", appendNodeValues),
		xpathFunction("xpath_string(xml, path) - the result of an XPath expression as a string", stringType, "string", func(out *column.Vector, result any) error {
			text, ok := result.(string)
			appendTextIf(out, text, ok)
			return nil
		}),
		xpathFunction("xpath_boolean(xml, path) - the result of an XPath expression as a boolean", booleanType, "boolean", func(out *column.Vector, result any) error {
			out.AppendInt(column.Bool(result == true))
			return nil
		}),
		integer("xpath_short", types.SmallInt), integer("xpath_int", types.Int), integer("xpath_long", types.BigInt),
		floating("xpath_float", types.Float), floating("xpath_double", types.Double).alias("xpath_number"),
	}
}

// xpathFunction wraps the path in one of XPath's conversions, unless that is empty.
func xpathFunction(usage string, result types.Type, conversion string, emit func(out *column.Vector, result any) error) Function {
	compile := func(path string) (*xpath.Expr, error) {
		expression, err := xpath.Compile(path)
		if err == nil && conversion != "" {
			expression, err = xpath.Compile(conversion + "(" + path + ")")
		}
		return expression, err
	}
	return plain(usage, result, perBatch(func() Kernel {
		paths := memoize(compile) // an expression keeps state, so threads cannot share it
		return buildRows(func(out *column.Vector, r row) error {
			var expression *xpath.Expr
			if !anyNull(r.args, r.at) && r.text(0) != "" {
				expression, _ = paths.get(r.text(1)) // in Hive an invalid path selects nothing
			}
			if expression == nil && conversion == "" {
				out.EndRow()
				return nil
			} else if expression == nil {
				return errNull
			}
			document, err := parseXML(r.text(0))
			if err != nil {
				return fmt.Errorf("Error loading expression %q: %w in %.60q", r.text(1), err, r.text(0))
			}
			value, err := evaluateXPath(expression, document)
			if err != nil {
				return err
			}
			return emit(out, value)
		})
	}), textualParam, textualParam)
}

// evaluateXPath turns the panic with which the library reports a wrong argument into an error.
func evaluateXPath(expression *xpath.Expr, document *xmlNode) (result any, err error) {
	defer func() {
		if fault := recover(); fault != nil {
			err = fmt.Errorf("Invalid expression %q: %v", expression, fault)
		}
	}()
	return expression.Evaluate(&xmlCursor{document, document}), nil
}

func asNumber(result any) float64 {
	if x, ok := result.(float64); ok {
		return x
	}
	return math.NaN()
}

func appendNodeValues(out *column.Vector, result any) error {
	nodes, ok := result.(*xpath.NodeIterator)
	if !ok {
		return errors.New("Invalid expression: xpath needs a path that selects nodes; use xpath_string for a single value")
	}
	var selected []*xmlNode
	for nodes.MoveNext() {
		if node := nodes.Current().(*xmlCursor).node; node.kind != xpath.ElementNode && node.kind != xpath.RootNode {
			selected = append(selected, node)
		}
	}
	slices.SortFunc(selected, func(a, b *xmlNode) int { return a.order - b.order })
	for _, node := range slices.Compact(selected) {
		out.Children[0].AppendString(node.text)
	}
	out.EndRow()
	return nil
}
