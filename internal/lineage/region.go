// Package lineage describes the parts of tables that statements read and write, and tells whether two parts meet.
// The engine and the history of runs share it.
package lineage

import (
	"cmp"
	"slices"
	"strconv"
	"strings"
)

// Range is the values of one partition key between two bounds. An empty bound is none.
type Range struct {
	Key  string `json:"key"`
	From string `json:"from,omitempty"`
	To   string `json:"to,omitempty"`
	// AfterFrom and BeforeTo leave the bounds themselves out.
	AfterFrom bool `json:"after_from,omitempty"`
	BeforeTo  bool `json:"before_to,omitempty"`
	// Numeric compares values as numbers, not as texts.
	Numeric bool `json:"numeric,omitempty"`
}

// AnyTime ends a date that is an upper bound, to take in the texts in which a time follows that date.
const AnyTime = "~"

// Exactly is the range of one value.
func Exactly(key, value string) Range { return Range{Key: key, From: value, To: value} }

// Single reports whether the range is one value.
func (r Range) Single() bool { return r.From != "" && r.From == r.To && !r.AfterFrom && !r.BeforeTo }

func (r Range) unbounded() bool { return r.From == "" && r.To == "" }

// compare orders two values. As numbers, texts that are none cannot be ordered.
func compare(a, b string, numeric bool) (order int, known bool) {
	if !numeric {
		return strings.Compare(a, b), true
	}
	if x, err := strconv.ParseInt(a, 10, 64); err == nil {
		if y, err := strconv.ParseInt(b, 10, 64); err == nil {
			return cmp.Compare(x, y), true
		}
	}
	x, errX := strconv.ParseFloat(a, 64)
	y, errY := strconv.ParseFloat(b, 64)
	return cmp.Compare(x, y), errX == nil && errY == nil
}

// below reports whether all of r is known to lie below all of other.
func (r Range) below(other Range) bool {
	text := r
	if r.Numeric {
		text = other
	}
	// A stretch of texts is no stretch of numbers: "10" lies between "1" and "2".
	if r.To == "" || other.From == "" || r.Numeric != other.Numeric && !text.Single() {
		return false
	}
	order, known := compare(r.To, other.From, r.Numeric || other.Numeric)
	return known && (order < 0 || order == 0 && (r.BeforeTo || other.AfterFrom))
}

// Narrow gives the values that are in both ranges, or false if one range cannot say that.
func (r Range) Narrow(other Range) (Range, bool) {
	if r.unbounded() {
		return other, true
	} else if other.unbounded() || r.Numeric != other.Numeric {
		return r, other.unbounded()
	}
	if order, _ := compare(other.From, r.From, r.Numeric); other.From != "" && (r.From == "" || order > 0 || order == 0 && other.AfterFrom) {
		r.From, r.AfterFrom = other.From, other.AfterFrom
	}
	if order, _ := compare(other.To, r.To, r.Numeric); other.To != "" && (r.To == "" || order < 0 || order == 0 && other.BeforeTo) {
		r.To, r.BeforeTo = other.To, other.BeforeTo
	}
	return r, true
}

// Region is the partitions whose values lie in a range for each key, in the table's order of keys. It takes in
// partitions that do not exist. Without ranges it is the whole table.
type Region []Range

// Of gives the range of a key.
func (g Region) Of(key string) Range {
	if i := slices.IndexFunc(g, func(r Range) bool { return r.Key == key }); i >= 0 {
		return g[i]
	}
	return Range{Key: key}
}

// Whole reports whether the region is all of its table.
func (g Region) Whole() bool {
	return !slices.ContainsFunc(g, func(r Range) bool { return !r.unbounded() })
}

// Empty reports whether no partition can be in the region.
func (g Region) Empty() bool { return !g.Overlaps(g) }

// Overlaps is false only if no partition can be in both regions.
func (g Region) Overlaps(other Region) bool {
	return !slices.ContainsFunc(g, func(r Range) bool {
		theirs := other.Of(r.Key)
		return r.below(theirs) || theirs.below(r)
	})
}

// Covers reports whether a region of single values, as statements write them, holds all of another.
func (g Region) Covers(other Region) bool {
	return !slices.ContainsFunc(g, func(r Range) bool {
		theirs := other.Of(r.Key)
		order, known := compare(r.From, theirs.From, r.Numeric || theirs.Numeric)
		return !r.unbounded() && (!r.Single() || !theirs.Single() || !known || order != 0)
	})
}

// String spells a partition as dt=2024-01-05/hr=3, and a range as 2024-01-01<=dt<2024-01-08. The whole table is "".
func (g Region) String() string {
	less := map[bool]string{true: "<", false: "<="}
	var parts []string
	for _, r := range g {
		text := r.Key
		switch {
		case r.unbounded():
			continue
		case r.Single():
			text += "=" + r.From
		default:
			if r.From != "" {
				text = r.From + less[r.AfterFrom] + text
			}
			if r.To != "" {
				text += less[r.BeforeTo] + r.To
			}
		}
		parts = append(parts, text)
	}
	return strings.Join(parts, "/")
}

// Stem is the text by which a region is indexed: what the names of its partitions have in common, from the first
// key with a bound. If a region overlaps another, its Stem begins one of the other's Stems, or the reverse.
func (g Region) Stem() string {
	if first := slices.IndexFunc(g, func(r Range) bool { return !r.unbounded() }); first >= 0 {
		return g[first:].stem()
	}
	return ""
}

// Stems gives the region's stem from each of its keys on.
func (g Region) Stems() []string {
	stems := make([]string, len(g))
	for i := range g {
		stems[i] = g[i:].stem()
	}
	return stems
}

func (g Region) stem() string {
	var stem strings.Builder
	for _, r := range g {
		from, to, shared := r.From, r.To, 0
		// Numbers between two others begin as they do only if both are whole, positive and equally long.
		if r.Numeric && (len(from) != len(to) || strings.Trim(from+to, "0123456789") != "") {
			from = ""
		}
		for shared < min(len(from), len(to)) && from[shared] == to[shared] {
			shared++
		}
		// Without leading zeros, since hr=3 asks for hr=03 too.
		stem.WriteString(r.Key + "=" + strings.TrimLeft(from[:shared], "0"))
		if !r.Single() || from == "" {
			break
		}
		stem.WriteByte('/')
	}
	return stem.String()
}
