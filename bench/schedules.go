package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	"golang.org/x/sync/errgroup"

	"flowd/internal/service"
	"flowd/internal/testserver"
	"flowd/workflow"
)

const (
	idleSchedules = 10_000
	waitingEach   = 10
	idleTime      = 10 * time.Second
	// latencySamples is how many starts a percentile is taken from.
	latencySamples = 100
)

// scheduleLab is a server that is loaded with waiting runs.
type scheduleLab struct {
	*testserver.Server
	// files is where paths without a scheme lead.
	files string
}

// manySchedules loads a server with coordinators, each of which waits for its own folder. It reads what the
// server then costs at rest, and how soon it starts a run that is due or whose data has just been written.
func manySchedules(l *lab) (rows []row, err error) {
	data, err := l.freshFolder()
	if err != nil {
		return nil, err
	}
	s := scheduleLab{files: filepath.Join(data, "fs")}
	if s.Server, err = testserver.Start(l.flowd, data, os.Stderr); err != nil {
		return nil, err
	}
	defer s.Stop() //nolint:errcheck // the figures are taken by then
	if err := s.load(); err != nil {
		return nil, err
	}
	for _, take := range []func() ([]row, error){s.idle, s.due, s.chainedByFile, s.chainedByPartition} {
		more, err := take()
		if err != nil {
			return nil, err
		}
		rows = append(rows, more...)
	}
	return rows, nil
}

const trueStep = "steps: {a: {shell: {command: [\"true\"]}}}\n"

// coordinator waits, for each of some minutes, for a URI in which ${HOUR}${MINUTE} counts them.
func coordinator(name string, minutes int, uri string) service.Source {
	end := time.Date(2020, 1, 1, 0, minutes, 0, 0, time.UTC).Format("2006-01-02T15:04Z")
	return service.Source{Files: map[string]string{"workflow.yaml": "name: " + name + "\n" + trueStep}, Definition: fmt.Sprintf(`
<coordinator-app xmlns="uri:oozie:coordinator:0.4" name=%q frequency="1" start="2020-01-01T00:00Z" end=%q timezone="UTC">
  <controls><timeout>-1</timeout></controls>
  <datasets><dataset name="d" frequency="1" initial-instance="2020-01-01T00:00Z" timezone="UTC"><uri-template>%s</uri-template></dataset></datasets>
  <input-events><data-in name="in" dataset="d"><instance>${coord:current(0)}</instance></data-in></input-events>
  <action><workflow><app-path>workflow.yaml</app-path></workflow></action>
</coordinator-app>`, name, end, uri)}
}

func (s scheduleLab) load() error {
	deploying, ctx := errgroup.WithContext(context.Background())
	deploying.SetLimit(8)
	for i := range idleSchedules {
		deploying.Go(func() error {
			name := "idle" + strconv.Itoa(i)
			if err := os.MkdirAll(filepath.Join(s.files, "data", name), 0o700); err != nil {
				return err
			}
			_, err := s.Deploy(ctx, coordinator(name, waitingEach, "/data/"+name+"/${HOUR}${MINUTE}"))
			return err
		})
	}
	if err := deploying.Wait(); err != nil {
		return err
	}
	return await("the waiting runs", func() (bool, error) {
		waiting := 0
		for offset := 0; offset < idleSchedules; offset += service.MaxPageSize {
			page, err := s.Schedules(context.Background(), service.ScheduleFilter{Window: service.Window{Offset: offset, Limit: service.MaxPageSize}})
			if err != nil {
				return false, err
			}
			for _, job := range page.Schedules {
				waiting += job.Counts[workflow.OccurrenceWaiting]
			}
		}
		return waiting == idleSchedules*waitingEach, nil
	})
}

func await(what string, done func() (bool, error)) error {
	for deadline := time.Now().Add(time.Minute); time.Now().Before(deadline); time.Sleep(20 * time.Millisecond) {
		if ok, err := done(); ok || err != nil {
			return err
		}
	}
	return fmt.Errorf("gave up waiting for %s", what)
}

func (s scheduleLab) idle() ([]row, error) {
	time.Sleep(4 * time.Second) // for the folders that were just made to settle
	before, err := s.cpuTime()
	time.Sleep(idleTime)
	after, afterErr := s.cpuTime()
	memory, memoryErr := residentMiB(s.Server)
	return []row{
		{work: "10,000 schedules, 100,000 waiting: idle CPU", unit: "% core", flowd: 100 * (after - before).Seconds() / idleTime.Seconds()},
		{work: "10,000 schedules, 100,000 waiting: memory", unit: "MiB", flowd: memory},
	}, errors.Join(err, afterErr, memoryErr)
}

// cpuTime reads the server's user and system time, as Linux gives them.
func (s scheduleLab) cpuTime() (time.Duration, error) {
	stat, err := os.ReadFile(fmt.Sprintf("/proc/%d/stat", s.PID()))
	if err != nil {
		return 0, err
	}
	const userField, tick = 11, 10 * time.Millisecond // counted after the program's name
	var user, system time.Duration
	fields := strings.Fields(string(stat[strings.LastIndexByte(string(stat), ')')+1:]))
	_, err = fmt.Sscan(fields[userField]+" "+fields[userField+1], &user, &system)
	return (user + system) * tick, err
}

func latencyRow(work string, delays []time.Duration) []row {
	slices.Sort(delays)
	return []row{
		{work: work + " (median)", unit: "ms", flowd: delays[len(delays)/2].Seconds() * 1000},
		{work: work + " (p99)", unit: "ms", flowd: delays[(len(delays)*99+99)/100-1].Seconds() * 1000},
	}
}

// stepStart waits for the run of an occurrence, and gives the occurrence with the start of its step.
func (s scheduleLab) stepStart(name string, number int) (o *workflow.Occurrence, started time.Time, err error) {
	ctx := context.Background()
	err = await("a run of "+name, func() (_ bool, err error) {
		if o, err = s.Occurrence(ctx, workflow.OccurrenceID(name, number)); errors.Is(err, workflow.ErrNotFound) {
			return false, nil
		}
		return err == nil && o.Status.Ended(), err
	})
	if err != nil {
		return nil, started, err
	}
	if o.Status != workflow.OccurrenceSucceeded {
		return nil, started, fmt.Errorf("%s is %s: %s%s", o.ID, o.Status, o.Reason, o.Error)
	}
	run, err := s.Get(ctx, o.RunID)
	if err != nil {
		return nil, started, err
	}
	return o, run.Steps[0].Started, nil
}

// due times schedules that all fire in each second.
func (s scheduleLab) due() ([]row, error) {
	const schedules, seconds = 20, latencySamples / 20
	start := time.Now().UTC().Add(2 * time.Second).Truncate(time.Second)
	end := start.Add(seconds * time.Second)
	for i := range schedules {
		definition := fmt.Sprintf("name: due%d\nschedule: {cron: '* * * * * *', catch_up: all, start: %q, end: %q}\n%s",
			i, start.Format(time.RFC3339), end.Format(time.RFC3339), trueStep)
		if _, err := s.Deploy(context.Background(), service.Source{Definition: definition}); err != nil {
			return nil, err
		}
	}
	time.Sleep(time.Until(end))
	var delays []time.Duration
	for i := range latencySamples {
		o, started, err := s.stepStart("due"+strconv.Itoa(i%schedules), 1+i/schedules)
		if err != nil {
			return nil, err
		}
		delays = append(delays, started.Sub(o.NominalTime))
	}
	return latencyRow("a due run starts", delays), nil
}

func (s scheduleLab) chainedByFile() ([]row, error) {
	return s.chained("by-file", "/chain/${HOUR}${MINUTE}", func(minute string) string {
		return fmt.Sprintf("shell: {command: [sh, -c, 'mkdir -p $0 && touch $0/_SUCCESS', %q]}", filepath.Join(s.files, "chain", minute))
	})
}

func (s scheduleLab) chainedByPartition() ([]row, error) {
	if _, err := s.write("hive: {query: CREATE TABLE chain (n INT) PARTITIONED BY (m STRING)}"); err != nil {
		return nil, err
	}
	return s.chained("by-partition", "hcat://host/default/chain/m=${HOUR}${MINUTE}", func(minute string) string {
		return fmt.Sprintf(`hive: {query: "ALTER TABLE chain ADD PARTITION (m='%s')"}`, minute)
	})
}

// chained counts from the start of the step that writes, so the figure includes the write itself.
func (s scheduleLab) chained(name, uri string, writer func(minute string) string) ([]row, error) {
	if _, err := s.Deploy(context.Background(), coordinator(name, latencySamples, uri)); err != nil {
		return nil, err
	}
	delays := make([]time.Duration, latencySamples)
	for i := range delays {
		began, err := s.write(writer(fmt.Sprintf("%02d%02d", i/60, i%60)))
		if err != nil {
			return nil, err
		}
		_, started, err := s.stepStart(name, i+1)
		if err != nil {
			return nil, err
		}
		delays[i] = started.Sub(began)
	}
	return latencyRow("a run chained "+strings.ReplaceAll(name, "-", " ")+" starts", delays), nil
}

// write runs one step, and gives the time at which it started.
func (s scheduleLab) write(step string) (time.Time, error) {
	ctx := context.Background()
	run, err := s.Submit(ctx, service.SubmitRequest{Source: service.Source{Definition: "name: writer\nsteps: {a: {" + step + "}}"}})
	if err == nil {
		run, err = s.Wait(ctx, run.ID)
	}
	if err != nil {
		return time.Time{}, err
	}
	if run.Status != workflow.RunSucceeded {
		return time.Time{}, fmt.Errorf("the writer is %s: %s", run.Status, run.Error)
	}
	return run.Steps[0].Started, nil
}
