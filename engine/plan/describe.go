package plan

import (
	"fmt"
	"slices"
	"strings"
	"unicode"

	"flowd/engine/syntax"
)

// Describe prints a tree for EXPLAIN, an operator a line, with inputs indented below.
func Describe(node Node, indent string) []string {
	lines := []string{indent + describeOperator(node)}
	for _, input := range slices.Concat(node.Inputs(), Subqueries(node)) {
		lines = append(lines, Describe(input, indent+"  ")...)
	}
	return lines
}

var joinNames = map[syntax.JoinKind]string{
	syntax.InnerJoin: "Inner", syntax.CrossJoin: "Inner", syntax.LeftJoin: "Left Outer", syntax.RightJoin: "Right Outer",
	syntax.FullJoin: "Full Outer", syntax.SemiJoin: "Left Semi", syntax.AntiJoin: "Left Anti",
}

func describeOperator(node Node) string {
	var name string
	switch node := node.(type) {
	case *Scan:
		if name = fmt.Sprintf("TableScan: %s alias %s", node.Table.FullName(), node.Alias); node.Pruning != nil {
			name += ", partitions where " + describeExpr(node.Pruning)
		}
	case *Values:
		name = "Constant rows"
	case *Filter:
		name = "Filter Operator"
	case *Project:
		name = "Select Operator"
	case *Join:
		name = joinNames[node.Kind] + " Join Operator"
	case *Aggregate:
		parts := describeAll(exprsOf(node.Keys))
		for _, call := range node.Calls {
			parts = append(parts, call.Name+"("+strings.Join(describeAll(call.Args), ", ")+")")
		}
		return "Group By Operator: " + strings.Join(slices.Compact(parts), ", ")
	case *Window:
		name = "Window Operator"
	case *Generate:
		name = "Lateral View Operator"
	case *Named:
		name = "Subquery: " + node.Name
	case *Distinct:
		name = "Distinct Operator"
	case *Sort:
		name = "Sort Operator"
	case *Limit:
		name = fmt.Sprintf("Limit: %d", node.Count)
	case *SetOperation:
		if name = string(node.Op); node.All {
			name += " ALL"
		}
	case *Transform:
		name = "Transform Operator: " + node.Script.Command
	}
	if exprs := node.Expressions(); len(exprs) > 0 {
		name += ": " + strings.Join(describeAll(exprs), ", ")
	}
	return name
}

func describeAll(exprs []Expr) []string {
	texts := make([]string, len(exprs))
	for i, e := range exprs {
		texts[i] = describeExpr(e)
	}
	return texts
}

func describeExpr(e Expr) string {
	switch e := e.(type) {
	case *Const:
		return string(e.Value.PrintJSON(nil, 0))
	case *Ref:
		return e.Column.Name
	case *Call:
		args := describeAll(e.Args)
		switch {
		case e.Name == CastName:
			return fmt.Sprintf("CAST(%s AS %s)", args[0], e.Type())
		case len(args) > 1 && (e.Name == "and" || e.Name == "or" || !unicode.IsLetter(rune(e.Name[0]))):
			return "(" + strings.Join(args, " "+e.Name+" ") + ")"
		}
		return e.Name + "(" + strings.Join(args, ", ") + ")"
	}
	return "(subquery)"
}
