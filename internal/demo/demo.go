// Package demo fills a new server with example workflows that really run, some of which fail on purpose.
package demo

import (
	"bytes"
	"context"
	"embed"
	"errors"
	"os"
	"path/filepath"
	"time"

	"flowd/examples"
	"flowd/internal/service"
	"flowd/workflow"
)

//go:embed apps
var apps embed.FS

// pastDays is how many days of sales the demo makes up.
const pastDays = 10

// Deploy writes the workflows under dir and deploys them.
func Deploy(ctx context.Context, svc *service.Service, dir string) error {
	if err := errors.Join(examples.Write(dir), os.CopyFS(dir, apps)); err != nil {
		return err
	}
	if err := startToday(filepath.Join(dir, "apps", "clicks-report.yaml")); err != nil {
		return err
	}
	paths, err := filepath.Glob(filepath.Join(dir, "apps", "*.yaml"))
	if err != nil {
		return err
	}
	for _, path := range append(paths, filepath.Join(dir, "daily-sales")) {
		// The check would miss the tables that the first run makes.
		if _, err := svc.Deploy(ctx, service.Source{App: path, Force: true}); err != nil {
			return err
		}
	}
	return nil
}

// startToday dates a schedule, so that it owes a run at once.
func startToday(path string) error {
	text, err := os.ReadFile(path)
	if err != nil {
		return err
	}
	return os.WriteFile(path, bytes.Replace(text, []byte("TODAY"), []byte(time.Now().UTC().Format(time.DateOnly)), 1), 0o600)
}

// Play gives the deployed workflows a history. It takes a few seconds.
func Play(ctx context.Context, svc *service.Service, dir string) error {
	named := func(name string, params map[string]string) service.SubmitRequest {
		return service.SubmitRequest{Workflow: name, Source: service.Source{Params: params}}
	}
	if _, err := svc.Submit(ctx, named("warm-cache", nil)); err != nil {
		return err
	}
	for _, request := range []service.SubmitRequest{
		named("daily-sales", nil), // first, since it makes the tables
		named("top-orders", nil),
		named("sync-crm", map[string]string{"object": "contacts"}), named("sync-crm", nil),
		named("sales-audit", nil), named("sales-audit", nil), named("sales-audit", nil),
		named("sales-audit", map[string]string{"samples": "200000"}),
		named("nightly", nil),
		{Source: service.Source{App: filepath.Join(dir, "daily-sales-oozie")}},
	} {
		run, err := svc.Submit(ctx, request)
		if err == nil {
			_, err = svc.Wait(ctx, run.ID)
		}
		if err := errors.Join(err, ctx.Err()); err != nil {
			return err
		}
	}
	daysAgo := func(days int) string { return time.Now().AddDate(0, 0, -days).Format(time.DateOnly) }
	_, err := svc.Backfill(ctx, "daily-sales", service.BackfillRequest{From: daysAgo(pastDays), To: daysAgo(1)})
	return err
}

// Stop ends every schedule and run, so that no step outlives the data folder.
func Stop(ctx context.Context, svc *service.Service) error {
	schedules, err := svc.Schedules(ctx, service.ScheduleFilter{})
	for _, job := range schedules.Schedules {
		_, failure := svc.ControlSchedule(ctx, job.ID, service.KillSchedule)
		err = errors.Join(err, failure)
	}
	for _, status := range []workflow.RunStatus{workflow.RunRunning, workflow.RunSuspended} {
		page, failure := svc.List(ctx, service.ListRequest{Status: status, Limit: service.MaxPageSize})
		err = errors.Join(err, failure)
		for _, run := range page.Runs {
			_, failure := svc.Kill(ctx, run.ID)
			err = errors.Join(err, failure)
		}
	}
	return err
}
