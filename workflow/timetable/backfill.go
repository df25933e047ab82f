package timetable

import (
	"cmp"
	"slices"
	"time"

	"flowd/workflow"
	"flowd/workflow/schedule"
)

// MaxBackfill limits the times of one backfill, and MaxBackfillConcurrency its runs at once.
const (
	MaxBackfill            = 100_000
	MaxBackfillConcurrency = 500
)

// backfillAhead is how many of a backfill's occurrences may wait for data while later ones go on.
const backfillAhead = 100

// Backfill begins to make up the times from one to another that have not succeeded. The schedule's own runs
// serve those that have yet to come. Asked again for the same times, it goes on with the new concurrency.
func (t *Table) Backfill(now, from, to time.Time, concurrency int) error {
	plan, err := t.plan(t.job.Version)
	if err != nil {
		return err
	}
	last := to
	if last.After(t.job.Through) {
		last = t.job.Through
	}
	first, total := plan.From(from), plan.Count(from.Add(-time.Nanosecond), last)
	switch active := t.job.Backfill; {
	case concurrency < 1 || concurrency > MaxBackfillConcurrency:
		return invalidf("", "the concurrency of a backfill must be between 1 and %d", MaxBackfillConcurrency)
	case t.job.OnPartition != "":
		return invalidf("", "%s runs for each new partition, and has no times to make up", t.job.Name)
	case t.job.Stopped != "":
		return conflictf("%s is %s", t.job.Name, t.job.Stopped)
	case active.Active() && !active.Cancelled && active.From.Equal(from) && active.To.Equal(to):
		active.Concurrency, t.changed = concurrency, true
		return nil
	case active.Active():
		return conflictf("%s has a backfill from %s to %s; wait for its end, or cancel it", t.job.Name, stamp(active.From), stamp(active.To))
	case to.Before(from):
		return invalidf("", "the backfill would end at %s, before it begins at %s", stamp(to), stamp(from))
	case t.holdsBack(plan, now, from, to):
		return conflictf("%s is %s, and has yet to make its own runs from %s on; let it catch up first, or end the backfill before that",
			t.job.Name, t.job.Status, stamp(t.job.NextTime))
	case total <= 0:
		return invalidf("", "%s (%s) has no past time from %s to %s", t.job.Name, t.job.Frequency, stamp(from), stamp(to))
	case total > MaxBackfill:
		return invalidf("", "the backfill has %d times, and the limit is %d; divide it", total, MaxBackfill)
	}
	t.job.Backfill = &workflow.Backfill{From: from, To: to, Concurrency: concurrency, Next: first, Left: total, Total: total, Began: now}
	t.changed = true
	return nil
}

// holdsBack reports whether a range has past times that the schedule has not made, as in a pause or behind its throttle.
func (t *Table) holdsBack(plan *schedule.Plan, now, from, to time.Time) bool {
	next := t.job.NextTime
	if next.IsZero() || !t.job.Suspended && !t.paused(now) && now.Sub(next) <= lateness {
		return false
	}
	if from.After(next) {
		next = plan.From(from)
	}
	return reached(next, now) && reached(next, to)
}

// CancelBackfill starts no more of the backfill's runs. Those that have started go on.
func (t *Table) CancelBackfill(now time.Time) {
	b := t.job.Backfill
	if !b.Active() {
		return
	}
	b.Cancelled, b.Left, b.Next, b.Awaited, t.changed = true, 0, time.Time{}, nil, true
	for _, e := range t.open {
		if e.Backfill && e.Status.Queued() {
			// One that had gone wrong must not become SKIPPED, which counts as a success.
			e.Reason, e.Backfill = "its backfill was cancelled", false
			t.set(e, cmp.Or(e.BeforeBackfill, workflow.OccurrenceSkipped), now)
		}
	}
}

func (t *Table) makeBackfill(now time.Time) error {
	b := t.job.Backfill
	if !b.Active() {
		return nil
	}
	plan, err := t.plan(t.job.Version)
	if err != nil {
		return err
	}
	room := min(backfillAhead-t.count(true, workflow.OccurrenceWaiting), b.Concurrency-t.count(true, workflow.OccurrenceReady))
	for room > 0 && t.budget > 0 && b.Left > 0 && !b.Next.IsZero() {
		saved, err := t.at(b.Next)
		switch {
		case err != nil:
			return err
		case saved == nil:
			t.make(b.Next, now).Backfill = true
			room--
		case saved.Status == workflow.OccurrenceSucceeded:
			b.Kept++
			t.budget--
		case !saved.Status.Ended():
			b.Awaited = append(slices.Clip(b.Awaited), saved.Number)
			t.budget--
		default:
			e, before := t.take(*saved), saved.Status
			t.requeue(e, now, Rerun{Refresh: true})
			e.Backfill, e.BeforeBackfill = true, before
			room--
			t.budget--
		}
		b.Left, b.Next, t.changed = b.Left-1, plan.Next(b.Next), true
	}
	return nil
}

// at gives the occurrence of a nominal time, or nil.
func (t *Table) at(nominal time.Time) (*workflow.Occurrence, error) {
	i, held := slices.BinarySearchFunc(t.open, nominal, func(e *entry, at time.Time) int { return e.NominalTime.Compare(at) })
	if held {
		return &t.open[i].Occurrence, nil
	}
	return t.world.Saved(nominal)
}

// inBackfill reports whether the backfill waits for the end of an occurrence.
func (t *Table) inBackfill(e *entry) bool {
	return e.Backfill || t.job.Backfill.Active() && slices.Contains(t.job.Backfill.Awaited, e.Number)
}

// countInBackfill notes how an occurrence has ended.
func (t *Table) countInBackfill(e *entry, status workflow.OccurrenceStatus) {
	b := t.job.Backfill
	if !b.Active() || !t.inBackfill(e) {
		return
	}
	// Copies of the job share the list.
	b.Awaited = slices.DeleteFunc(slices.Clone(b.Awaited), func(number int) bool { return number == e.Number })
	if status == workflow.OccurrenceSucceeded {
		b.Succeeded++
	} else {
		b.Failed++
	}
}

func (t *Table) closeBackfill(now time.Time) {
	b := t.job.Backfill
	if b.Active() && (b.Left == 0 || b.Next.IsZero()) && !slices.ContainsFunc(t.open, t.inBackfill) {
		b.Next, b.Ended, t.changed = time.Time{}, now, true
	}
}
