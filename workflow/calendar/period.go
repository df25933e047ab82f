package calendar

import (
	"fmt"
	"strings"
	"time"

	"flowd/internal/java/dates"
)

// Unit is a unit of time, under Oozie's name.
type Unit string

// The units. Minutes and hours have a fixed length; the others keep the wall clock.
const (
	Minute Unit = "MINUTE"
	Hour   Unit = "HOUR"
	Day    Unit = "DAY"
	Week   Unit = "WEEK"
	Month  Unit = "MONTH"
	Year   Unit = "YEAR"
)

const secondsPerDay = 86400

// unitSeconds gives each unit's average length.
var unitSeconds = map[Unit]int64{Minute: 60, Hour: 3600, Day: secondsPerDay, Week: 7 * secondsPerDay, Month: 2629746, Year: 31556952}

// ParseUnit reads the name of a unit, which must be in capitals.
func ParseUnit(name string) (Unit, error) {
	if unitSeconds[Unit(name)] == 0 {
		return "", fmt.Errorf("the unit must be MINUTE, HOUR, DAY, WEEK, MONTH or YEAR, in capitals, not %q", name)
	}
	return Unit(name), nil
}

// Add adds units to a time in its zone, as Java's calendar does. A missing day of the month is clamped.
func Add(t time.Time, n int64, unit Unit) time.Time {
	// Going no further than this keeps the arithmetic from overflowing.
	most := 100_000 * unitSeconds[Year] / unitSeconds[unit]
	n = min(max(n, -most), most)
	switch {
	case n == 0:
		return t
	case unit == Month:
		return addMonths(t, int(n))
	case unit == Year:
		return addMonths(t, 12*int(n))
	case unit == Day || unit == Week:
		return addDays(t, n*unitSeconds[unit])
	}
	return time.Unix(t.Unix()+n*unitSeconds[unit], 0).In(t.Location())
}

// addDays corrects for a change of the zone's offset, unless that would change the date.
func addDays(t time.Time, seconds int64) time.Time {
	zone := t.Location()
	moved := t.Unix() + seconds
	corrected := time.Unix(moved+dates.Offset(t.Unix(), zone)-dates.Offset(moved, zone), 0).In(zone)
	if dateOf(corrected) == dateOf(t)+seconds/secondsPerDay {
		return corrected
	}
	return time.Unix(moved, 0).In(zone)
}

func addMonths(t time.Time, n int) time.Time {
	year, month, day := t.Date()
	month += time.Month(n)
	return atReading(time.Date(year, month, min(day, lastDay(year, month)), t.Hour(), t.Minute(), t.Second(), 0, time.UTC), t.Location())
}

func atReading(wall time.Time, zone *time.Location) time.Time {
	return time.Unix(dates.Instant(wall.Unix(), zone), 0).In(zone)
}

// dateOf counts the days from 1970 to a time's date in its zone.
func dateOf(t time.Time) int64 { return dates.FloorDiv(reading(t).Unix(), secondsPerDay) }

func lastDay(year int, month time.Month) int {
	return time.Date(year, month+1, 0, 0, 0, 0, 0, time.UTC).Day()
}

// DaysInMonth is the length of a time's month in its zone.
func DaysInMonth(t time.Time) int { return lastDay(t.Year(), t.Month()) }

// HoursInDay is the length of a time's day in its zone: 23, 24 or 25.
func HoursInDay(t time.Time) int {
	return int(StartOf(t, Day, 1).Sub(StartOf(t, Day, 0)).Round(time.Hour) / time.Hour)
}

// StartOf gives the midnight that begins the day, the week (on Sunday) or the month n after a time's own.
func StartOf(t time.Time, unit Unit, n int) time.Time {
	year, month, day := t.Date()
	switch unit {
	case Month:
		month, day = month+time.Month(n), 1
	case Week:
		day += 7*n - int(t.Weekday())
	default:
		day += n
	}
	return atReading(time.Date(year, month, day, 0, 0, 0, 0, time.UTC), t.Location())
}

// Period is the frequency of a coordinator or a dataset.
type Period struct {
	Count int  `json:"count"`
	Unit  Unit `json:"unit"`
	// Aligned moves the first time on to the next start of a day, a week or a month.
	Aligned bool `json:"aligned,omitempty"`
}

func (p Period) String() string {
	text := "every " + strings.ToLower(string(p.Unit))
	if p.Count != 1 {
		text = fmt.Sprintf("every %d %ss", p.Count, strings.ToLower(string(p.Unit)))
	}
	if p.Aligned {
		text += ", at its end"
	}
	return text
}

// Step moves a time by n periods.
func (p Period) Step(t time.Time, n int) time.Time { return Add(t, int64(n)*int64(p.Count), p.Unit) }

// Series is the times of a period. Each is computed from the first, so a clamped day does not carry on.
type Series struct {
	Period
	// First is in the zone whose wall clock the series keeps.
	First time.Time
}

// From gives the period's times from a start, in the start's zone.
func (p Period) From(start time.Time) Series {
	if p.Aligned {
		start = StartOf(start, p.Unit, 1)
	}
	return Series{Period: p, First: start}
}

// At gives the time k periods after the first.
func (s Series) At(k int) time.Time { return s.Step(s.First, k) }

// Index gives the k of the last time at or before t, or -1 if there is none.
func (s Series) Index(t time.Time) int {
	if t.Before(s.First) {
		return -1
	}
	k := int((t.Unix() - s.First.Unix()) / (unitSeconds[s.Unit] * int64(s.Count)))
	for s.At(k).After(t) {
		k--
	}
	for next := s.At(k + 1); !next.After(t) && next.After(s.At(k)); next = s.At(k + 1) {
		k++
	}
	return k
}

// Next gives the first time after another.
func (s Series) Next(after time.Time) time.Time { return s.At(s.Index(after) + 1) }

// Advance implements Sequence.
func (s Series) Advance(after, through time.Time, most int) (int, time.Time) {
	before := s.Index(after)
	count := min(most, s.Index(through)-before)
	if count <= 0 {
		return 0, time.Time{}
	}
	return count, s.At(before + count)
}
