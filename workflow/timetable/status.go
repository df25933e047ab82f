package timetable

import (
	"slices"
	"time"

	"flowd/workflow"
)

func (t *Table) paused(now time.Time) bool {
	return !t.job.PauseTime.IsZero() && !now.Before(t.job.PauseTime)
}

// exhausted reports whether all of the schedule's own occurrences have been made.
func (t *Table) exhausted(now time.Time) bool {
	if t.job.OnPartition != "" {
		return !t.job.End.IsZero() && !now.Before(t.job.End)
	}
	return t.job.NextTime.IsZero()
}

func (t *Table) rollUp(now time.Time) {
	job := &t.job
	prep := job.Kind == workflow.CoordinatorKind && job.Total == 0
	switch {
	case job.Stopped != "":
		job.Status = job.Stopped
	case t.exhausted(now) && len(t.open) == 0 && !job.Backfill.Active():
		job.Status = outcome(job.Counts)
	case job.Suspended && prep:
		job.Status = workflow.SchedulePrepSuspended
	case job.Suspended:
		job.Status = workflow.ScheduleSuspended
	case t.paused(now) && prep:
		job.Status = workflow.SchedulePrepPaused
	case t.paused(now):
		job.Status = workflow.SchedulePaused
	case prep && (job.BundleID == "" || now.Before(job.KickOff)):
		job.Status = workflow.SchedulePrep
	default:
		job.Status = workflow.ScheduleRunning
	}
	markEnd(job, now)
}

func markEnd(job *workflow.ScheduleJob, now time.Time) {
	if !job.Status.Ended() {
		job.Ended = time.Time{}
	} else if job.Ended.IsZero() {
		job.Ended = now
	}
}

// outcome sums up parts that have all ended, be they occurrences or coordinators.
func outcome[Status ~string](counts map[Status]int) workflow.ScheduleStatus {
	var sum workflow.ScheduleStatus
	for part := range counts {
		status := workflow.ScheduleStatus(part)
		switch workflow.OccurrenceStatus(part) {
		case workflow.OccurrenceIgnored:
			continue
		case workflow.OccurrenceSkipped:
			status = workflow.ScheduleSucceeded
		case workflow.OccurrenceTimedOut:
			status = workflow.ScheduleDoneWithError
		}
		if sum != "" && sum != status {
			return workflow.ScheduleDoneWithError
		}
		sum = status
	}
	if sum == "" {
		return workflow.ScheduleSucceeded
	}
	return sum
}

// RollUpBundle gives a bundle the status that follows from those of its coordinators: that of the most active.
func RollUpBundle(bundle *workflow.ScheduleJob, members []workflow.ScheduleStatus, now time.Time) {
	counts := map[workflow.ScheduleStatus]int{}
	for _, status := range members {
		counts[status]++
	}
	byActivity := []workflow.ScheduleStatus{
		workflow.ScheduleRunning, workflow.SchedulePaused, workflow.ScheduleSuspended,
		workflow.SchedulePrep, workflow.SchedulePrepPaused, workflow.SchedulePrepSuspended,
	}
	switch i := slices.IndexFunc(byActivity, func(status workflow.ScheduleStatus) bool { return counts[status] > 0 }); {
	case i >= 0:
		bundle.Status = byActivity[i]
	case bundle.Stopped != "":
		bundle.Status = bundle.Stopped
	default:
		bundle.Status = outcome(counts)
	}
	bundle.Modified = now
	markEnd(bundle, now)
}
