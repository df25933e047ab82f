package calendar_test

import (
	"fmt"
	"testing"
	"time"

	"pgregory.net/rapid"

	"flowd/workflow/calendar"
)

var awkwardZones = []string{"UTC", "Europe/Berlin", "America/Los_Angeles", "America/Sao_Paulo", "Australia/Lord_Howe", "Asia/Kolkata", "Pacific/Apia"}

func pick[T any](t *rapid.T, label string, values ...T) T {
	return rapid.SampledFrom(values).Draw(t, label)
}

func drawTimes(t *rapid.T) calendar.Times {
	name := pick(t, "zone", awkwardZones...)
	zone, _ := calendar.Zone(name)
	// The starts run from 2010 to 2040, past the transitions that zone files list one by one.
	times := calendar.Times{Start: time.Unix(60*rapid.Int64Range(21_000_000, 37_000_000).Draw(t, "start"), 0).UTC()}
	clock := pick(t, "minute", "0", "30", "*/20") + " " + pick(t, "hour", "0", "2", "0-3", "*/6", "23")
	var err error
	switch pick(t, "kind", "period", "cron", "every", "quartz") {
	case "period":
		unit := pick(t, "unit", calendar.Minute, calendar.Day, calendar.Week, calendar.Month)
		period := calendar.Period{Count: pick(t, "count", 1, 2, 7, 90), Unit: unit, Aligned: unit != calendar.Minute && rapid.Bool().Draw(t, "aligned")}
		times.Sequence = period.From(times.Start.In(zone))
	case "cron":
		times.Sequence, err = calendar.Parse(clock+" "+pick(t, "days", "* * *", "* * 0", "1,31 * *", "13 3,10 5"), name)
	case "every":
		times.Sequence, err = calendar.Parse("@every "+pick(t, "period", "1s", "90s", "7h"), name)
	case "quartz":
		times.Sequence, err = calendar.ParseQuartz(clock+" "+pick(t, "days", "* * *", "L * ?", "LW * *", "1W * 6L", "? * 2#5", "* NOV-FEB FRI-MON"), time.UTC)
	}
	if err != nil {
		t.Fatal(err)
	}
	return times
}

// Whatever jumps to a time must agree with stepping to it.
func TestJumpsAgreeWithSteps(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		times := drawTimes(t)
		number := rapid.IntRange(1, 600).Draw(t, "number")
		previous, at := time.Time{}, times.From(times.Start)
		for range number - 1 {
			if previous, at = at, times.Next(at); !at.After(previous) {
				t.Fatalf("%v follows %v", at, previous)
			}
		}
		ended := times
		ended.End = at
		got := fmt.Sprint(times.Time(number), times.Number(at), times.Last(at), times.Last(at.Add(-time.Millisecond)),
			times.Number(at.Add(time.Millisecond)), ended.Time(number), ended.Next(previous), ended.Last(at.AddDate(1, 0, 0)), ended.Count(time.Time{}, at))
		if want := fmt.Sprint(at, number, at, previous, 0, time.Time{}, time.Time{}, previous, number-1); got != want {
			t.Fatalf("\n got %s\nwant %s", got, want)
		}
	})
}

// counted counts the steps of a sequence.
type counted struct {
	calendar.Sequence
	steps *int
}

func (c counted) Next(after time.Time) time.Time {
	*c.steps++
	return c.Sequence.Next(after)
}

func TestAFarTimeIsFoundWithoutSteppingToIt(t *testing.T) {
	start, far := time.Date(1970, 1, 1, 0, 0, 0, 0, time.UTC), time.Date(2070, 1, 1, 0, 0, 0, 0, time.UTC)
	quartz, _ := calendar.ParseQuartz("* * * * *", time.UTC)
	cron, _ := calendar.Parse("* * * * *", "")
	for _, sequence := range []calendar.Sequence{calendar.Period{Count: 1, Unit: calendar.Minute}.From(start), quartz, cron} {
		steps, number := 0, int(far.Unix()/60)+1
		times := calendar.Times{Sequence: counted{sequence, &steps}, Start: start}
		if times.Number(far) != number || !times.Time(number).Equal(far) || !times.Last(far.Add(time.Second)).Equal(far) || steps > 50 {
			t.Errorf("%T: number %d, time %v, after %d steps", sequence, times.Number(far), times.Time(number), steps)
		}
	}
}

func TestQuartzDays(t *testing.T) {
	for days, want := range map[string]string{
		"1W * ?":      "05-03 06-01 07-01", // 1 May 2021 is a Saturday.
		"31W * ?":     "05-31 07-30 08-31",
		"30W * ?":     "05-31 06-30 07-30",
		"L-1W * ?":    "05-31 06-29 07-30",
		"? * L":       "05-01 05-08 05-15",
		"? * fril":    "05-28 06-25 07-30",
		"? * MON#1":   "05-03 06-07 07-05",
		"30-2/2 * *":  "05-01 05-30 06-01",
		"/15 JUL/2 *": "07-01 07-16 07-31",
	} {
		quartz, err := calendar.ParseQuartz("0 0 "+days, time.UTC)
		if err != nil {
			t.Fatal(err)
		}
		first := quartz.Next(time.Date(2021, 4, 30, 12, 0, 0, 0, time.UTC))
		second := quartz.Next(first)
		if got := first.Format("01-02 ") + second.Format("01-02 ") + quartz.Next(second).Format("01-02"); got != want {
			t.Errorf("%s: got %s, want %s", days, got, want)
		}
	}
	for _, days := range []string{"* * 0", "* * 8", "? * ?", "L,1 * ?", "W * ?", "32W * ?", "L-31 * ?", "L5 * ?", "? * 2#6", "? * 1,2L", "*/0 * *", "1, * *", "* 13 *", "* * MONDAYS"} {
		if _, err := calendar.ParseQuartz("0 0 "+days, time.UTC); err == nil {
			t.Errorf("%s was accepted", days)
		}
	}
}
