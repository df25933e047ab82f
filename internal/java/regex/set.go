package regex

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"
)

// set is a character class as sorted ranges that do not touch. Both engines get classes
// spelled out, so neither's own idea of \w or of letter case matters.
type set []span

type span struct{ low, high rune }

// ranges makes a set of the pairs of characters in a string: "09af".
func ranges(pairs string) set {
	var s set
	for ends := range slices.Chunk([]rune(pairs), 2) {
		s = append(s, span{ends[0], ends[1]})
	}
	return union(s)
}

func tables(list ...*unicode.RangeTable) set {
	var s set
	add := func(low, high, stride rune) {
		for ; stride > 1 && low < high; low += stride {
			s = append(s, span{low, low})
		}
		s = append(s, span{low, high})
	}
	for _, table := range list {
		for _, r := range table.R16 {
			add(rune(r.Lo), rune(r.Hi), rune(r.Stride))
		}
		for _, r := range table.R32 {
			add(rune(r.Lo), rune(r.Hi), rune(r.Stride))
		}
	}
	return union(s)
}

func union(sets ...set) set {
	all := slices.Concat(sets...)
	slices.SortFunc(all, func(a, b span) int { return cmp.Compare(a.low, b.low) })
	merged := all[:0]
	for _, next := range all {
		if last := len(merged) - 1; last >= 0 && next.low <= merged[last].high+1 {
			merged[last].high = max(merged[last].high, next.high)
		} else {
			merged = append(merged, next)
		}
	}
	return merged
}

func (s set) negated() set {
	var rest set
	next := rune(0)
	for _, r := range s {
		if r.low > next {
			rest = append(rest, span{next, r.low - 1})
		}
		next = r.high + 1
	}
	if next <= unicode.MaxRune {
		rest = append(rest, span{next, unicode.MaxRune})
	}
	return rest
}

func (s set) intersect(other set) set { return union(s.negated(), other.negated()).negated() }

func (s set) has(r rune) bool {
	at, _ := slices.BinarySearchFunc(s, r, func(s span, r rune) int { return cmp.Compare(s.high, r) })
	return at < len(s) && s[at].low <= r
}

// folded adds the other case of each letter up to last.
func (s span) folded(last rune) set {
	all := set{s}
	for r := s.low; r <= min(s.high, last); r++ {
		for other := unicode.SimpleFold(r); other != r; other = unicode.SimpleFold(other) {
			if other <= last && (other < s.low || other > s.high) {
				all = append(all, span{other, other})
			}
		}
	}
	return union(all)
}

// String spells the class in the syntax that both engines share.
func (s set) String() string {
	if len(s) == 1 && s[0].low == s[0].high {
		return spell(s[0].low)
	}
	var text strings.Builder
	text.WriteByte('[')
	if rest := s.negated(); len(s) == 0 || len(rest) > 0 && len(rest) < len(s) {
		text.WriteByte('^')
		s = rest
	}
	for _, r := range s {
		text.WriteString(spell(r.low))
		if r.high > r.low {
			text.WriteString("-" + spell(r.high))
		}
	}
	return text.String() + "]"
}

func spell(r rune) string {
	if isASCIILetter(r) || r >= '0' && r <= '9' {
		return string(r)
	}
	return fmt.Sprintf(`\x{%X}`, r)
}

func isASCIILetter(r rune) bool { return r|0x20 >= 'a' && r|0x20 <= 'z' }

// run is a whole pattern that is one class, perhaps repeated.
type run struct {
	set      set
	ascii    [utf8.RuneSelf]bool
	repeated bool
}

func newRun(s set, repeated bool) *run {
	r := &run{set: s, repeated: repeated}
	for c := range r.ascii {
		r.ascii[c] = s.has(rune(c))
	}
	return r
}

func (r *run) has(c rune) bool {
	if c < utf8.RuneSelf {
		return r.ascii[c]
	}
	return r.set.has(c)
}
