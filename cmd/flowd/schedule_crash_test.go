package main

import (
	"testing"
	"time"

	"flowd/internal/service"
	"flowd/workflow"
)

func TestACatchUpMakesEachRunOnceThroughCrashes(t *testing.T) {
	t.Parallel()
	const times = 300
	ctx, dataDir := t.Context(), t.TempDir()
	server := startServer(t, dataDir)
	_, err := server.Deploy(ctx, service.Source{Definition: `
name: minutes
schedule: {cron: "* * * * *", start: 2024-01-01 00:00, end: 2024-01-01 05:00, catch_up: all, concurrency: 8}
steps: {a: {when: "false", shell: {command: ["true"]}}}`})
	check(t, err)
	for crashAt, deadline := 10, time.Now().Add(time.Minute); ; {
		job, err := server.Schedule(ctx, "minutes", service.OccurrenceFilter{Window: service.Window{Limit: 1}})
		check(t, err)
		done := job.Counts[workflow.OccurrenceSucceeded]
		if job.Status == workflow.ScheduleSucceeded && done == times {
			break
		} else if job.Status.Ended() || time.Now().After(deadline) {
			t.Fatalf("the schedule is %s with %v", job.Status, job.Counts)
		}
		if done >= crashAt {
			server.Crash()
			server, crashAt = startServer(t, dataDir), done+40
		}
	}
	request := service.ListRequest{}
	request.Limit = service.MaxPageSize
	page, err := server.List(ctx, request)
	check(t, err)
	served := map[time.Time]bool{}
	for _, run := range page.Runs {
		served[run.NominalTime] = true
	}
	if len(page.Runs) != times || len(served) != times {
		t.Errorf("%d runs served %d of %d times", len(page.Runs), len(served), times)
	}
}
