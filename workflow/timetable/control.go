package timetable

import (
	"fmt"
	"slices"
	"time"

	"flowd/workflow"
	"flowd/workflow/schedule"
)

// A request that is refused changes nothing. One that asks for what is so already is not refused.

func invalidf(code, format string, args ...any) error {
	return workflow.Position{}.Problemf(code, format, args...)
}

func conflictf(format string, args ...any) error {
	return fmt.Errorf("%w: %s", workflow.ErrConflict, fmt.Sprintf(format, args...))
}

func stamp(at time.Time) string { return at.UTC().Format(time.RFC3339) }

// Start ends the wait for a bundle's kick-off time.
func (t *Table) Start(now time.Time) {
	if now.Before(t.job.KickOff) {
		t.job.KickOff, t.changed = now, true
	}
}

// Pause makes no more occurrences, and lets those that there are go on.
func (t *Table) Pause(now time.Time) {
	if !t.job.Status.Ended() && !t.paused(now) {
		t.job.PauseTime, t.changed = now, true
	}
}

// Suspend holds the schedule, its occurrences and their runs.
func (t *Table) Suspend(now time.Time) {
	if !t.job.Status.Ended() {
		t.job.Suspended, t.changed = true, true
		t.orderAll(now, workflow.OrderSuspend)
	}
}

// Resume undoes Suspend, or else a pause that has begun.
func (t *Table) Resume(now time.Time) {
	if t.job.Suspended {
		t.job.Suspended, t.changed = false, true
		t.orderAll(now, workflow.OrderResume)
	} else if t.paused(now) {
		t.job.PauseTime, t.changed = time.Time{}, true
	}
}

func (t *Table) orderAll(now time.Time, order workflow.Order) {
	for _, e := range t.open {
		if e.Status.UnderWay() && e.Order != workflow.OrderKill && e.Order != workflow.OrderRerun {
			e.Order, e.Modified, e.changed, e.followed = order, now, true, false
		}
	}
}

// Kill ends the schedule, its occurrences and their runs.
func (t *Table) Kill(now time.Time) {
	if !t.job.Status.Ended() {
		t.job.Stopped = workflow.ScheduleKilled
	}
	t.job.Suspended, t.changed = false, true
	t.CancelBackfill(now)
	for _, e := range t.open {
		t.kill(e, now)
	}
}

// KillSome ends some occurrences and their runs.
func (t *Table) KillSome(now time.Time, chosen []workflow.Occurrence) {
	for _, occurrence := range chosen {
		t.kill(t.take(occurrence), now)
	}
}

func (t *Table) kill(e *entry, now time.Time) {
	if e.Status.Queued() {
		e.Reason = "it was killed on request"
		t.set(e, workflow.OccurrenceKilled, now)
	} else if e.Status.UnderWay() {
		e.Order, e.Modified, e.changed, e.followed = workflow.OrderKill, now, true, false
	}
}

// CheckIgnore refuses occurrences that have not gone wrong.
func CheckIgnore(_ workflow.ScheduleJob, chosen []workflow.Occurrence) error {
	ignorable := []workflow.OccurrenceStatus{workflow.OccurrenceFailed, workflow.OccurrenceKilled, workflow.OccurrenceTimedOut, workflow.OccurrenceIgnored}
	for _, occurrence := range chosen {
		if !slices.Contains(ignorable, occurrence.Status) {
			return conflictf("E1024: %s is %s; only what is FAILED, KILLED or TIMEDOUT can be ignored", occurrence.ID, occurrence.Status)
		}
	}
	return nil
}

// Ignore leaves occurrences that CheckIgnore has passed out of the schedule's status.
func (t *Table) Ignore(now time.Time, chosen []workflow.Occurrence) {
	for _, occurrence := range chosen {
		t.set(t.take(occurrence), workflow.OccurrenceIgnored, now)
	}
}

// Rerun says how occurrences run again.
type Rerun struct {
	// Refresh makes them follow the latest definition.
	Refresh bool
	// FailedOnly reruns a run from its failed steps, in place of making a new one.
	FailedOnly bool
}

// CheckRerun refuses occurrences that cannot run again.
func CheckRerun(job workflow.ScheduleJob, chosen []workflow.Occurrence) error {
	if job.Status == workflow.ScheduleIgnored {
		return conflictf("E1018: %s is IGNORED; change its status to RUNNING first", job.Name)
	}
	for _, occurrence := range chosen {
		if !occurrence.Status.Ended() {
			return conflictf("E1018: %s is %s; only what has ended can be rerun", occurrence.ID, occurrence.Status)
		}
	}
	return nil
}

// Rerun queues occurrences again that CheckRerun has passed.
func (t *Table) Rerun(now time.Time, chosen []workflow.Occurrence, how Rerun) {
	for _, occurrence := range chosen {
		t.requeue(t.take(occurrence), now, how)
	}
}

func (t *Table) requeue(e *entry, now time.Time, how Rerun) {
	if e.RunID != "" && !how.FailedOnly {
		e.EarlierRuns, e.RunID, e.RunReruns = append(e.EarlierRuns, e.RunID), "", 0
	}
	// A workflow runs in its latest version, so its schedule must be the latest too.
	if how.Refresh || t.job.Kind == workflow.WorkflowKind {
		e.Version = t.job.Version
	}
	e.Reruns++
	e.Since, e.Started, e.Backfill, e.BeforeBackfill, e.checked = now, time.Time{}, false, "", false
	e.Missing, e.Chosen, e.Reason, e.ErrorCode, e.Error = nil, nil, "", "", ""
	t.set(e, workflow.OccurrenceWaiting, now)
}

// Settings are what a request may change in a schedule. A nil or empty field stays as it is.
type Settings struct {
	End *time.Time
	// PauseTime is zero to pause no more.
	PauseTime   *time.Time
	Concurrency *int
	// Status is RUNNING, for a schedule that is FAILED, KILLED or IGNORED, or IGNORED for one of the first two.
	Status workflow.ScheduleStatus
}

// CheckSettings refuses settings that the schedule cannot take.
func CheckSettings(job workflow.ScheduleJob, s Settings) error {
	others := s.End != nil || s.PauseTime != nil || s.Concurrency != nil
	switch {
	case !others && s.Status == "":
		return invalidf("E1015", "say what to change: the end, the pause time, the concurrency or the status")
	case others && (job.Status == workflow.ScheduleKilled || job.Status == workflow.ScheduleIgnored):
		return conflictf("E1016: %s is %s; change its status to RUNNING first", job.Name, job.Status)
	case s.End != nil && !s.End.After(job.Start):
		return invalidf("E1015", "the end of %s must be later than its start, %s", job.Name, stamp(job.Start))
	case s.Status != "" && s.Status != workflow.ScheduleRunning && s.Status != workflow.ScheduleIgnored:
		return invalidf("E1015", "the status can be changed to RUNNING or IGNORED, not to %s", s.Status)
	case s.Status != "" && s.Status != job.Status && !slices.Contains(revivable, job.Status):
		return conflictf("E1015: %s is %s; only a FAILED, KILLED or IGNORED schedule can become %s", job.Name, job.Status, s.Status)
	}
	return nil
}

var revivable = []workflow.ScheduleStatus{workflow.ScheduleFailed, workflow.ScheduleKilled, workflow.ScheduleIgnored}

// Change applies settings, unless CheckSettings refuses them.
func (t *Table) Change(now time.Time, s Settings) error {
	if err := CheckSettings(t.job, s); err != nil {
		return err
	}
	t.changed = true
	if s.Status == workflow.ScheduleRunning {
		t.job.Stopped, t.job.Error = "", ""
	} else if s.Status != "" {
		t.job.Stopped = s.Status
	}
	if s.Concurrency != nil {
		t.job.Controls.Concurrency = max(*s.Concurrency, workflow.Unlimited)
	}
	if s.PauseTime != nil {
		t.job.PauseTime = *s.PauseTime
		t.unmake(*s.PauseTime)
	}
	if s.End != nil {
		t.moveEnd(now, *s.End)
	}
	return t.findNext()
}

func (t *Table) moveEnd(now, end time.Time) {
	t.job.End = end
	t.unmake(end)
	for _, e := range t.open {
		if e.checked = false; e.Status.Queued() && reached(end, e.NominalTime) {
			e.Reason = "the schedule's end was moved before it"
			t.set(e, workflow.OccurrenceSkipped, now)
		}
	}
}

// unmake takes back the last occurrences, if they are at or after a time and have never started.
func (t *Table) unmake(from time.Time) {
	for len(t.open) > 0 {
		e := t.open[len(t.open)-1]
		if !reached(from, e.NominalTime) || e.Number != t.job.Total || !e.Status.Queued() || t.inBackfill(e) || e.Reruns > 0 || e.Partition != nil {
			return
		}
		t.watch(e, nil)
		t.tally(e.saved, -1)
		t.pending.Dropped = append(t.pending.Dropped, e.Number)
		t.open, t.job.Total, t.job.Through = t.open[:len(t.open)-1], t.job.Total-1, e.NominalTime.Add(-time.Second)
	}
}

func (t *Table) findNext() error {
	plan, err := t.plan(t.job.Version)
	if err == nil {
		t.job.NextTime = plan.Next(t.job.Through)
	}
	return err
}

// sameTimes reports whether two definitions have the same nominal times, but for their ends.
func sameTimes(a, b *workflow.Schedule) bool {
	return a.Frequency() == b.Frequency() && a.Timezone == b.Timezone && a.Start.Equal(b.Start)
}

// CheckUpdate refuses a definition that cannot follow an earlier one.
func CheckUpdate(job workflow.ScheduleJob, earlier, definition *workflow.Schedule) error {
	if job.Kind == workflow.CoordinatorKind && (earlier.Name != definition.Name || !sameTimes(earlier, definition)) {
		return conflictf("E1023: the coordinator %s (%s) cannot change its name, start, frequency or time zone; "+
			"end it with 'flowd schedule kill' or 'flowd schedule change --end', and deploy the new one", job.Name, job.ID)
	}
	return nil
}

// Update gives future occurrences a definition that CheckUpdate has passed. An end or a concurrency that was
// set by request stays, unless the definition changes it too. lastPartition is the catalog's newest.
func (t *Table) Update(now time.Time, earlier, definition *workflow.Schedule, lastPartition int64) error {
	plan, err := schedule.New(definition)
	if err != nil {
		return err
	}
	// A workflow has no other way to get a new schedule, so deploying it again undoes a kill.
	revived := t.job.Kind == workflow.WorkflowKind && t.job.Stopped != ""
	if revived {
		t.job.Stopped = ""
	}
	if !sameTimes(earlier, definition) || t.job.Retired || revived {
		// These times begin now: they owe nothing for the past.
		if t.CancelBackfill(now); now.After(t.job.Through) {
			t.job.Through = now
		}
		t.job.LastPartition = lastPartition
	}
	if !earlier.End.Equal(definition.End) || t.job.Retired {
		t.moveEnd(now, definition.End)
	}
	concurrency := t.job.Controls.Concurrency
	if t.job.Controls = definition.Controls; earlier.Controls.Concurrency == definition.Controls.Concurrency {
		t.job.Controls.Concurrency = concurrency
	}
	describe(&t.job, definition)
	plan.End = t.job.End
	t.job.NextTime, t.job.Retired, t.changed, t.pending.Definition = plan.Next(t.job.Through), false, true, definition
	for _, e := range t.open {
		if t.job.Kind == workflow.WorkflowKind && e.Status.Queued() {
			e.Version, e.changed, e.checked = t.job.Version, true, false
		}
	}
	return nil
}

// Retire ends a schedule that its workflow or bundle no longer has. Its occurrences go on.
func (t *Table) Retire(now time.Time) {
	if !t.exhausted(now) {
		t.job.End, t.job.NextTime, t.job.Retired, t.changed = now, time.Time{}, true, true
	}
}
