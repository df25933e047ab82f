package service_test

import (
	"cmp"
	"fmt"
	"math/rand/v2"
	"os"
	"slices"
	"strconv"
	"testing"
	"time"

	"flowd/internal/service"
	"flowd/workflow"
)

// TestAYear takes daily schedules through both clock changes of three zones, with restarts, downtime and a clock
// that is set back. FLOWD_TEST_SEED picks another course.
func TestAYear(t *testing.T) {
	seed := must(strconv.ParseUint(cmp.Or(os.Getenv("FLOWD_TEST_SEED"), "1"), 10, 64))(t)
	random := rand.New(rand.NewPCG(seed, 0))
	s := newSite(t)
	end := testStart.AddDate(1, 0, 0)
	want := map[string][]time.Time{}
	for i, name := range []string{"Europe/Berlin", "America/Los_Angeles", "Australia/Sydney"} {
		zone := must(time.LoadLocation(name))(t)
		// Each zone's clock skips 02:30 once, and Berlin's and Sydney's repeat it once.
		cron := fmt.Sprintf("schedule: {cron: '30 2 * * *', timezone: %s, catch_up: all, concurrency: 3, end: '%s'}\n", name, end.Format(time.RFC3339))
		id := s.deploy(fmt.Sprintf("name: w%d\n%ssteps: {a: {when: 'false', hive: {query: SELECT 1}}}", i, cron)).ScheduleID
		for day := range 367 {
			at := time.Date(2030, 3, 1+day, 2, 30, 0, 0, zone)
			if earlier := at.Add(-time.Hour); at.Hour() != 2 {
				at = time.Date(2030, 3, 1+day, 3, 0, 0, 0, zone)
			} else if earlier.Hour() == 2 {
				at = earlier
			}
			if at.After(testStart) && at.Before(end) {
				want[id] = append(want[id], at)
			}
		}

		local := testStart.Add(10 * time.Hour).In(zone)
		id = must(s.Deploy(s.Context(), service.Source{Files: map[string]string{"workflow.xml": oozie("end")}, Definition: fmt.Sprintf(`
			<coordinator-app xmlns="uri:oozie:coordinator:0.4" name="c%d" frequency="${coord:days(1)}" start=%q end=%q timezone=%q>
			<action><workflow><app-path>workflow.xml</app-path></workflow></action></coordinator-app>`, i, hour(10), hour(365*24), name)}))(t).ScheduleID
		for day := range 365 {
			want[id] = append(want[id], local.AddDate(0, 0, day))
		}
	}

	for s.clock.Now().Before(end) {
		switch step := time.Duration(random.Int64N(int64(72 * time.Hour))); random.IntN(10) {
		case 0:
			s.restartAfter(3 * step)
		case 1:
			s.clock.Advance(step) // and the server stops in the midst of what is due
			s.restartAfter(0)
		case 2:
			s.restartAfter(-step / 2)
		case 3:
			s.clock.Advance(-step / 2)
		default:
			s.clock.Advance(step)
			for id := range want {
				s.eventually("served", func() string {
					if next := must(s.Schedule(s.Context(), id, service.OccurrenceFilter{FirstNumber: 1000}))(t).NextTime; !next.IsZero() && !next.After(s.clock.Now()) {
						return "due since " + next.String()
					}
					return "served"
				})
			}
		}
	}
	s.eventually("6", func() string {
		return strconv.Itoa(must(s.Schedules(s.Context(), service.ScheduleFilter{Statuses: []workflow.ScheduleStatus{workflow.ScheduleSucceeded}}))(t).Total)
	})
	got := map[string][]time.Time{}
	for _, run := range s.runs() {
		id, _, _ := workflow.SplitOccurrenceID(run.Occurrence)
		got[id] = append(got[id], run.NominalTime)
	}
	for id := range want {
		if slices.SortFunc(got[id], time.Time.Compare); !slices.EqualFunc(got[id], want[id], time.Time.Equal) {
			t.Errorf("%s ran for\n%v\nand not for\n%v", s.schedule(id).Name, got[id], want[id])
		}
	}
}
