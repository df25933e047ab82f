package tpc

import (
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"
)

// Check compares printed rows with the lines of an answer.
func Check(rows [][]string, lines []string) error {
	if len(rows) != len(lines) {
		return fmt.Errorf("got %d rows, want %d", len(rows), len(lines))
	}
	for i, line := range lines {
		if !slices.EqualFunc(rows[i], strings.Split(line, "|"), sameField) {
			return fmt.Errorf("row %d:\n got %s\nwant %s", i+1, strings.Join(rows[i], "|"), line)
		}
	}
	return nil
}

// rounding is the last place to which Hive, at the least, keeps a quotient or a mean, also one that is used further.
const rounding = 1e-6

// sameField allows a number to differ by the rounding to Hive's scale, or by that of a double.
func sameField(got, want string) bool {
	if got == want || got == "NULL" && want == "" {
		return true
	}
	a, errA := strconv.ParseFloat(got, 64)
	b, errB := strconv.ParseFloat(want, 64)
	return errA == nil && errB == nil && math.Abs(a-b) <= max(rounding, math.Abs(b)*1e-12)
}
