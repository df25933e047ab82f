package plan

import "slices"

// Shared maps each use of a view or WITH name that is worth computing only once to the use that stands for all.
// Besides being faster, that gives all uses the same floating-point sums, which threads add in no fixed order.
func Shared(root Node) map[*Named]*Named {
	uses := map[string][]*Named{}
	for _, use := range Find[*Named](root) {
		uses[use.Key] = append(uses[use.Key], use)
	}
	shared := map[*Named]*Named{}
	for _, same := range uses {
		first := same[0]
		if len(same) == 1 || len(Find[*Aggregate](first)) == 0 || IsSorted(first) || isVolatile(first) {
			continue
		}
		// A use that reads other partitions is not the same query.
		pruning := prunings(first)
		same = slices.DeleteFunc(same, func(use *Named) bool { return !slices.Equal(prunings(use), pruning) })
		for i := 0; len(same) > 1 && i < len(same); i++ {
			shared[same[i]] = first
		}
	}
	return shared
}

func prunings(root Node) []string {
	var list []string
	for _, scan := range Find[*Scan](root) {
		if scan.Pruning != nil {
			list = append(list, describeExpr(scan.Pruning))
		} else {
			list = append(list, "")
		}
	}
	return list
}

func isVolatile(root Node) bool {
	return slices.ContainsFunc(Find[Node](root), func(node Node) bool {
		return slices.ContainsFunc(node.Expressions(), func(e Expr) bool {
			return Any(e, func(part Expr) bool {
				call, ok := part.(*Call)
				return ok && call.Impl.Volatile
			})
		})
	})
}
