package calendar

import (
	"errors"
	"fmt"
	"math/bits"
	"slices"
	"strconv"
	"strings"
	"time"
)

// Quartz is a cron expression as Oozie reads it: 1 is Sunday, and days may use L, W and #.
type Quartz struct {
	minutes, hours, months valueSet
	// A day must pass one of the rules that are not nil.
	dayOfMonth, dayOfWeek dayRule
	zone                  *time.Location
}

type valueSet uint64

func (s valueSet) has(value int) bool { return s>>value&1 != 0 }
func (s valueSet) size() int          { return bits.OnesCount64(uint64(s)) }

type dayRule func(date time.Time) bool

type quartzField struct {
	name        string
	least, most int
	words       []string
	note        string
}

var (
	minuteField  = quartzField{name: "minute", most: 59}
	hourField    = quartzField{name: "hour", most: 23}
	dayField     = quartzField{name: "day of the month", least: 1, most: 31}
	monthField   = quartzField{name: "month", least: 1, most: 12, words: strings.Fields("JAN FEB MAR APR MAY JUN JUL AUG SEP OCT NOV DEC")}
	weekdayField = quartzField{
		name: "weekday", least: 1, most: 7, words: strings.Fields("SUN MON TUE WED THU FRI SAT"), note: " (1 is Sunday in a coordinator)",
	}
)

// ParseQuartz reads five fields, to be matched in a zone of a fixed offset.
func ParseQuartz(expression string, zone *time.Location) (*Quartz, error) {
	q := &Quartz{zone: zone}
	if err := q.parse(strings.Split(strings.ToUpper(expression), " ")); err != nil {
		return nil, fmt.Errorf("%w %q: %w", ErrCron, expression, err)
	}
	return q, nil
}

func (q *Quartz) parse(fields []string) error {
	if len(fields) != 5 || slices.Contains(fields, "") {
		return errors.New(`it needs five fields (minute, hour, day, month, weekday) with one space between them, as in "0 2 * * *"`)
	}
	day, weekday := fields[2], fields[4]
	switch {
	case day == "?" && weekday == "?":
		return errors.New("only one of the day and the weekday can be ?")
	case day == "*" && weekday != "?":
		day = "?"
	case weekday == "*" && day != "?":
		weekday = "?"
	}
	var errs [5]error
	q.minutes, errs[0] = minuteField.set(fields[0])
	q.hours, errs[1] = hourField.set(fields[1])
	q.dayOfMonth, errs[2] = parseDayOfMonth(day)
	q.months, errs[3] = monthField.set(fields[3])
	q.dayOfWeek, errs[4] = parseDayOfWeek(weekday)
	for _, err := range errs {
		if err != nil {
			return err
		}
	}
	return nil
}

func (f quartzField) value(text string) (int, error) {
	if i := slices.Index(f.words, text); i >= 0 {
		return f.least + i, nil
	}
	n, err := strconv.ParseUint(text, 10, 8)
	if err != nil || int(n) < f.least || int(n) > f.most {
		return 0, fmt.Errorf("the %s must be from %d to %d%s, not %q", f.name, f.least, f.most, f.note, text)
	}
	return int(n), nil
}

// set reads a list of values and ranges, which may have steps and may wrap around.
func (f quartzField) set(list string) (set valueSet, err error) {
	size := f.most - f.least + 1
	for item := range strings.SplitSeq(list, ",") {
		span, stepText, stepped := strings.Cut(item, "/")
		firstText, lastText, ranged := strings.Cut(span, "-")
		// Quartz reads no step after a name.
		stepped = stepped && !slices.Contains(f.words, firstText)
		first, last, step := f.least, f.most, 1
		if span != "*" && (span != "" || !stepped) {
			if first, err = f.value(firstText); err == nil && ranged {
				last, err = f.value(lastText)
			} else if !stepped {
				last = first
			}
		}
		if err == nil && stepped {
			step, err = quartzField{name: "step of the " + f.name, least: 1, most: size}.value(stepText)
		}
		if err != nil {
			return 0, err
		}
		for offset := 0; offset <= (last-first+size)%size; offset += step {
			set |= 1 << (f.least + (first-f.least+offset)%size)
		}
	}
	return set, nil
}

func parseDayOfMonth(text string) (dayRule, error) {
	if text == "?" {
		return nil, nil
	}
	text, onWeekday := strings.CutSuffix(text, "W")
	back, fromEnd := strings.CutPrefix(text, "L")
	if !onWeekday && !fromEnd {
		set, err := dayField.set(text)
		return func(date time.Time) bool { return set.has(date.Day()) }, err
	}
	var n int
	var err error
	if count, found := strings.CutPrefix(back, "-"); fromEnd && found {
		n, err = quartzField{name: "number after L-", most: 30}.value(count)
	} else if text != "L" {
		n, err = dayField.value(text)
	}
	return func(date time.Time) bool {
		day, last := n, DaysInMonth(date)
		if fromEnd {
			day = last - n
		}
		if onWeekday && day >= 1 && day <= last {
			day = nearestWeekday(day, last, date.AddDate(0, 0, day-date.Day()).Weekday())
		}
		return day == date.Day()
	}, err
}

// nearestWeekday moves a day off the weekend without leaving its month.
func nearestWeekday(day, last int, weekday time.Weekday) int {
	switch {
	case weekday == time.Saturday && day == 1:
		return day + 2
	case weekday == time.Saturday:
		return day - 1
	case weekday == time.Sunday && day == last:
		return day - 2
	case weekday == time.Sunday:
		return day + 1
	}
	return day
}

func parseDayOfWeek(text string) (dayRule, error) {
	switch text {
	case "?":
		return nil, nil
	case "L":
		text = "SAT"
	}
	number := func(date time.Time) int { return int(date.Weekday()) + 1 }
	if name, isLast := strings.CutSuffix(text, "L"); isLast {
		weekday, err := weekdayField.value(name)
		return func(date time.Time) bool { return number(date) == weekday && date.Day()+7 > DaysInMonth(date) }, err
	}
	name, weekText, isNth := strings.Cut(text, "#")
	if !isNth {
		set, err := weekdayField.set(text)
		return func(date time.Time) bool { return set.has(number(date)) }, err
	}
	weekday, err := weekdayField.value(name)
	if err != nil {
		return nil, err
	}
	week, err := quartzField{name: "number after #", least: 1, most: 5}.value(weekText)
	return func(date time.Time) bool { return number(date) == weekday && (date.Day()+6)/7 == week }, err
}

// Next gives the first firing after a time, or zero if there is none.
func (q *Quartz) Next(after time.Time) time.Time {
	// The rarest day, such as a fifth Monday in February, comes round within this many years.
	const horizon = 41
	t := time.Unix(after.Unix(), 0).Truncate(time.Minute).Add(time.Minute).In(q.zone)
	for limit := t.AddDate(horizon, 0, 0); t.Before(limit); {
		switch {
		case !q.months.has(int(t.Month())):
			t = StartOf(t, Month, 1)
		case (q.dayOfMonth == nil || !q.dayOfMonth(t)) && (q.dayOfWeek == nil || !q.dayOfWeek(t)):
			t = StartOf(t, Day, 1)
		case !q.hours.has(t.Hour()) || q.minutes>>t.Minute() == 0:
			t = t.Add(time.Duration(60-t.Minute()) * time.Minute)
		default:
			return t.Add(time.Duration(bits.TrailingZeros64(uint64(q.minutes>>t.Minute()))) * time.Minute)
		}
	}
	return time.Time{}
}

// Advance implements Sequence.
func (q *Quartz) Advance(after, through time.Time, most int) (int, time.Time) {
	return advanceByDays(q.Next, q.hours.size()*q.minutes.size(), after, through, most)
}
