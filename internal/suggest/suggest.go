// Package suggest finds the name that a user probably meant.
package suggest

import (
	"fmt"
	"strings"
)

// maxLength bounds the work spent on one pair of names.
const maxLength = 200

// Hint gives `; did you mean "x"?` for the known name nearest to a wrong one, or nothing if none is near.
func Hint(wrong string, known []string) string {
	if len(wrong) > maxLength {
		return ""
	}
	// A short name may be off by one edit, and a longer one by more.
	best, bestDistance := "", max(1, len(wrong)*2/5)+1
	for _, name := range known {
		if max(len(name)-len(wrong), len(wrong)-len(name)) > bestDistance {
			continue
		}
		d := distance(strings.ToLower(wrong), strings.ToLower(name))
		if d < min(len(wrong), len(name)) && (d < bestDistance || d == bestDistance && best != "" && name < best) {
			best, bestDistance = name, d
		}
	}
	if best == "" {
		return ""
	}
	return fmt.Sprintf("; did you mean %q?", best)
}

// distance counts the insertions, deletions, replacements and swaps that turn a into b.
func distance(a, b string) int {
	older, above, row := make([]int, len(b)+1), make([]int, len(b)+1), make([]int, len(b)+1)
	for j := range row {
		row[j] = j
	}
	for i := 1; i <= len(a); i++ {
		older, above, row = above, row, older
		row[0] = i
		for j := 1; j <= len(b); j++ {
			row[j] = min(above[j], row[j-1], above[j-1]) + 1
			if a[i-1] == b[j-1] {
				row[j] = min(row[j], above[j-1])
			}
			if i > 1 && j > 1 && a[i-1] == b[j-2] && a[i-2] == b[j-1] {
				row[j] = min(row[j], older[j-2]+1)
			}
		}
	}
	return row[len(b)]
}
