package web

import (
	"net/http"
	"slices"
	"strings"
	"time"

	"flowd/internal/service"
	"flowd/workflow"
)

// shownMisses is how many missed SLAs, and how many waiting times, a schedule's page lists.
const shownMisses = 10

var queued = []workflow.OccurrenceStatus{workflow.OccurrenceWaiting, workflow.OccurrenceReady}

type schedulesPage struct {
	frame
	service.SchedulePage
	Statuses []workflow.ScheduleStatus
	// NextOffset is zero on the last page.
	NextOffset int
}

func (d *dashboard) schedules(w http.ResponseWriter, r *http.Request) (err error) {
	page := schedulesPage{frame: newFrame(r, "schedules", "Schedules"), Statuses: workflow.ScheduleStatuses}
	filter := service.ScheduleFilter{Text: strings.TrimSpace(page.Query.Get("text")), Statuses: statusIn[workflow.ScheduleStatus](page.frame)}
	if filter.Offset, err = numberIn(r, "offset", 0); err != nil {
		return err
	}
	if page.SchedulePage, err = d.service.Schedules(r.Context(), filter); err != nil {
		return err
	}
	page.NextOffset = nextOffset(filter.Offset, len(page.Schedules), page.Total)
	return render(w, http.StatusOK, "schedules.html", page)
}

func statusIn[S ~string](f frame) []S {
	if status := f.Query.Get("status"); status != "" {
		return []S{S(status)}
	}
	return nil
}

func nextOffset(offset, shown, total int) int {
	if offset+shown < total {
		return offset + shown
	}
	return 0
}

type schedulePage struct {
	frame
	// ScheduleJob has the occurrences of the chosen days, or else the newest.
	*workflow.ScheduleJob
	NextOffset int
	Month      month
	Waiting    []workflow.Occurrence
	Misses     service.SLAPage
	// Definition is that of a coordinator or a bundle, on its own tab.
	Definition string
}

// Ends are the statuses of what can be rerun, and Failures those of what went wrong.
func (p schedulePage) Ends() []workflow.OccurrenceStatus {
	return slices.DeleteFunc(slices.Clone(workflow.OccurrenceStatuses), func(s workflow.OccurrenceStatus) bool { return !s.Ended() })
}

func (p schedulePage) Failures() []workflow.OccurrenceStatus {
	return []workflow.OccurrenceStatus{workflow.OccurrenceFailed, workflow.OccurrenceKilled, workflow.OccurrenceTimedOut}
}

func (d *dashboard) schedule(w http.ResponseWriter, r *http.Request) error {
	ctx := r.Context()
	job, err := d.service.Schedule(ctx, pathValue(r, "ref"), service.OccurrenceFilter{Statuses: queued, Window: service.Window{Limit: shownMisses, OldestFirst: true}})
	if err != nil {
		return err
	}
	page := schedulePage{frame: newFrame(r, "schedules", job.Name), ScheduleJob: job, Waiting: job.Occurrences}
	switch page.Tab = page.Query.Get("view"); {
	case page.Tab == "definition":
		page.Definition, err = d.service.ScheduleDefinition(ctx, job.ID)
	case job.Kind != workflow.BundleKind:
		err = d.readTimes(r, &page)
	}
	if err != nil {
		return err
	}
	return render(w, http.StatusOK, "schedule.html", page)
}

func (d *dashboard) readTimes(r *http.Request, page *schedulePage) (err error) {
	ctx := r.Context()
	latest := time.Now()
	if page.NextTime.Before(latest) { // it has ended, or is catching up
		last, err := d.service.Schedule(ctx, page.ID, service.OccurrenceFilter{Window: service.Window{Limit: 1}})
		if err != nil {
			return err
		}
		if len(last.Occurrences) > 0 {
			latest = last.Occurrences[0].NominalTime
		}
	}
	if page.Month, err = chooseMonth(page.frame, page.ScheduleJob, latest); err != nil {
		return err
	}
	if err := d.fillMonth(ctx, &page.Month, page.ScheduleJob); err != nil {
		return err
	}
	filter := service.OccurrenceFilter{Statuses: statusIn[workflow.OccurrenceStatus](page.frame)}
	if filter.Offset, err = numberIn(r, "offset", 0); err != nil {
		return err
	}
	if m := &page.Month; m.From != "" {
		filter.Nominal = m.span(m.From, m.To)
	} else if filter.Statuses == nil {
		filter.Nominal = m.span(m.Days[0].Date, m.Days[len(m.Days)-1].Date)
	}
	if page.ScheduleJob, err = d.service.Schedule(ctx, page.ID, filter); err != nil {
		return err
	}
	page.NextOffset = nextOffset(filter.Offset, len(page.Occurrences), page.Selected)
	page.Misses, err = d.service.SLAs(ctx, service.SLAFilter{
		Names: []string{page.Name}, Statuses: []workflow.SLAStatus{workflow.SLAMissed}, Nominal: filter.Nominal, Window: service.Window{Limit: shownMisses},
	})
	return err
}

// slaURL leads to what an SLA is about: a schedule, a run or a step.
func slaURL(record workflow.SLARecord) string {
	id, step, _ := strings.Cut(record.ID, "@")
	switch record.Subject {
	case workflow.SLAOfOccurrence:
		return "/schedules/" + id
	case workflow.SLAOfStep:
		return "/runs/" + id + "#" + anchor(workflow.StepKey{Name: step})
	default:
		return "/runs/" + id
	}
}

// missed words the parts of an SLA that were missed. It is empty if none was.
func missed(record workflow.SLARecord) string {
	words := map[workflow.SLAEvent]string{
		workflow.StartMiss: "did not start in time", workflow.DurationMiss: "ran too long", workflow.EndMiss: "did not end in time",
	}
	var parts []string
	for _, event := range record.Events {
		if words[event] != "" {
			parts = append(parts, words[event])
		}
	}
	return strings.Join(parts, ", ")
}
