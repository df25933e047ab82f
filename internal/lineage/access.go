package lineage

import (
	"cmp"
	"net/url"
	"slices"
	"strings"
)

// Mode says what a statement did to a table.
type Mode string

// The modes.
const (
	Read      Mode = "read"
	Overwrite Mode = "overwrite"
	Append    Mode = "append"
	Delete    Mode = "delete"
	// Create makes a table that is certain to have no rows.
	Create Mode = "create"
	// Attach points the table or a partition at files that something else wrote.
	Attach Mode = "attach"
	// Define changes the catalog and no rows.
	Define Mode = "define"
)

// Replaces reports whether nothing is left of the rows that were there.
func (m Mode) Replaces() bool { return m == Overwrite || m == Delete || m == Create }

// The limits that keep a record small, however many partitions its statement touches.
const (
	// MaxReadNames and MaxWrittenNames are how many partitions an Access names.
	MaxReadNames    = 20
	MaxWrittenNames = 1000
	// MaxRegions is how many regions it has.
	MaxRegions = 200
)

// Access is what one statement did to one table or view.
type Access struct {
	// Table is database.name.
	Table string `json:"table"`
	View  bool   `json:"view,omitempty"`
	Mode  Mode   `json:"mode"`
	// Count is the number of partitions, and Partitions names the first of them, as Hive does.
	Count      int      `json:"count,omitempty"`
	Partitions []string `json:"partitions,omitempty"`
	// Regions are what a read asked for, whether it existed or not, or enclose a write of too many partitions to name.
	Regions []Region `json:"regions,omitempty"`
	// Filter is the part of a read's condition on partitions that Regions cannot express.
	Filter *Filter `json:"filter,omitempty"`
	// Last is the greatest partition that a read without an upper bound found.
	Last string `json:"last,omitempty"`
}

// Filter is a condition on partition keys.
type Filter struct {
	// Text is HiveQL, and Types gives the type of each key in it.
	Text  string            `json:"text"`
	Types map[string]string `json:"types"`
}

// Parts gives the regions that the access reaches.
func (a *Access) Parts() []Region {
	switch {
	case a.Mode == Read || a.Regions != nil:
		return a.Regions
	case a.Count == 0:
		return []Region{{}}
	}
	parts := make([]Region, len(a.Partitions))
	for i, name := range a.Partitions {
		parts[i] = ParsePartition(name)
	}
	return parts
}

// ParsePartition reads a partition's name, with Hive's %XX escapes.
func ParsePartition(name string) Region {
	unescape := func(text string) string {
		if plain, err := url.PathUnescape(text); err == nil {
			return plain
		}
		return text
	}
	var region Region
	for element := range strings.SplitSeq(name, "/") {
		key, value, _ := strings.Cut(element, "=")
		region = append(region, Exactly(unescape(key), unescape(value)))
	}
	return region
}

// Touched is the access to some partitions, or without any to the whole table.
func Touched(table string, mode Mode, partitions []string) Access {
	partitions = slices.Compact(slices.Sorted(slices.Values(partitions)))
	a := Access{Table: table, Mode: mode, Count: len(partitions), Partitions: partitions}
	if mode == Read && a.Count == 0 {
		a.Regions = []Region{{}}
	} else if a.Count > MaxWrittenNames || mode == Read {
		a.Partitions = slices.Clone(partitions[:min(a.Count, MaxReadNames)])
		for chunk := range slices.Chunk(partitions, (a.Count+MaxRegions-1)/MaxRegions) {
			a.Regions = append(a.Regions, enclose(chunk))
		}
	}
	return a
}

func enclose(partitions []string) Region {
	region := ParsePartition(partitions[0])
	for _, name := range partitions[1:] {
		for i, r := range ParsePartition(name) {
			region[i].From, region[i].To = min(region[i].From, r.From), max(region[i].To, r.To)
		}
	}
	return region
}

// CompareValues orders the values of partitions as people do, with 9 before 10.
func CompareValues(a, b string) int {
	if a == b || !wholeNumber(a) || !wholeNumber(b) {
		return cmp.Compare(a, b)
	}
	order, _ := compare(a, b, true)
	return order
}

func wholeNumber(text string) bool { return strings.Trim(text, "0123456789") == "" }

// Masked hides secrets in a copy of some accesses. A bound or a filter that holds one is left out, which can
// only widen the access.
func Masked(accesses []Access, mask func(string) string) []Access {
	secret := func(text string) bool { return mask(text) != text }
	accesses = slices.Clone(accesses)
	for i := range accesses {
		a := &accesses[i]
		regions, hidden := slices.Clone(a.Parts()), false
		for j := range regions {
			regions[j] = slices.Clone(regions[j])
			for k, r := range regions[j] {
				if secret(r.From) || secret(r.To) {
					regions[j][k], hidden = Range{Key: r.Key}, true
				}
			}
		}
		if hidden {
			a.Regions = regions
		}
		named := func(name string) bool { return secret(ParsePartition(name).String()) }
		if a.Table, a.Partitions = mask(a.Table), slices.DeleteFunc(slices.Clone(a.Partitions), named); named(a.Last) {
			a.Last = ""
		}
		if a.Filter != nil && secret(a.Filter.Text) {
			a.Filter = nil
		}
	}
	return accesses
}
