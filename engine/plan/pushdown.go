package plan

import (
	"slices"

	"flowd/engine/settings"
	"flowd/engine/syntax"
)

// maxPushedSize stops conditions from doubling at each projection that they pass.
const maxPushedSize = 1 << 16

// predicate is a condition that a row must meet to be of use further up.
type predicate struct {
	// Expr is nil where all that is known is that key is a join key, and so not NULL.
	Expr Expr
	key  Expr
	// hidden marks one that Hive would not push this far: it prunes, but does not satisfy strict mode.
	hidden bool
	from   *Filter
}

func (p predicate) subject() Expr {
	if p.Expr == nil {
		return p.key
	}
	return p.Expr
}

func (p predicate) rewritten(e Expr) predicate {
	if p.Expr == nil {
		p.key = e
	} else {
		p.Expr = e
	}
	return p
}

// pusher carries conditions down to the scans, as Hive's optimizer does. It leaves the operators
// in place, since DuckDB moves filters itself.
type pusher struct {
	violations []Violation
	// partitionOnly counts each filter's conditions that came to rest on partition keys.
	partitionOnly map[*Filter]int
}

// PushDown sets the Pruning of each Scan and the OnPartitions of each Filter,
// and returns the violations of strict mode that depend on where conditions reach.
func PushDown(root Node) []Violation {
	p := &pusher{partitionOnly: map[*Filter]int{}}
	p.push(root, nil)
	if ReadsNothing(root) {
		return slices.DeleteFunc(p.violations, func(v Violation) bool { return v.Rule == settings.NoPartitionPredicate })
	}
	return p.violations
}

func (p *pusher) push(node Node, given []predicate) {
	for _, query := range Subqueries(node) {
		p.push(query, nil)
	}
	switch node := node.(type) {
	case *Scan:
		p.scan(node, given)
	case *Filter:
		own := predicatesOf(node.Condition, node)
		p.push(node.Input, slices.Concat(given, own))
		node.OnPartitions = p.partitionOnly[node] == len(own)
	case *Project:
		p.push(node.Input, substitute(given, node.Items))
	case *Join:
		p.join(node, given)
	case *Aggregate:
		if node.Sets != nil || len(node.Keys) == 0 {
			given = nil
		}
		p.push(node.Input, substitute(given, node.Keys))
	case *Window:
		p.push(node.Input, within(given, sharedPartitionColumns(node)))
	case *SetOperation:
		for _, branch := range node.Branches {
			items := make([]Item, len(node.Columns))
			for i, c := range branch.Output() {
				items[i] = Item{Column: node.Columns[i], Expr: &Ref{Column: c}}
			}
			p.push(branch, substitute(given, items))
		}
	case *Generate, *Sort, *Distinct, *Named:
		input := node.Inputs()[0]
		p.push(input, within(given, input.Output()))
	case *Limit, *Transform:
		p.push(node.Inputs()[0], nil)
	}
}

func predicatesOf(condition Expr, from *Filter) []predicate {
	var list []predicate
	for _, conjunct := range Conjuncts(condition) {
		if in, ok := conjunct.(*Subquery); ok && in.Kind == In {
			list = append(list, predicate{key: in.Operand})
		} else {
			list = append(list, predicate{Expr: conjunct, from: from})
		}
	}
	return list
}

// within keeps the predicates that read no other columns.
func within(given []predicate, columns []*Column) []predicate {
	return slices.DeleteFunc(slices.Clone(given), func(p predicate) bool { return !readsOnly(p.subject(), columns) })
}

// substitute restates predicates on the items' columns as predicates on what those are computed from.
func substitute(given []predicate, items []Item) []predicate {
	var restated []predicate
	for _, p := range within(given, columnsOf(items)) {
		e := Replace(p.subject(), func(part Expr) Expr {
			if ref, ok := part.(*Ref); ok {
				return items[slices.IndexFunc(items, func(item Item) bool { return item.Column == ref.Column })].Expr
			}
			return nil
		})
		if Size(e) <= maxPushedSize {
			restated = append(restated, p.rewritten(e))
		}
	}
	return restated
}

func sharedPartitionColumns(window *Window) []*Column {
	return slices.DeleteFunc(slices.Clone(window.Input.Output()), func(c *Column) bool {
		return slices.ContainsFunc(window.Calls, func(call WindowCall) bool {
			return !slices.ContainsFunc(call.PartitionBy, func(e Expr) bool { return Equal(e, &Ref{Column: c}) })
		})
	})
}

func (p *pusher) scan(scan *Scan, given []predicate) {
	var pruning []Expr
	mentioned := false
	for _, known := range within(given, scan.Output()) {
		mentioned = mentioned || !known.hidden && Mentions(known.subject(), scan.Keys)
		if known.Expr == nil {
			continue
		}
		if DependsOnly(known.Expr, scan.Keys) {
			p.partitionOnly[known.from]++
		}
		if weaker := weaken(known.Expr, scan.Keys); weaker != nil && Mentions(weaker, scan.Keys) {
			pruning = append(pruning, weaker)
		}
	}
	scan.Pruning = Connect("and", pruning)
	if len(scan.Keys) > 0 && !mentioned {
		p.violations = append(p.violations, noPartitionPredicate(scan))
	}
}

// weaken returns what a condition implies about the given columns alone, or nil.
func weaken(condition Expr, columns []*Column) Expr {
	if DependsOnly(condition, columns) {
		return condition
	}
	call, ok := condition.(*Call)
	if !ok || call.Name != "and" && call.Name != "or" {
		return nil
	}
	var implied []Expr
	for _, arg := range call.Args {
		if weaker := weaken(arg, columns); weaker != nil {
			implied = append(implied, weaker)
		} else if call.Name == "or" {
			return nil
		}
	}
	return Connect(call.Name, implied)
}

// side is one input of a join, with what is known of its rows.
type side struct {
	columns []*Column
	// kept holds if rows without a match are kept, and padded if the other side's are.
	kept, padded bool
	known        []predicate
}

func (p *pusher) join(join *Join, given []predicate) {
	keepsLeft := join.Kind == syntax.LeftJoin || join.Kind == syntax.FullJoin || join.Kind == syntax.AntiJoin
	keepsRight := join.Kind == syntax.RightJoin || join.Kind == syntax.FullJoin
	left := &side{columns: join.Left.Output(), kept: keepsLeft, padded: keepsRight}
	right := &side{columns: join.Right.Output(), kept: keepsRight, padded: keepsLeft}
	on := predicatesOf(join.Condition, nil)
	matching := on
	if !keepsLeft && !keepsRight {
		matching = slices.Concat(on, given)
	}
	keys := equalKeys(matching, left.columns, right.columns)
	if len(keys) == 0 {
		p.violations = append(p.violations, cartesianProduct(join))
	}
	left.learn(given, on)
	right.learn(given, on)
	toLeft, toRight := left.borrow(right, keys, 0), right.borrow(left, keys, 1)
	p.push(join.Left, append(left.known, toLeft...))
	p.push(join.Right, append(right.known, toRight...))
}

func (s *side) learn(above, on []predicate) {
	for _, known := range within(above, s.columns) {
		if s.padded {
			// Dropping a row can pad the other side with NULLs, so the condition must refuse those too.
			if known.hidden = true; known.Expr == nil || !rejectsNull(known.Expr) {
				continue
			}
		}
		s.known = append(s.known, known)
	}
	if !s.kept {
		s.known = append(s.known, within(on, s.columns)...)
	}
}

// borrow derives predicates from those on the other side's join keys. own is this side's place in a key.
func (s *side) borrow(other *side, keys []joinKey, own int) []predicate {
	if s.kept {
		return nil
	}
	var derived []predicate
	for _, key := range keys {
		if !s.padded && !key.nullSafe {
			derived = append(derived, predicate{key: key.sides[own]})
		}
		// Equal floating-point values can still differ, in the sign of zero.
		if ref, ok := key.sides[1-own].(*Ref); ok && !ref.Type().IsFloating() {
			for _, known := range substitute(other.known, []Item{{Column: ref.Column, Expr: key.sides[own]}}) {
				if known.Expr != nil && !slices.ContainsFunc(s.known, known.repeats) && !slices.ContainsFunc(derived, known.repeats) {
					derived = append(derived, predicate{Expr: known.Expr, hidden: known.hidden})
				}
			}
		}
	}
	return derived
}

func (p predicate) repeats(other predicate) bool {
	return other.Expr != nil && Equal(p.Expr, other.Expr)
}

// joinKey is an equality between the left and the right input.
type joinKey struct {
	sides    [2]Expr
	nullSafe bool
}

func equalKeys(conditions []predicate, left, right []*Column) []joinKey {
	var keys []joinKey
	for _, condition := range conditions {
		call, ok := condition.Expr.(*Call)
		if !ok || call.Name != "=" && call.Name != "<=>" {
			continue
		}
		for _, sides := range [][2]Expr{{call.Args[0], call.Args[1]}, {call.Args[1], call.Args[0]}} {
			if Mentions(sides[0], left) && !Mentions(sides[0], right) && Mentions(sides[1], right) && !Mentions(sides[1], left) {
				keys = append(keys, joinKey{sides: sides, nullSafe: call.Name == "<=>"})
			}
		}
	}
	return keys
}

// rejectsNull holds for the comparison of a plain column, which NULL never passes.
func rejectsNull(condition Expr) bool {
	call, ok := condition.(*Call)
	if !ok || !slices.Contains([]string{"=", "<>", "<", "<=", ">", ">=", "in", "between"}, call.Name) {
		return false
	}
	_, plain := call.Args[0].(*Ref)
	return plain
}
