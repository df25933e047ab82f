package smallset

import (
	"maps"
	"slices"
	"testing"

	"pgregory.net/rapid"
)

func TestItActsLikeAMap(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		var set Set[int]
		model := map[int]bool{}
		for _, n := range rapid.SliceOf(rapid.SampledFrom([]int{1, 2, 3, -1, -2, -3})).Draw(t, "changes") {
			if n > 0 {
				set, model[n] = set.With(n), true
			} else {
				set = set.Without(-n)
				delete(model, -n)
			}
			if got := slices.Sorted(set.All()); !slices.Equal(got, slices.Sorted(maps.Keys(model))) || set.Empty() != (len(model) == 0) {
				t.Fatalf("it holds %v, not %v", got, model)
			}
		}
	})
}
