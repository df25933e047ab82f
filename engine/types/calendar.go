package types

import "flowd/internal/java/dates"

// Dates count days from 1970-01-01 in Java's calendar, which Hive's files also use.

// FloorDiv divides by a positive number, rounding down.
func FloorDiv(n, divisor int64) int64 { return dates.FloorDiv(n, divisor) }

// DaysOf returns the date of a year, month and day. A month or day out of range rolls over.
func DaysOf(year, month, day int) int64 { return dates.DaysOf(year, month, day) }

// Civil splits a date into its year, month and day.
func Civil(date int64) (year, month, day int) { return dates.Civil(date) }

// AddMonths moves a date by whole months. A day that the target month lacks becomes its last.
func AddMonths(date, months int64) int64 {
	year, month, day := Civil(date)
	month += int(months)
	return min(DaysOf(year, month, day), DaysOf(year, month+1, 1)-1)
}
