package service

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"flowd/internal/auth"
	"flowd/workflow"
	"flowd/workflow/calendar"
	"flowd/workflow/timetable"
)

// ScheduleVerb is a request for a whole schedule or bundle. One that does not fit its state changes nothing.
type ScheduleVerb string

// The verbs.
const (
	// StartSchedule ends a bundle's wait for its kick-off time.
	StartSchedule ScheduleVerb = "start"
	// PauseSchedule makes no more occurrences, and SuspendSchedule also holds those that there are and their runs.
	PauseSchedule   ScheduleVerb = "pause"
	SuspendSchedule ScheduleVerb = "suspend"
	// ResumeSchedule ends a suspension, or else a pause.
	ResumeSchedule ScheduleVerb = "resume"
	KillSchedule   ScheduleVerb = "kill"
)

var verbs = map[ScheduleVerb]func(*timetable.Table, time.Time){
	StartSchedule: (*timetable.Table).Start, PauseSchedule: (*timetable.Table).Pause, SuspendSchedule: (*timetable.Table).Suspend,
	ResumeSchedule: (*timetable.Table).Resume, KillSchedule: (*timetable.Table).Kill,
}

// targets finds a schedule and those that a request for it reaches: itself, or a bundle's coordinators.
func (s *Service) targets(ctx context.Context, ref string) (workflow.ScheduleJob, []workflow.ScheduleJob, error) {
	job, err := s.findSchedule(ctx, ref)
	if err != nil || job.Kind != workflow.BundleKind {
		return job, []workflow.ScheduleJob{job}, err
	}
	members, err := s.store.Members(ctx, job.ID)
	return job, members, err
}

// ControlSchedule applies a verb, and gives the schedule as it then stands.
func (s *Service) ControlSchedule(ctx context.Context, ref string, verb ScheduleVerb) (*workflow.ScheduleJob, error) {
	if err := s.permit(ctx, auth.Operator, "schedule."+string(verb), ref); err != nil {
		return nil, err
	}
	if verbs[verb] == nil {
		return nil, invalidf("a schedule can start, pause, suspend, resume or be killed, but cannot %q", verb)
	}
	job, targets, err := s.targets(ctx, ref)
	if err != nil {
		return nil, err
	}
	for _, target := range targets {
		err = errors.Join(err, s.requestOf(target.ID, func(t *timetable.Table, now time.Time) error {
			verbs[verb](t, now)
			return nil
		}))
	}
	return s.afterRequest(ctx, job, err, func(bundle *workflow.ScheduleJob) {
		switch {
		case job.Status.Ended():
		case verb == KillSchedule:
			bundle.Stopped = workflow.ScheduleKilled
		case verb == StartSchedule && bundle.KickOff.After(s.now()):
			bundle.KickOff = s.now()
		case verb == PauseSchedule:
			bundle.PauseTime = s.now()
		case verb == ResumeSchedule && job.Status != workflow.ScheduleSuspended && !bundle.PauseTime.After(s.now()):
			bundle.PauseTime = time.Time{}
		}
	})
}

// afterRequest notes in a bundle's own record what its coordinators were asked, and presents the schedule.
func (s *Service) afterRequest(ctx context.Context, job workflow.ScheduleJob, err error, note func(bundle *workflow.ScheduleJob)) (*workflow.ScheduleJob, error) {
	if err == nil && job.Kind == workflow.BundleKind {
		err = s.store.ChangeBundle(job.ID, s.now(), nil, note)
	}
	if err != nil {
		return nil, err
	}
	return s.presentSchedule(context.WithoutCancel(ctx), job.ID)
}

// ScheduleChange is what a request may change in a schedule; a field that is left out stays as it is.
// A time is a date, or a date and a time, in the schedule's zone unless it ends in Z or an offset.
type ScheduleChange struct {
	End string `json:"end,omitempty"`
	// PauseTime is empty to pause no more.
	PauseTime *string `json:"pause_time,omitempty"`
	// Concurrency is negative for no limit.
	Concurrency *int `json:"concurrency,omitempty"`
	// Status is RUNNING, for a schedule that is FAILED, KILLED or IGNORED, or IGNORED for one of the first two.
	Status workflow.ScheduleStatus `json:"status,omitempty"`
}

// ChangeSchedule changes a schedule, or the end or the pause time of all of a bundle's coordinators.
func (s *Service) ChangeSchedule(ctx context.Context, ref string, change ScheduleChange) (*workflow.ScheduleJob, error) {
	if err := s.permit(ctx, auth.Operator, "schedule.change", ref); err != nil {
		return nil, err
	}
	job, targets, err := s.targets(ctx, ref)
	if err != nil {
		return nil, err
	}
	if job.Kind == workflow.BundleKind {
		if change.Concurrency != nil || change.Status != "" {
			return nil, invalidf("E1317: a bundle can change its end and its pause time; change the rest in its coordinators")
		}
		targets = slices.DeleteFunc(targets, func(member workflow.ScheduleJob) bool { return member.Stopped != "" || member.Retired })
	}
	settings, err := change.settings(job)
	for _, target := range targets {
		err = cmp.Or(err, timetable.CheckSettings(target, settings))
	}
	for i := 0; err == nil && i < len(targets); i++ {
		err = s.requestOf(targets[i].ID, func(t *timetable.Table, now time.Time) error { return t.Change(now, settings) })
	}
	return s.afterRequest(ctx, job, err, func(bundle *workflow.ScheduleJob) {
		bundle.End, bundle.PauseTime = *cmp.Or(settings.End, &bundle.End), *cmp.Or(settings.PauseTime, &bundle.PauseTime)
	})
}

func (c ScheduleChange) settings(job workflow.ScheduleJob) (settings timetable.Settings, err error) {
	settings = timetable.Settings{Concurrency: c.Concurrency, Status: c.Status}
	if c.End != "" {
		end, err := parseSpan(job, c.End, "")
		if err != nil {
			return settings, err
		}
		settings.End = &end.From
	}
	if c.PauseTime != nil {
		var pause Span
		pause, err = parseSpan(job, *c.PauseTime, "")
		settings.PauseTime = &pause.From
	}
	return settings, err
}

// parseSpan reads two times in a schedule's zone. An empty one stays zero, and a date as the last means all of that day.
func parseSpan(job workflow.ScheduleJob, from, to string) (span Span, err error) {
	zone, err := calendar.JavaZone(cmp.Or(job.Timezone, "UTC"))
	if err == nil && from != "" {
		span.From, err = calendar.ParseLocal(from, zone)
	}
	if day, notDate := time.Parse(time.DateOnly, strings.TrimSpace(to)); err == nil && notDate == nil {
		span.To, err = calendar.ParseLocal(day.AddDate(0, 0, 1).Format(time.DateOnly), zone)
		span.To = span.To.Add(-time.Second)
	} else if err == nil && to != "" {
		span.To, err = calendar.ParseLocal(to, zone)
	}
	if err != nil {
		return span, invalidf("%v", err)
	}
	return span, nil
}

// BackfillRequest asks for the runs of past times, which are written as in a ScheduleChange.
type BackfillRequest struct {
	// From and To are both included, and a date as To means all of that day.
	From string `json:"from,omitempty"`
	To   string `json:"to,omitempty"`
	// Concurrency is how many of its runs go on at once; zero means 1.
	Concurrency int `json:"concurrency,omitempty"`
	// Cancel starts no more runs of the backfill that is under way, in place of asking for one.
	Cancel bool `json:"cancel,omitempty"`
}

// Backfill runs the past times of a schedule that have not succeeded, beside its current runs. The schedule's
// record tells the progress. Asking again for the same times changes only the concurrency.
func (s *Service) Backfill(ctx context.Context, ref string, request BackfillRequest) (*workflow.ScheduleJob, error) {
	if err := s.permit(ctx, auth.Operator, "schedule.backfill", ref); err != nil {
		return nil, err
	}
	job, err := s.findSchedule(ctx, ref)
	if err != nil {
		return nil, err
	}
	span, err := parseSpan(job, request.From, request.To)
	switch {
	case err != nil:
	case job.Kind == workflow.BundleKind:
		err = invalidf("%s is a bundle; backfill one of its coordinators", job.Name)
	case request.Cancel:
		err = s.requestOf(job.ID, func(t *timetable.Table, now time.Time) error { t.CancelBackfill(now); return nil })
	case span.From.IsZero() || span.To.IsZero():
		err = invalidf("a backfill needs the times that it goes from and to")
	case !s.config.Server:
		err = fmt.Errorf("%w: a backfill needs a server on this data folder; start one with 'flowd serve'", ErrConflict)
	default:
		err = s.requestOf(job.ID, func(t *timetable.Table, now time.Time) error {
			return t.Backfill(now, span.From, span.To, cmp.Or(request.Concurrency, 1))
		})
	}
	return s.afterRequest(ctx, job, err, nil)
}
