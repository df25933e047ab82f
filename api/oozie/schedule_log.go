package oozie

import (
	"cmp"
	"slices"
	"strings"

	"flowd/internal/service"
	"flowd/workflow"
	"flowd/workflow/calendar"
)

// writeCoordinator writes the actions that the request names with the logs of their workflows, or else
// what became of the latest actions.
func (w *logWriter) writeCoordinator() error {
	found, named, err := w.namedOccurrences()
	if err != nil {
		return err
	}
	if !named {
		return w.writeSchedule(w.id)
	}
	for _, o := range found {
		if err := w.writeOccurrence(&o, runsOf(&o)); err != nil {
			return err
		}
	}
	return nil
}

func (w *logWriter) writeBundle() error { return w.writeSchedule(w.id) }

func (w *logWriter) writeSchedule(id string) error {
	job, err := w.service.Schedule(w.ctx, id, service.OccurrenceFilter{Window: service.Window{Limit: service.MaxPageSize}})
	if err != nil {
		return err
	}
	if err := w.event(job.Created, levelInfo, id, "", "submitted "+job.Name+" for "+job.User); err != nil {
		return err
	}
	for _, member := range job.Members {
		if err := w.writeSchedule(member.ID); err != nil {
			return err
		}
	}
	for _, o := range slices.Backward(job.Occurrences) {
		if err := w.writeOccurrence(&o, nil); err != nil {
			return err
		}
	}
	level, text := outcome(job.Status, "", job.Error)
	return w.event(cmp.Or(job.Ended, job.Modified), level, id, "", text)
}

func (w *logWriter) writeOccurrence(o *workflow.Occurrence, runs []string) error {
	if err := w.event(o.Created, levelInfo, o.ScheduleID, o.ID, "created for "+calendar.UTC.Format(o.NominalTime)); err != nil {
		return err
	}
	for _, id := range runs {
		if err := w.writeRun(id, ""); err != nil {
			return err
		}
	}
	level, text := outcome(o.Status, o.ErrorCode, o.Error)
	if o.Status == workflow.OccurrenceTimedOut {
		level = levelWarn
	}
	return w.event(o.Modified, level, o.ScheduleID, o.ID, strings.Join(strings.Fields(text+" "+o.RunID+" "+o.Reason), " "))
}
