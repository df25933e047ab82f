package calendar

import (
	"fmt"
	"regexp"
	"strings"
	"time"

	"flowd/internal/java/dates"
)

// Notation is how Oozie's definitions write a time: to the minute, in the server's processing zone.
type Notation struct {
	Zone   *time.Location
	suffix string
}

// UTC is the notation of most sites.
var UTC = Notation{Zone: time.UTC, suffix: "Z"}

var processingZone = regexp.MustCompile(`^GMT[+-]\d{4}$`)

// NotationIn gives the notation of a processing zone: UTC, which the empty name means too, or GMT+hhmm.
func NotationIn(name string) (Notation, error) {
	if name == "" || name == "UTC" {
		return UTC, nil
	}
	zone, known := dates.Zone(name)
	if !known || !processingZone.MatchString(name) {
		return Notation{}, fmt.Errorf("%w %q; the processing zone is UTC or an offset such as GMT+0800", ErrZone, name)
	}
	return Notation{Zone: zone, suffix: strings.TrimPrefix(name, "GMT")}, nil
}

// Format writes a time.
func (n Notation) Format(t time.Time) string { return n.FormatReading(t.In(n.Zone)) }

// FormatReading writes what the clock shows in a time's own zone, as if that were the processing zone.
func (n Notation) FormatReading(t time.Time) string { return t.Format("2006-01-02T15:04") + n.suffix }

var writtenTime = regexp.MustCompile(`^(\d{1,4})-(\d{1,3})-(\d{1,3})T(\d{1,3}):(\d{1,3})$`)

// Parse reads a time, whose numbers need no padding.
func (n Notation) Parse(text string) (time.Time, error) {
	if wall, found := strings.CutSuffix(strings.TrimSpace(text), n.suffix); found && writtenTime.MatchString(wall) {
		var year, month, day, hour, minute int
		_, err := fmt.Sscanf(wall, "%d-%d-%dT%d:%d", &year, &month, &day, &hour, &minute)
		t := time.Date(year, time.Month(month), day, hour, minute, 0, 0, n.Zone)
		if err == nil && year > 1 && int(t.Month()) == month && t.Day() == day && t.Hour() == hour && t.Minute() == minute {
			return t, nil
		}
	}
	return time.Time{}, fmt.Errorf("%q is not a time of the form 2024-03-01T02:00%s", text, n.suffix)
}

// JavaZone finds a zone by an id that Oozie takes: an IANA name, an alias such as PST, or GMT+0530.
func JavaZone(id string) (*time.Location, error) {
	if zone, known := dates.Zone(id); known {
		return zone, nil
	}
	return nil, fmt.Errorf("%w %q; use a name such as Europe/Berlin, UTC or GMT+0530", ErrZone, id)
}

// ParseLocal reads a time as people write it: a date, or a date and a time, which are in a zone unless
// they end in an offset.
func ParseLocal(text string, zone *time.Location) (time.Time, error) {
	written := strings.Replace(strings.ToUpper(strings.TrimSpace(text)), " ", "T", 1)
	for _, layout := range []string{time.DateOnly, "2006-01-02T15:04", "2006-01-02T15:04:05"} {
		if wall, err := time.Parse(layout, written); err == nil {
			return firstInstant(wall, zone).UTC(), nil
		}
		for _, offset := range []string{"Z07:00", "Z0700"} {
			if t, err := time.Parse(layout+offset, written); err == nil {
				return t.UTC(), nil
			}
		}
	}
	return time.Time{}, fmt.Errorf("%q is not a time such as 2024-03-01, 2024-03-01 14:30 or 2024-03-01T14:30Z", text)
}
