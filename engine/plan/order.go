package plan

import "flowd/engine/syntax"

// LastShuffle is the operator that decides the order of a query's rows: the first from the top that does not keep it.
func LastShuffle(node Node) Node {
	switch node := node.(type) {
	case *Project, *Filter, *Limit, *Generate, *Named:
		return LastShuffle(node.Inputs()[0])
	}
	return node
}

// IsSorted reports whether an operator's rows come in an order that the query asked for.
func IsSorted(node Node) bool {
	sort, ok := LastShuffle(node).(*Sort)
	return ok && len(sort.Keys) > 0
}

// Shuffle is how Hive brings an operator's rows to its reducers. Both lists read the operator's output.
type Shuffle struct {
	// Spread are the keys whose hash chooses a row's reducer. Without any, there is only one.
	Spread []Expr
	// Order is that in which each reducer gets its rows, and so gives them.
	Order []SortKey
}

// ShuffleOf is empty for an operator that needs no reducer. A join counts as one, since Hive mostly joins in its mappers.
func ShuffleOf(node Node) Shuffle {
	switch node := node.(type) {
	case *Sort:
		return Shuffle{Spread: node.Spread, Order: node.Keys}
	case *Aggregate:
		return shuffleBy(refs(columnsOf(node.Keys)), nil)
	case *Distinct:
		return shuffleBy(refs(node.Output()), nil)
	case *SetOperation:
		if node.Op != syntax.Union || !node.All {
			return shuffleBy(refs(node.Columns), nil)
		}
	case *Window:
		last := node.Calls[len(node.Calls)-1]
		return shuffleBy(last.PartitionBy, last.OrderBy)
	}
	return Shuffle{}
}

func shuffleBy(keys []Expr, then []SortKey) Shuffle {
	shuffle := Shuffle{Spread: keys}
	for _, key := range keys {
		shuffle.Order = append(shuffle.Order, SortKey{Expr: key})
	}
	shuffle.Order = append(shuffle.Order, then...)
	return shuffle
}

func refs(columns []*Column) []Expr {
	exprs := make([]Expr, len(columns))
	for i, c := range columns {
		exprs[i] = &Ref{Column: c}
	}
	return exprs
}
