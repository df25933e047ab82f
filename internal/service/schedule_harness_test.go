package service_test

import (
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"flowd/internal/service"
	"flowd/workflow"
)

// eventually waits until look gives what is wanted. Schedules have no call that waits for them.
func (s *site) eventually(want string, look func() string) {
	s.Helper()
	deadline, again := time.After(patience/3), time.NewTicker(time.Millisecond)
	defer again.Stop()
	for got := look(); got != want; got = look() {
		select {
		case <-again.C:
		case <-deadline:
			s.Fatalf("at %v\n got %s\nwant %s", s.clock.Now(), got, want)
		}
	}
}

func (s *site) schedule(ref string) *workflow.ScheduleJob {
	s.Helper()
	return must(s.Schedule(s.Context(), ref, service.OccurrenceFilter{Window: service.Window{Limit: 1000, OldestFirst: true}}))(s.T)
}

// shows waits until a schedule has a status, and its occurrences or coordinators have theirs, in lower case.
func (s *site) shows(ref, want string) (job *workflow.ScheduleJob) {
	s.Helper()
	s.eventually(want, func() string {
		job = s.schedule(ref)
		words := []string{string(job.Status)}
		for _, o := range job.Occurrences {
			words = append(words, strings.ToLower(string(o.Status)))
		}
		for _, member := range job.Members {
			words = append(words, strings.ToLower(string(member.Status)))
		}
		return strings.Join(words, " ")
	})
	return job
}

// stays is shows once the schedule has done all that is due, which any request makes it do.
func (s *site) stays(ref, want string) *workflow.ScheduleJob {
	s.Helper()
	s.control(ref, service.StartSchedule)
	return s.shows(ref, want)
}

func (s *site) control(ref string, verb service.ScheduleVerb) {
	s.Helper()
	must(s.ControlSchedule(s.Context(), ref, verb))(s.T)
}

func (s *site) restartAfter(downtime time.Duration) {
	s.Helper()
	s.close()
	s.clock.Advance(downtime)
	s.open()
}

// put writes a file where paths without a scheme lead.
func (s *site) put(path string) {
	s.Helper()
	s.write(filepath.Join(s.config.DataDir, "fs", path), "")
}

// coordinator describes one called c. Its workflow has a Hive step a if it is held, and else only ends.
type coordinator struct {
	// from and to count hours from the test's start. The frequency is an hour unless every is set.
	from, to        int
	every           string
	controls, data  string
	properties, sla string
	held            bool
}

var testStart = time.Date(2030, 3, 1, 12, 0, 0, 0, time.UTC)

func hour(n int) string {
	return testStart.Add(time.Duration(n) * time.Hour).Format("2006-01-02T15:04Z")
}

func (c coordinator) files() []string {
	flow := oozie("end")
	if c.held {
		flow = oozie("a", action("a", hiveXML("SELECT 1"), "end"))
	}
	if c.every == "" {
		c.every = "60"
	}
	return []string{"workflow.xml", flow, "coordinator.xml", fmt.Sprintf(`
		<coordinator-app xmlns="uri:oozie:coordinator:0.5" xmlns:sla="uri:oozie:sla:0.2" name="c" frequency=%q start=%q end=%q timezone="UTC">
		<controls>%s</controls>%s
		<action><workflow><app-path>.</app-path><configuration>%s</configuration></workflow>%s</action></coordinator-app>`,
		c.every, hour(c.from), hour(c.to), c.controls, c.data, c.properties, c.sla)}
}

func (s *site) coordinate(c coordinator, params ...string) (id, folder string) {
	s.Helper()
	folder = s.folder(c.files()...)
	return must(s.Deploy(s.Context(), service.Source{App: folder, Params: pairs(params)}))(s.T).ScheduleID, folder
}

// hourly makes a dataset d, whose instances from current(0) to current(last) are the input "in".
func hourly(template string, last int) string {
	return fmt.Sprintf(`<datasets><dataset name="d" frequency="60" initial-instance="2020-01-01T00:00Z" timezone="UTC">
		<uri-template>%s</uri-template></dataset><dataset name="o" frequency="60" initial-instance="2020-01-01T00:00Z" timezone="UTC">
		<uri-template>/out/${HOUR}</uri-template></dataset></datasets>
		<input-events><data-in name="in" dataset="d">
		<start-instance>${coord:current(0)}</start-instance><end-instance>${coord:current(%d)}</end-instance></data-in></input-events>
		<output-events><data-out name="out" dataset="o"><instance>${coord:current(0)}</instance></data-out></output-events>`, template, last)
}

func property(name, value string) string {
	return "<property><name>" + name + "</name><value>" + value + "</value></property>"
}

// runs lists all runs, oldest first.
func (s *site) runs() (runs []workflow.Run) {
	s.Helper()
	request := service.ListRequest{}
	for request.Limit = service.MaxPageSize; ; {
		page := must(s.List(s.Context(), request))(s.T)
		runs = append(runs, page.Runs...)
		if request.Cursor = page.Next; page.Next == "" {
			slices.Reverse(runs)
			return runs
		}
	}
}

// ran waits until there are runs for these nominal times, in this order, and no others.
func (s *site) ran(layout string, times ...string) {
	s.Helper()
	s.eventually(strings.Join(times, ", "), func() string {
		var got []string
		for _, run := range s.runs() {
			got = append(got, run.NominalTime.Format(layout))
		}
		return strings.Join(got, ", ")
	})
}
