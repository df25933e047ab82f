package calendar

import (
	"math"
	"time"
)

// Sequence is a rising sequence of times in whole seconds.
type Sequence interface {
	// Next gives the first time after another, or zero if there is none.
	Next(after time.Time) time.Time
	// Advance passes at most so many of the times after one time and up to another. It gives their
	// count and the last of them.
	Advance(after, through time.Time, most int) (count int, last time.Time)
}

// Times is the part of a sequence from a start up to, and without, an end. Its times are in UTC, and
// the zero time stands for none.
type Times struct {
	// Sequence is nil if there are no times at all.
	Sequence Sequence
	// Start and End may be zero, for no bound. Times are numbered only if there is a Start.
	Start, End time.Time
}

// The bounds of all times.
var (
	earliest = time.Date(1900, 1, 1, 0, 0, 0, 0, time.UTC)
	latest   = time.Date(9999, 12, 31, 23, 59, 59, 0, time.UTC)
)

func justBefore(t time.Time) time.Time { return t.Add(-time.Nanosecond) }

// clamp moves a time to just before the start or the end if it lies beyond them.
func (ts Times) clamp(t time.Time) time.Time {
	low, high := earliest, latest
	if ts.Start.After(low) {
		low = justBefore(ts.Start)
	}
	if !ts.End.IsZero() && ts.End.Before(high) {
		high = justBefore(ts.End)
	}
	if t.After(high) {
		t = high
	}
	if t.Before(low) {
		return low
	}
	return t
}

// Next gives the first time after another.
func (ts Times) Next(after time.Time) time.Time {
	if ts.Sequence == nil {
		return time.Time{}
	}
	if next := ts.Sequence.Next(ts.clamp(after)); !next.After(ts.clamp(latest)) {
		return next.UTC()
	}
	return time.Time{}
}

// From gives the first time at or after another.
func (ts Times) From(t time.Time) time.Time { return ts.Next(justBefore(t)) }

// Last gives the last time at or before another.
func (ts Times) Last(through time.Time) time.Time {
	found := func(from int64) bool {
		next := ts.From(time.Unix(from, 0))
		return !next.IsZero() && !next.After(through)
	}
	// The search looks ever further back until it sees a time, and then halves the distance.
	floor, high := ts.clamp(earliest).Unix(), ts.clamp(through).Unix()+1
	low := high - 1
	for span := int64(60); !found(low); span *= 4 {
		if low <= floor {
			return time.Time{}
		}
		low, high = max(floor, low-span), low
	}
	for high-low > 1 {
		if middle := low + (high-low)/2; found(middle) {
			low = middle
		} else {
			high = middle
		}
	}
	return ts.From(time.Unix(low, 0))
}

// Count gives the number of times after one time and up to another.
func (ts Times) Count(after, through time.Time) int {
	if ts.Sequence == nil {
		return 0
	}
	count, _ := ts.Sequence.Advance(ts.clamp(after), ts.clamp(through), math.MaxInt)
	return count
}

// Number gives a time's place, from 1, or 0 if it is not one of the times or they have no start.
func (ts Times) Number(t time.Time) int {
	if ts.Start.IsZero() || !ts.From(t).Equal(t) {
		return 0
	}
	return ts.Count(earliest, t)
}

// Time gives the time of a number.
func (ts Times) Time(number int) time.Time {
	if ts.Sequence == nil || ts.Start.IsZero() {
		return time.Time{}
	}
	if count, last := ts.Sequence.Advance(ts.clamp(earliest), ts.clamp(latest), number); count == number {
		return last.UTC()
	}
	return time.Time{}
}

// advanceByDays is Advance for a cron, which fires equally often on each day that it fires at all,
// and so can pass a whole day at once. The times of next are in the cron's zone.
func advanceByDays(next func(time.Time) time.Time, perDay int, after, through time.Time, most int) (count int, last time.Time) {
	for count < most {
		t := next(after)
		if t.IsZero() || t.After(through) {
			break
		}
		midnight := t.Add(-time.Duration(reading(t).Unix()-dateOf(t)*secondsPerDay) * time.Second)
		end := midnight.Add(24 * time.Hour)
		since, until := t.ZoneBounds()
		plain := since.Before(midnight.Add(-24*time.Hour)) && (until.IsZero() || until.After(end))
		// The last time is always reached by a single step.
		if plain && after.Before(midnight) && count+perDay < most {
			if following := next(justBefore(end)); !following.IsZero() && !following.After(through) {
				count, after = count+perDay, justBefore(end)
				continue
			}
		}
		count, last, after = count+1, t, t
	}
	return count, last
}
