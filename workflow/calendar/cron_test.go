package calendar

import (
	"errors"
	"fmt"
	"strings"
	"testing"
	"time"

	"pgregory.net/rapid"
)

func TestNext(t *testing.T) {
	for _, c := range []struct{ name, cron, zone, after, want string }{
		{"plain", "0 2 * * *", "", "2024-03-01T02:00:00Z", "2024-03-02T02:00:00Z 2024-03-03T02:00:00Z"},
		{"skipped time", "30 2 * * *", "Europe/Berlin", "2024-03-30T12:00:00Z", "2024-03-31T03:00:00+02:00 2024-04-01T02:30:00+02:00"},
		{"many skipped times", "*/30 * * * *", "Europe/Berlin", "2024-03-31T00:30:00Z", "2024-03-31T03:00:00+02:00 2024-03-31T03:30:00+02:00"},
		{"repeated time", "30 2 * * *", "Europe/Berlin", "2024-10-26T12:00:00Z", "2024-10-27T02:30:00+02:00 2024-10-28T02:30:00+01:00"},
		{"asked during the repeat", "30 2 * * *", "Europe/Berlin", "2024-10-27T01:10:00Z", "2024-10-28T02:30:00+01:00"},
		{"skipped midnight", "@daily", "America/Sao_Paulo", "2018-11-03T12:00:00Z", "2018-11-04T01:00:00-02:00 2018-11-05T00:00:00-02:00"},
		{"skipped day", "0 12 * * *", "Pacific/Apia", "2011-12-29T23:00:00Z", "2011-12-31T00:00:00+14:00 2011-12-31T12:00:00+14:00"},
		{"half-hour change", "15 2 * * *", "Australia/Lord_Howe", "2024-10-05T00:00:00Z", "2024-10-06T02:30:00+11:00"},
		{"end of a leap year, far ahead", "0 12 * * *", "Europe/Berlin", "2040-12-30T12:00:00Z", "2040-12-31T12:00:00+01:00 2041-01-01T12:00:00+01:00"},
		{"leap day", "0 0 29 2 *", "UTC", "2096-03-01T00:00:00Z", "2104-02-29T00:00:00Z"},
		{"Sunday is 7", "0 0 * * 7", "", "2024-03-01T00:00:00Z", "2024-03-03T00:00:00Z 2024-03-10T00:00:00Z"},
		{"range to Sunday", "0 0 * * SAT-SUN", "", "2024-03-01T00:00:00Z", "2024-03-02T00:00:00Z 2024-03-03T00:00:00Z 2024-03-09T00:00:00Z"},
		{"steps to Sunday", "0 0 * * 3-7/2", "", "2024-03-01T00:00:00Z", "2024-03-03T00:00:00Z 2024-03-06T00:00:00Z"},
		{"day or weekday", "0 0 5 * 1", "", "2024-03-01T00:00:00Z", "2024-03-04T00:00:00Z 2024-03-05T00:00:00Z"},
		{"seconds", "*/20 * * * * *", "", "2024-03-01T00:00:20.5Z", "2024-03-01T00:00:40Z 2024-03-01T00:01:00Z"},
		{"every", "@every 90s", "", "2024-03-01T00:00:01Z", "2024-03-01T00:01:30Z 2024-03-01T00:03:00Z"},
	} {
		schedule, err := Parse(c.cron, c.zone)
		if err != nil {
			t.Fatal(err)
		}
		at, err := time.Parse(time.RFC3339, c.after)
		if err != nil {
			t.Fatal(err)
		}
		for want := range strings.FieldsSeq(c.want) {
			if at = schedule.Next(at); at.Format(time.RFC3339) != want {
				t.Errorf("%s: got %s, want %s", c.name, at.Format(time.RFC3339), want)
			}
		}
	}
}

func TestRefusals(t *testing.T) {
	for cron, quartz := range map[string]bool{"0 0 L * *": true, "0 0 15W * *": true, "0 0 0 * * 2#1": true, "0 0 * * 6L": true, "0 0 * JUL WED": false} {
		if _, err := Parse(cron, ""); (err != nil) != quartz || quartz && !strings.Contains(err.Error(), "Quartz") {
			t.Errorf("%q: got %v", cron, err)
		}
	}
	for _, cron := range []string{"", "daily", "@sometimes", "* * * *", "60 * * * *", "0 0 30 2 *", "0 0 2 ? * 1", "0 0 L * *", "@every 1ms", "TZ=UTC", "TZ=UTC 0 0 * * *", ", * * * *"} {
		if _, err := Parse(cron, ""); !errors.Is(err, ErrCron) {
			t.Errorf("%q: got %v", cron, err)
		}
	}
	for _, zone := range []string{"Local", "Europe/Berln", "../UTC"} {
		if _, err := Parse("@daily", zone); !errors.Is(err, ErrZone) {
			t.Errorf("%q: got %v", zone, err)
		}
	}
}

func TestADailyScheduleFiresOnceOnEveryDay(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		zone := rapid.SampledFrom([]string{"Europe/Berlin", "America/New_York", "Australia/Lord_Howe", "America/Santiago"}).Draw(t, "zone")
		schedule, err := Parse(fmt.Sprintf("%d %d * * *", rapid.IntRange(0, 59).Draw(t, "minute"), rapid.IntRange(0, 4).Draw(t, "hour")), zone)
		if err != nil {
			t.Fatal(err)
		}
		day := time.Date(rapid.IntRange(2000, 2060).Draw(t, "year"), 1, 1, 12, 0, 0, 0, schedule.zone)
		at := day
		for range 366 {
			at, day = schedule.Next(at), day.AddDate(0, 0, 1)
			if at.YearDay() != day.YearDay() {
				t.Fatalf("got %s, want a time on %s", at, day.Format(time.DateOnly))
			}
			if again := schedule.Next(at.Add(-time.Second)); !again.Equal(at) {
				t.Fatalf("just before %s, the next is %s", at, again)
			}
		}
	})
}
