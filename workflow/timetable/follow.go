package timetable

import (
	"time"

	"flowd/workflow"
)

// Unfollowed lists the occurrences whose runs are to be started, given an order, or asked how they are.
// Once what has changed is saved, the caller does that and reports to Followed.
func (t *Table) Unfollowed() (occurrences []workflow.Occurrence) {
	for _, e := range t.open {
		if e.Status.UnderWay() && !e.followed {
			occurrences = append(occurrences, e.Occurrence)
		}
	}
	return occurrences
}

// RunChanged says that the run of an occurrence has changed. It reports false if the occurrence has ended.
func (t *Table) RunChanged(number int) bool {
	e := t.find(number)
	if e != nil {
		e.followed = false
	}
	return e != nil
}

// Revive lets an occurrence that has ended follow its run again, if a person has rerun that.
func (t *Table) Revive(now time.Time, ended workflow.Occurrence, run workflow.Run) {
	if run.ID == ended.RunID && run.Rerun > ended.RunReruns {
		e := t.take(ended)
		e.Backfill = false
		t.set(e, workflow.OccurrenceRunning, now)
	}
}

// Followed says that an occurrence's run has had its order, and how it stands. A run without an id is one that
// never began, and tells why.
func (t *Table) Followed(now time.Time, number int, run workflow.Run) {
	e := t.find(number)
	status := workflow.OccurrenceStatus(run.Status)
	if run.Status == workflow.RunPrep {
		status = workflow.OccurrenceRunning
	}
	if e.followed = true; status == e.Status && e.Order == "" && run.Rerun == e.RunReruns {
		return
	}
	e.RunID, e.RunReruns, e.Order = run.ID, run.Rerun, ""
	e.Started, e.Ended, e.ErrorCode, e.Error = run.Started, run.Ended, run.ErrorCode, run.Error
	t.set(e, status, now)
}
