package service

import (
	"context"
	"slices"
	"time"

	"github.com/aymanbagabas/go-udiff"

	"flowd/internal/auth"
	"flowd/internal/hadoopconf"
	"flowd/workflow"
	"flowd/workflow/app"
	"flowd/workflow/oozie"
)

// A dry run lists a coordinator's runs of the first hour, as Oozie does.
const dryRunSpan = time.Hour

// Rehearsal is what a dry run finds.
type Rehearsal struct {
	Kind oozie.Kind
	// Definition is a coordinator's or a bundle's, with its properties filled in and its secrets masked.
	Definition string
	// Runs are a coordinator's first.
	Runs []app.Run
}

// DryRun reads an application of any kind as a submission would, and stores nothing. Unlike a submission it
// refuses a workflow with an expression that cannot be evaluated.
func (s *Service) DryRun(ctx context.Context, source Source) (Rehearsal, error) {
	if err := auth.Need(ctx, auth.Admin); err != nil {
		return Rehearsal{}, err
	}
	request := s.request(source)
	a, err := app.Open(ctx, request)
	switch {
	case err != nil:
		return Rehearsal{}, err
	case a.Workflow != nil:
		if err := s.admit(a.Workflow); err != nil {
			return Rehearsal{}, err
		}
		return Rehearsal{Kind: oozie.Workflow}, oozie.CheckExpressions(a.Workflow)
	}
	preview, err := app.PreviewSchedule(ctx, request, "", int(dryRunSpan.Minutes()))
	if err != nil {
		return Rehearsal{}, err
	}
	if a.Bundle != nil {
		return Rehearsal{Kind: oozie.Bundle, Definition: filledIn(&a.Bundle.Snapshot, a.Bundle.Properties)}, nil
	}
	runs := preview.Runs
	if late := slices.IndexFunc(runs, func(r app.Run) bool { return r.NominalTime.Sub(runs[0].NominalTime) >= dryRunSpan }); late >= 0 {
		runs = runs[:late]
	}
	return Rehearsal{Kind: oozie.Coordinator, Definition: filledIn(&a.Schedule.Snapshot, a.Schedule.Properties), Runs: runs}, nil
}

func filledIn(snapshot *workflow.Snapshot, properties map[string]string) string {
	holder := workflow.Workflow{Properties: properties}
	text := oozie.FillIn(snapshot.Files[snapshot.Definition].Data, holder.ShownProperties())
	return holder.Secrets().With(workflow.CredentialsIn(text)...).Mask(text)
}

// DryRunUpdate checks what UpdateSchedule would, and gives the difference that it would make.
func (s *Service) DryRunUpdate(ctx context.Context, ref string, source Source) (diff string, err error) {
	if err := auth.Need(ctx, auth.Admin); err != nil {
		return "", err
	}
	job, a, err := s.openUpdate(ctx, ref, source)
	if err != nil {
		return "", err
	}
	before, err := s.originOf(ctx, job)
	if err != nil {
		return "", err
	}
	var snapshot *workflow.Snapshot
	var properties map[string]string
	if a.Bundle != nil {
		snapshot, properties = &a.Bundle.Snapshot, a.Bundle.Properties
	} else {
		snapshot, properties, err = &a.Schedule.Snapshot, a.Schedule.Properties, s.checkUpdate(ctx, job, a.Schedule)
	}
	listed := func(w *workflow.Workflow) string { return string(hadoopconf.Format(w.ShownProperties())) + "\n" }
	return udiff.Unified("definition", "new definition", filledIn(before.snapshot, before.properties.Properties)+"\n", filledIn(snapshot, properties)+"\n") +
		udiff.Unified("properties", "new properties", listed(before.properties), listed(&workflow.Workflow{Properties: properties})), err
}

// Validate holds an Oozie definition to its schema, and checks nothing else. Without data it reads the file
// from the mounts, which only an admin may ask for.
func (s *Service) Validate(ctx context.Context, file string, data []byte) error {
	role := auth.Viewer
	if len(data) == 0 {
		role = auth.Admin
	}
	if err := auth.Need(ctx, role); err != nil {
		return err
	}
	if len(data) == 0 {
		var err error
		if data, err = app.ReadFile(ctx, s.mounts, &workflow.Snapshot{AppPath: "/"}, file); err != nil {
			return &workflow.Problem{Code: oozie.CodeUnreadable, Message: err.Error()}
		}
	}
	return oozie.CheckSchema(file, data)
}
