// Package sla judges whether occurrences, runs and steps start and end in time, and sends alerts when they do not.
// It never affects them.
package sla

import (
	"slices"
	"time"

	"flowd/workflow"
)

// Sighting is how the subject of an SLA stands.
type Sighting struct {
	Status, WaitingFor string
	Started, Ended     time.Time
	Succeeded          bool
	// Excused says that it ended without being meant to run, as a skipped step does.
	Excused bool
}

// Judge brings a record up to date, and gives the events that are new. A verdict, once given, stands.
// Next is the time at which one may be due without any news, and zero if there is none.
func Judge(record *workflow.SLARecord, seen Sighting, now time.Time) (events []workflow.SLAEvent, next time.Time) {
	record.JobStatus, record.Started, record.Ended, record.Modified = seen.Status, seen.Started, seen.Ended, now
	record.WaitingFor = seen.WaitingFor
	ended := !seen.Ended.IsZero()
	// part judges one deadline. If it does not happen at all, or goes wrong, it is missed.
	part := func(met, missed workflow.SLAEvent, deadline, happened time.Time, spoilt bool) {
		switch {
		case deadline.IsZero() || seen.Excused || slices.Contains(record.Events, met) || slices.Contains(record.Events, missed):
		case spoilt, happened.After(deadline), happened.IsZero() && (ended || now.After(deadline)):
			events = append(events, missed)
		case !happened.IsZero():
			events = append(events, met)
		case next.IsZero() || deadline.Before(next):
			next = deadline.Add(time.Millisecond)
		}
	}
	expected := &record.Expected
	part(workflow.StartMet, workflow.StartMiss, expected.Start, seen.Started, false)
	if expected.Duration > 0 && !seen.Started.IsZero() {
		part(workflow.DurationMet, workflow.DurationMiss, seen.Started.Add(expected.Duration), seen.Ended, false)
	}
	part(workflow.EndMet, workflow.EndMiss, expected.End, seen.Ended, ended && !seen.Succeeded)
	record.Events = append(record.Events, events...)
	record.Status = status(record, seen)
	return events, next
}

func status(record *workflow.SLARecord, seen Sighting) workflow.SLAStatus {
	has := func(event workflow.SLAEvent) bool { return slices.Contains(record.Events, event) }
	endless := record.Expected.End.IsZero()
	switch {
	case has(workflow.EndMiss), endless && (has(workflow.StartMiss) || has(workflow.DurationMiss)):
		return workflow.SLAMissed
	case has(workflow.EndMet), endless && !seen.Ended.IsZero() && !seen.Excused:
		return workflow.SLAMet
	case !seen.Started.IsZero():
		return workflow.SLAInProcess
	}
	return workflow.SLANotStarted
}
