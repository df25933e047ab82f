package plan

import (
	"fmt"
	"slices"

	"flowd/engine/settings"
)

// Choice says how a query runs, and why.
type Choice struct {
	Fetch  bool
	Reason string
	// Bounded marks a FETCH that computes or filters, and so becomes a job past the threshold on its input.
	Bounded bool
}

// ReadsNothing holds for a query that ends in LIMIT 0.
func ReadsNothing(root Node) bool {
	limit, ok := root.(*Limit)
	return ok && limit.Count == 0
}

// Choose decides between FETCH and JOB by Hive's rules for a SELECT that has been through PushDown.
func Choose(root Node, conversion settings.FetchConversion) Choice {
	if ReadsNothing(root) {
		return Choice{Fetch: true, Reason: "LIMIT 0 reads nothing"}
	}
	work := ""
	for node := root; ; node = node.Inputs()[0] {
		if reason := needsJob(node, node == root); reason != "" {
			return Choice{Reason: reason}
		}
		if own := rowWork(node); own != "" {
			work = own
		}
		if len(node.Inputs()) == 0 {
			return chooseForOneSource(node, work, conversion)
		}
	}
}

func chooseForOneSource(source Node, work string, conversion settings.FetchConversion) Choice {
	_, isTable := source.(*Scan)
	switch {
	case conversion == settings.FetchNone:
		return Choice{Reason: "hive.fetch.task.conversion is none"}
	case conversion == settings.FetchMinimal && work != "":
		return Choice{Reason: fmt.Sprintf("hive.fetch.task.conversion is minimal, and the query has %s", work)}
	case !isTable:
		return Choice{Fetch: true, Reason: "no table is read"}
	case work != "":
		return Choice{Fetch: true, Bounded: true, Reason: fmt.Sprintf("one table is read row by row, with %s", work)}
	}
	return Choice{Fetch: true, Reason: "columns of one table are read as they are"}
}

func needsJob(node Node, outermost bool) string {
	if len(Subqueries(node)) > 0 {
		return "a subquery in an expression needs a join"
	}
	switch node := node.(type) {
	case *Join:
		return "JOIN needs a shuffle"
	case *Aggregate:
		if len(node.Keys) == 0 {
			return "an aggregate needs all rows"
		}
		return "GROUP BY needs an aggregation"
	case *Distinct:
		return "DISTINCT needs an aggregation"
	case *Window:
		return "a window function needs a sort"
	case *Sort:
		if len(node.Keys) == 0 {
			return node.Clause + " needs a shuffle"
		}
		return node.Clause + " needs a sort"
	case *SetOperation:
		return string(node.Op) + " combines several queries"
	case *Transform:
		return "TRANSFORM runs a script"
	case *Limit:
		if !outermost {
			return "LIMIT inside a subquery needs a reduce step"
		}
	}
	return ""
}

// rowWork names what an operator does beyond picking columns and partitions.
func rowWork(node Node) string {
	switch node := node.(type) {
	case *Generate:
		return "a table function"
	case *Filter:
		if !node.OnPartitions && !DependsOnly(node.Condition, nil) {
			return "a filter on a column that is not a partition key"
		}
	case *Project:
		if slices.ContainsFunc(node.Items, func(item Item) bool {
			_, isCall := item.Expr.(*Call)
			return isCall && !DependsOnly(item.Expr, nil)
		}) {
			return "a computed column"
		}
	}
	return ""
}
