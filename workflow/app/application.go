package app

import (
	"cmp"
	"context"
	"errors"
	"maps"

	"flowd/workflow"
	"flowd/workflow/oozie"
	"flowd/workflow/schedule"
)

// Application is a workflow, a coordinator or a bundle.
type Application struct {
	// Workflow is nil for a coordinator or a bundle.
	Workflow *workflow.Workflow
	// Schedule is a coordinator, or the full schedule of a Workflow that has one.
	Schedule *workflow.Schedule
	Bundle   *workflow.Bundle
}

// Open reads an application of any kind. Of the definitions in one folder it takes the kind that the
// properties name, or else the one that starts the others. With Deploy it also follows a coordinator
// to its workflow, and warns of what would keep the first run from starting.
func Open(ctx context.Context, request Request) (*Application, error) {
	return request.openAny(ctx, func(named []oozie.Kind) []oozie.Kind {
		return append(named, oozie.Bundle, oozie.Coordinator, oozie.Workflow)
	})
}

func (r Request) openAny(ctx context.Context, prefer func(named []oozie.Kind) []oozie.Kind) (*Application, error) {
	if err := ctx.Err(); err != nil {
		return nil, err
	}
	submitted, err := r.properties(r.Earlier)
	if err != nil {
		return nil, err
	}
	snapshot, err := r.open(submitted, prefer(oozie.NamedKinds(submitted))...)
	if err != nil {
		return nil, invalid(err)
	}
	var a Application
	switch oozie.KindOf(snapshot.Definition, snapshot.Files[snapshot.Definition].Data) {
	case oozie.Bundle:
		if a.Bundle, err = oozie.ReadBundle(r.submission(snapshot, submitted)); err == nil {
			a.Bundle.Snapshot = *snapshot
		}
	case oozie.Coordinator:
		a.Schedule, err = r.loadCoordinator(ctx, snapshot, submitted, "")
	case oozie.Workflow:
		if a.Workflow, err = r.load(snapshot, submitted); err == nil {
			a.Schedule = a.Workflow.FullSchedule()
			err = r.checkWaits(a.Schedule)
		}
	}
	if err != nil {
		return nil, err
	}
	return &a, nil
}

func (r Request) submission(snapshot *workflow.Snapshot, submitted map[string]string) oozie.Submission {
	return oozie.Submission{
		File: snapshot.Definition, Data: snapshot.Files[snapshot.Definition].Data, Folder: folder{r.Mounts, snapshot},
		AppPath: snapshot.AppPath, Properties: submitted,
	}
}

func (r Request) loadCoordinator(ctx context.Context, snapshot *workflow.Snapshot, submitted map[string]string, member string) (*workflow.Schedule, error) {
	submission := r.submission(snapshot, submitted)
	submission.Member = member
	s, err := oozie.ReadCoordinator(submission)
	if err != nil {
		return nil, err
	}
	s.Snapshot = *snapshot
	if r.Deploy {
		warnings, err := r.rehearse(ctx, s)
		s.Warnings = append(s.Warnings, warnings...)
		if problem, found := errors.AsType[*workflow.Problem](err); found {
			s.Warnings = append(s.Warnings, *problem.Position.Problemf(problem.Code, "the first run would not start: %s", problem.Message))
		}
	}
	return s, nil
}

// checkWaits refuses a YAML schedule whose inputs or SLA could not be resolved. One that follows a table
// cannot be tried without a partition.
func (r Request) checkWaits(s *workflow.Schedule) error {
	if s == nil || s.OnPartition != "" {
		return nil
	}
	plan, err := schedule.New(s)
	if err != nil {
		return err
	}
	o := schedule.Occurrence{Nominal: r.nominalTime()}
	_, inputErr := plan.Inputs(o)
	_, slaErr := plan.SLA(o)
	return cmp.Or(inputErr, slaErr)
}

// rehearse does for a coordinator's first run all that comes before the start of its workflow, and gives
// that workflow's warnings.
func (r Request) rehearse(ctx context.Context, s *workflow.Schedule) ([]workflow.Problem, error) {
	plan, err := schedule.New(s)
	if err != nil {
		return nil, err
	}
	run, err := FirstRun(plan, s)
	if err != nil || run.NominalTime.IsZero() {
		return nil, err
	}
	w, err := Scheduled(ctx, s, nil, Request{Params: run.Params, NominalTime: run.NominalTime, Mounts: r.Mounts, Settings: r.Settings})
	if err != nil {
		return nil, err
	}
	return w.Warnings, nil
}

// Members loads the coordinators of a bundle, in its order. Of the request it uses Deploy, Mounts and Settings.
func Members(ctx context.Context, bundle *workflow.Bundle, bundleID string, request Request) ([]*workflow.Schedule, error) {
	schedules := make([]*workflow.Schedule, len(bundle.Members))
	for i, member := range bundle.Members {
		if err := ctx.Err(); err != nil {
			return nil, err
		}
		snapshot, err := request.openChild(&bundle.Snapshot, member.AppPath, oozie.Coordinator)
		if err == nil {
			schedules[i], err = request.loadCoordinator(ctx, snapshot, oozie.MemberProperties(bundle, member, bundleID), member.Name)
		}
		if err != nil {
			return nil, errors.Join(member.Position.Problemf("", "the coordinator %q cannot be submitted:", member.Name), invalid(err))
		}
	}
	return schedules, nil
}

// Scheduled loads the workflow of one run of a schedule: the application that a coordinator names, as it
// is now, or else the deployed workflow that declares the schedule. The request's Params are those that
// the schedule's plan gives. It also uses NominalTime, Mounts and Settings.
func Scheduled(ctx context.Context, s *workflow.Schedule, deployed *workflow.Workflow, request Request) (*workflow.Workflow, error) {
	if err := ctx.Err(); err != nil {
		return nil, err
	}
	run := Request{NominalTime: request.NominalTime, Mounts: request.Mounts, Settings: request.Settings}
	submitted := maps.Clone(request.Params)
	if !s.IsCoordinator() {
		return run.bind(deployed, submitted)
	}
	snapshot, err := run.openChild(&s.Snapshot, s.AppPath.Value, oozie.Workflow)
	if err != nil {
		return nil, workflow.Position{File: s.Position.File, Line: s.AppPath.Line}.Problemf(unreadableCode(err), "app-path: %v", err)
	}
	return run.load(snapshot, submitted)
}
