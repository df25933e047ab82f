package calendar

import (
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/robfig/cron/v3"

	"flowd/internal/java/dates"
)

// ErrCron is the error for an expression that is not a usable schedule.
var ErrCron = errors.New("invalid cron expression")

// Cron is a standard cron schedule in a time zone. It goes by the wall clock: a time that the clock
// skips fires once, at the end of the gap, and a time that it repeats fires once, the first time.
type Cron struct {
	// wall works on wall-clock readings, which are written as times in UTC.
	wall *cron.SpecSchedule
	// every is the period of an @every schedule, which has no wall.
	every time.Duration
	zone  *time.Location
}

var cronParser = cron.NewParser(cron.SecondOptional | cron.Minute | cron.Hour | cron.Dom | cron.Month | cron.Dow | cron.Descriptor)

// Parse reads five fields (minute, hour, day, month, weekday), six with the second first, a
// descriptor such as @daily, or "@every 90s".
func Parse(expression, timezone string) (*Cron, error) {
	zone, err := Zone(timezone)
	if err != nil {
		return nil, err
	}
	c := &Cron{zone: zone}
	if err := c.parse(strings.Fields(strings.ToLower(expression))); err != nil {
		return nil, fmt.Errorf("%w %q: %w", ErrCron, expression, err)
	}
	return c, nil
}

func (c *Cron) parse(fields []string) (err error) {
	switch {
	case len(fields) == 2 && fields[0] == "@every":
		c.every, err = time.ParseDuration(fields[1])
		if err != nil || c.every < time.Second || c.every%time.Second != 0 {
			return errors.New("@every takes whole seconds, minutes or hours, such as 30s or 1h30m")
		}
		return nil
	case len(fields) > 0 && strings.Contains(fields[0], "="):
		return errors.New("give the zone as the schedule's timezone")
	case slices.Contains(fields, "?"):
		return errors.New("? belongs to Quartz's cron, which numbers weekdays differently; here use *, and 0 or 7 for Sunday")
	case quartzOnly(fields):
		return errors.New("L, W and # belong to Quartz's cron, which only a coordinator takes; here list the days, as in 1-7 or mon")
	case len(fields) == 5 || len(fields) == 6:
		fields[len(fields)-1] = sundayAsZero(fields[len(fields)-1])
	case len(fields) != 1 || fields[0][0] != '@':
		return errors.New(`it needs five fields (minute, hour, day, month, weekday), as in "0 2 * * *"`)
	}
	schedule, err := cronParser.Parse(strings.Join(fields, " "))
	if err != nil {
		return err
	}
	c.wall = schedule.(*cron.SpecSchedule) // Only @every gives another type.
	c.wall.Location = time.UTC
	if c.nextReading(time.Unix(0, 0).UTC()).IsZero() {
		return errors.New("there is no such day, so it would never fire")
	}
	return nil
}

// quartzOnly reports whether a day field has Quartz's L, W or #, which wed does not count as.
func quartzOnly(fields []string) bool {
	return len(fields) >= 5 && strings.ContainsAny(fields[len(fields)-3]+strings.ReplaceAll(fields[len(fields)-1], "wed", ""), "lw#")
}

// sundayAsZero rewrites the weekday 7, which standard cron allows and the parser does not.
func sundayAsZero(weekdays string) string {
	items := strings.Split(weekdays, ",")
	for i, item := range items {
		days, stepText, stepped := strings.Cut(item, "/")
		first, last, _ := strings.Cut(days, "-")
		switch {
		case days == "7" || days == "7-7":
			items[i] = "0"
		case last != "7" && (last != "sun" || first == "sun"):
		case !stepped:
			items[i] = first + "-6,0"
		default:
			items[i] = first + "-6/" + stepText
			from, _ := strconv.Atoi(first)
			if step, _ := strconv.Atoi(stepText); step > 0 && (7-from)%step == 0 {
				items[i] += ",0"
			}
		}
	}
	return strings.Join(items, ",")
}

// Next gives the first firing after a time, in the schedule's zone.
func (c *Cron) Next(after time.Time) time.Time {
	if c.wall == nil {
		return c.periodStart(c.periodOf(after) + 1)
	}
	for wall := c.nextReading(reading(after.In(c.zone))); !wall.IsZero(); wall = c.nextReading(wall) {
		if instant := firstInstant(wall, c.zone); instant.After(after) {
			return instant
		}
	}
	return time.Time{}
}

// periodOf counts from the epoch, which keeps the times of @every the same across restarts.
func (c *Cron) periodOf(t time.Time) int64 {
	return dates.FloorDiv(t.Unix(), int64(c.every/time.Second))
}

func (c *Cron) periodStart(period int64) time.Time {
	return time.Unix(period*int64(c.every/time.Second), 0).In(c.zone)
}

// Advance implements Sequence.
func (c *Cron) Advance(after, through time.Time, most int) (int, time.Time) {
	if c.wall != nil {
		const values = 1<<60 - 1 // The library keeps a flag above the values.
		perDay := valueSet(c.wall.Second&values).size() * valueSet(c.wall.Minute&values).size() * valueSet(c.wall.Hour&values).size()
		return advanceByDays(c.Next, perDay, after, through, most)
	}
	count := min(int64(most), c.periodOf(through)-c.periodOf(after))
	if count <= 0 {
		return 0, time.Time{}
	}
	return int(count), c.periodStart(c.periodOf(after) + count)
}

// nextReading looks further than the library's five years, since leap days can be eight apart.
func (c *Cron) nextReading(after time.Time) time.Time {
	if next := c.wall.Next(after); !next.IsZero() {
		return next
	}
	return c.wall.Next(after.AddDate(4, 0, 0))
}

// reading is what the wall clock shows at a time.
func reading(t time.Time) time.Time {
	_, offset := t.Zone()
	return t.UTC().Add(time.Duration(offset) * time.Second)
}

// firstInstant is the earliest time at which a zone's clock has reached a reading.
func firstInstant(wall time.Time, zone *time.Location) time.Time {
	// No zone is a day ahead of UTC, so the search starts before the reading and goes through the
	// zone's periods of one offset each.
	for from := wall.Add(-24 * time.Hour).In(zone); ; {
		instant := from.Add(max(0, wall.Sub(reading(from))))
		_, end := from.ZoneBounds()
		if end.IsZero() || instant.Before(end) || !end.After(from) {
			return instant
		}
		from = end
	}
}
