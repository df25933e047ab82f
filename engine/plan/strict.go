package plan

import (
	"fmt"

	"flowd/engine/diag"
	"flowd/engine/settings"
	"flowd/engine/types"
)

// Violation is a broken rule of strict mode. Its message has Hive 1's sentence and then Hive 2's phrase.
type Violation struct {
	Rule settings.StrictRule
	diag.Error
}

func violation(rule settings.StrictRule, pos diag.Pos, code int, message, remedy string) Violation {
	return Violation{Rule: rule, Error: diag.Error{Stage: diag.Semantic, Code: code, Message: message, Pos: pos, Remedy: remedy}}
}

func noPartitionPredicate(scan *Scan) Violation {
	return violation(settings.NoPartitionPredicate, scan.Pos, 10041,
		fmt.Sprintf("No partition predicate found in strict mode. Queries against partitioned tables without a partition filter "+
			`are disabled for safety reasons. No partition predicate for Alias "%s" Table "%s"`, scan.Alias, scan.Table.Name),
		fmt.Sprintf("Add a condition on a partition column, such as WHERE %s.%s = ...", scan.Alias, scan.Keys[0].Name))
}

func cartesianProduct(join *Join) Violation {
	return violation(settings.CartesianProduct, join.Pos, 10052,
		"In strict mode, cartesian product is not allowed. Cartesian products are disabled for safety reasons",
		"Join on an equality between the two sides, or SET hive.mapred.mode=nonstrict if the product is meant")
}

// OrderByWithoutLimit is the violation of an ORDER BY whose own query block has no LIMIT.
func OrderByWithoutLimit(pos diag.Pos) Violation {
	return violation(settings.OrderByWithoutLimit, pos, 10051,
		"In strict mode, if ORDER BY is specified, LIMIT must also be specified. Order by-s without limit are disabled for safety reasons",
		"Add a LIMIT to the same query block, or use SORT BY")
}

// UnsafeComparison reports whether comparing the two types is a violation, because a bigint would lose digits.
func UnsafeComparison(pos diag.Pos, a, b types.Type) (Violation, bool) {
	if b.Kind == types.BigInt {
		a, b = b, a
	}
	if a.Kind != types.BigInt || b.Kind != types.String && b.Kind != types.Double {
		return Violation{}, false
	}
	return violation(settings.UnsafeComparison, pos, 10014,
		fmt.Sprintf("In strict mode, comparing bigints and %ss is not allowed, it may result in a loss of precision. "+
			"Unsafe compares between different types are disabled for safety reasons", b),
		"CAST one side to the type of the other"), true
}
