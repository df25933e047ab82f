package value

import (
	"math"

	"flowd/engine/column"
	"flowd/engine/types"
)

// Duplicates says which value a map keeps of a key that a file repeats.
type Duplicates bool

// Delimited text keeps the first value. The other formats fill a Java map, which keeps the last.
const (
	KeepLast  Duplicates = false
	KeepFirst Duplicates = true
)

// fewKeys is the size up to which comparing all pairs of keys beats hashing them.
const fewKeys = 12

// UniqueKeys removes NULL and repeated keys from every map in a vector, at any depth.
func UniqueKeys(v *column.Vector, keep Duplicates) {
	for _, child := range v.Children {
		UniqueKeys(child, keep)
	}
	if v.Type.Kind != types.Map || hasUniqueKeys(v) {
		return
	}
	clean, keys := column.New(v.Type), v.Children[0]
	for row := range v.Len() {
		start, end := v.Span(row)
		var kept []int
		places := make(map[key]int, end-start)
		for i := start; i < end; i++ {
			switch place, seen := places[keyOf(keys, i)]; {
			case keys.Nulls[i]:
			case !seen:
				places[keyOf(keys, i)] = len(kept)
				kept = append(kept, i)
			case keep == KeepLast:
				kept[place] = i
			}
		}
		for _, i := range kept {
			clean.Children[0].AppendFrom(keys, i)
			clean.Children[1].AppendFrom(v.Children[1], i)
		}
		clean.EndRow()
	}
	*v.Children[0], *v.Children[1], v.Offsets = *clean.Children[0], *clean.Children[1], clean.Offsets
}

func hasUniqueKeys(v *column.Vector) bool {
	keys := v.Children[0]
	for row := range v.Len() {
		start, end := v.Span(row)
		var few [fewKeys]key
		var many map[key]bool
		if end-start > fewKeys {
			many = make(map[key]bool, end-start)
		}
		for i := range end - start {
			k := keyOf(keys, start+i)
			if keys.Nulls[start+i] || many[k] {
				return false
			}
			if many != nil {
				many[k] = true
				continue
			}
			for _, earlier := range few[:i] {
				if earlier == k {
					return false
				}
			}
			few[i] = k
		}
	}
	return true
}

// key is equal for equal values of one type.
type key struct {
	number int64
	text   string
}

func keyOf(v *column.Vector, row int) key {
	switch column.LayoutOf(v.Type) {
	case column.Ints:
		return key{number: v.Ints[row]}
	case column.Strings:
		return key{text: v.Strings[row]}
	case column.Floats:
		if f := v.Floats[row]; f != 0 && !math.IsNaN(f) {
			return key{number: int64(math.Float64bits(f))}
		} else if f == 0 {
			return key{}
		}
	}
	return key{text: v.Text(row)}
}
