package service

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"flowd/internal/auth"
	"flowd/workflow"
)

// Application is what was submitted or deployed, with its secrets masked.
type Application struct {
	// Definition is the name of the definition among the Files.
	Definition string `json:"definition"`
	// Files holds the texts that were kept with the definition.
	Files      map[string]string `json:"files"`
	Params     []workflow.Param  `json:"params,omitempty"`
	Properties map[string]string `json:"properties,omitempty"`
}

// applicationOf takes a workflow that is masked already.
func applicationOf(shown *workflow.Workflow) Application {
	app := Application{Definition: shown.Snapshot.Definition, Files: map[string]string{}, Params: shown.Params, Properties: shown.Properties}
	for name, file := range shown.Snapshot.Files {
		if text := string(file.Data); !strings.ContainsRune(text, 0) {
			app.Files[name] = strings.ToValidUTF8(text, "\ufffd")
		}
	}
	return app
}

// Application gives the definition and the scripts of a run.
func (s *Service) Application(ctx context.Context, id string) (Application, error) {
	shown, err := s.Definition(ctx, id)
	if err != nil {
		return Application{}, err
	}
	return applicationOf(shown), nil
}

// WorkflowVersion is a deployment with its application.
type WorkflowVersion struct {
	workflow.Deployment
	Application
	// Given are those of the Properties that were set at deployment, and so take the place of defaults.
	Given map[string]string `json:"given,omitempty"`
}

// Workflow gives one version of a deployed workflow, or the latest for 0.
func (s *Service) Workflow(ctx context.Context, name string, version int) (WorkflowVersion, error) {
	if err := auth.Need(ctx, auth.Viewer); err != nil {
		return WorkflowVersion{}, err
	}
	if version == 0 {
		latest, err := s.Versions(ctx, name, Paging{Limit: 1})
		if err != nil {
			return WorkflowVersion{}, err
		}
		version = latest.Versions[0].Version
	}
	deployment, wf, err := s.store.Version(ctx, name, version)
	if err != nil {
		return WorkflowVersion{}, err
	}
	app := applicationOf(wf.Shown())
	given := maps.Clone(app.Properties)
	maps.DeleteFunc(given, func(name, _ string) bool {
		_, submitted := wf.Submitted[name]
		return !submitted
	})
	return WorkflowVersion{deployment, app, given}, nil
}

// VersionPage is a part of the list of a workflow's versions.
type VersionPage struct {
	Versions []workflow.Deployment `json:"versions"`
	Next     string                `json:"next,omitempty"`
}

// Versions gives a page of the versions of a workflow, newest first.
func (s *Service) Versions(ctx context.Context, name string, paging Paging) (VersionPage, error) {
	if err := auth.Need(ctx, auth.Viewer); err != nil {
		return VersionPage{}, err
	}
	versions, next, err := newestFirst(paging, func(before int64, limit int) ([]workflow.Deployment, error) {
		return s.store.Versions(ctx, name, before, limit)
	}, func(deployment workflow.Deployment) int64 { return int64(deployment.Version) })
	if err == nil && len(versions) == 0 && paging.Cursor == "" {
		err = fmt.Errorf("deployed workflow %s: %w", name, workflow.ErrNotFound)
	}
	return VersionPage{Versions: versions, Next: next}, err
}

// Step gives one step of a run or, if item is not 0, one repetition of it.
func (s *Service) Step(ctx context.Context, id, name string, item int) (workflow.StepRun, error) {
	run, err := s.Get(ctx, id)
	if err != nil {
		return workflow.StepRun{}, err
	}
	for _, step := range run.Steps {
		if step.Name != name {
			continue
		}
		if item == 0 {
			return step, nil
		}
		if i := slices.IndexFunc(step.Items, func(repeat workflow.StepRun) bool { return repeat.Item == item }); i >= 0 {
			return step.Items[i], nil
		}
	}
	return workflow.StepRun{}, fmt.Errorf("step %s of run %s: %w", workflow.StepKey{Name: name, Item: item}.Label(), id, workflow.ErrNotFound)
}
