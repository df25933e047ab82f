package app

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"time"

	"flowd/workflow"
	"flowd/workflow/calendar"
	"flowd/workflow/oozie"
	"flowd/workflow/schedule"
)

// Preview is what an application would schedule.
type Preview struct {
	// Runs are in the order of their nominal times, with their secrets masked.
	Runs     []Run              `json:"runs"`
	Warnings []workflow.Problem `json:"warnings,omitempty"`
	// Schedules are the application's own, or those of a bundle's coordinators.
	Schedules []*workflow.Schedule `json:"-"`
}

// PreviewSchedule gives up to count runs of a coordinator, a bundle or a scheduled workflow. They begin at from,
// which is read in each schedule's zone. If that is empty, a coordinator's begin at its start, and a
// workflow's at the request's NominalTime. A coordinator's workflow is not opened.
func PreviewSchedule(ctx context.Context, request Request, from string, count int) (*Preview, error) {
	schedules, err := request.schedules(ctx)
	if err != nil {
		return nil, err
	}
	preview := &Preview{Runs: []Run{}, Schedules: schedules}
	for _, s := range schedules {
		runs, err := request.runsOf(s, from, count)
		if err != nil {
			return nil, err
		}
		preview.Runs, preview.Warnings = append(preview.Runs, runs...), append(preview.Warnings, s.Warnings...)
	}
	slices.SortStableFunc(preview.Runs, func(a, b Run) int { return a.NominalTime.Compare(b.NominalTime) })
	preview.Runs = preview.Runs[:min(count, len(preview.Runs))]
	return preview, nil
}

func (r Request) schedules(ctx context.Context) ([]*workflow.Schedule, error) {
	r.Deploy, r.partial = false, true
	a, err := r.openAny(ctx, func(named []oozie.Kind) []oozie.Kind {
		// Properties that name the workflow must not hide the coordinator beside it.
		named = slices.DeleteFunc(named, func(kind oozie.Kind) bool { return kind == oozie.Workflow })
		return append(named, oozie.Bundle, oozie.Coordinator, oozie.Workflow)
	})
	switch {
	case err != nil:
		return nil, err
	case a.Bundle != nil:
		return Members(ctx, a.Bundle, "", r)
	case a.Schedule == nil:
		return nil, workflow.Position{File: a.Workflow.Snapshot.Definition}.Problemf("",
			"the workflow %q has no schedule; name a coordinator, a bundle, or a YAML workflow with a schedule", a.Workflow.Name)
	}
	return []*workflow.Schedule{a.Schedule}, nil
}

func (r Request) runsOf(s *workflow.Schedule, from string, count int) ([]Run, error) {
	plan, err := schedule.New(s)
	if err != nil {
		return nil, err
	}
	begin := r.nominalTime()
	if from != "" {
		if begin, err = calendar.ParseLocal(from, plan.Zone); err != nil {
			return nil, &workflow.Problem{Message: err.Error()}
		}
	} else if s.IsCoordinator() {
		begin = s.Start
	}
	exists := r.knownFiles()
	var runs []Run
	first := plan.Number(plan.From(begin))
	for t := plan.From(begin); !t.IsZero() && len(runs) < count; t = plan.Next(t) {
		run := Run{Schedule: s.Name, NominalTime: t, LocalTime: t.In(plan.Zone)}
		if first > 0 {
			run.Number = first + len(runs)
		}
		err := run.foresee(plan, s, exists)
		if err == nil {
			err = run.show(s)
		}
		if err != nil {
			return nil, err
		}
		runs = append(runs, run)
	}
	return runs, nil
}

// knownFiles takes for missing what it cannot look at, since a preview must work without the data.
func (r Request) knownFiles() schedule.Exists {
	known := map[schedule.Target]bool{}
	return func(target schedule.Target) (bool, error) {
		if _, asked := known[target]; !asked {
			_, err := stat(r.Mounts, string(target))
			known[target] = err == nil
		}
		return known[target], nil
	}
}

// show gives a run the values of its workflow's parameters, and masks its secrets.
func (run *Run) show(s *workflow.Schedule) (err error) {
	w := &workflow.Workflow{Properties: run.Params}
	if !s.IsCoordinator() {
		if w, err = s.Bind(run.Params, run.NominalTime); err != nil {
			return err
		}
	}
	for _, param := range s.Params {
		run.Set = append(run.Set, param.Name)
	}
	for _, property := range s.Configuration {
		run.Set = append(run.Set, property.Name.Value)
	}
	run.Params = w.ShownProperties()
	secrets := w.Secrets()
	if run.SLA != nil {
		run.SLA.Webhook, run.SLA.Message = secrets.With(run.SLA.Webhook).Mask(run.SLA.Webhook), secrets.Mask(run.SLA.Message)
	}
	for _, data := range slices.Concat(run.Inputs, run.Outputs) {
		for i, instance := range data.Instances {
			data.Instances[i] = schedule.Instance{URI: secrets.Mask(instance.URI), Target: schedule.Target(secrets.Mask(string(instance.Target)))}
		}
	}
	return nil
}

// Run is one run that a schedule would make.
type Run struct {
	Schedule string `json:"schedule"`
	// Number is 0 if the schedule has no start to count from.
	Number      int       `json:"number,omitempty"`
	NominalTime time.Time `json:"nominal_time"`
	// LocalTime is the nominal time in the schedule's zone.
	LocalTime time.Time             `json:"local_time"`
	Inputs    []schedule.Data       `json:"inputs,omitempty"`
	Outputs   []schedule.Data       `json:"outputs,omitempty"`
	SLA       *workflow.Expectation `json:"sla,omitempty"`
	// Params are what the workflow would get, and Set names those that the schedule or the workflow declares.
	Params map[string]string `json:"params"`
	Set    []string          `json:"-"`
}

// foresee resolves the run as if it had waited for as long as it would. If the data
// that exists does not suffice, it supposes that all of it does.
func (run *Run) foresee(plan *schedule.Plan, s *workflow.Schedule, exists schedule.Exists) (err error) {
	nominal := run.NominalTime
	o := schedule.Occurrence{ID: fmt.Sprintf("%s@%d", s.Name, run.Number), Nominal: nominal, Created: nominal}
	if run.Inputs, err = plan.Inputs(o); err != nil {
		return err
	}
	var readiness schedule.Readiness
	if s.Logic != nil || slices.ContainsFunc(run.Inputs, func(input schedule.Data) bool { return len(input.Unresolved) > 0 }) {
		muchLater := nominal.AddDate(200, 0, 0)
		if readiness, err = plan.Check(o, muchLater, exists); err == nil && !readiness.Ready {
			readiness, err = plan.Check(o, muchLater, everythingExists)
		}
	}
	var errs [3]error
	run.Outputs, errs[0] = plan.Outputs(o)
	run.SLA, errs[1] = plan.SLA(o)
	run.Params, errs[2] = plan.Params(o, readiness.Chosen)
	return cmp.Or(err, cmp.Or(errs[:]...))
}

func everythingExists(schedule.Target) (bool, error) { return true, nil }

// FirstRun resolves a coordinator's first run as if all its data existed. Its NominalTime is zero if there is none.
func FirstRun(plan *schedule.Plan, s *workflow.Schedule) (Run, error) {
	run := Run{Number: 1, NominalTime: plan.Time(1)}
	if run.NominalTime.IsZero() {
		return run, nil
	}
	err := run.foresee(plan, s, everythingExists)
	return run, err
}
