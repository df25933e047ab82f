package main

import (
	"context"
	"fmt"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"flowd/internal/service"
	"flowd/internal/testserver"
	"flowd/workflow"
)

// Each step of these workflows leaves a mark for every time that it takes effect: a line in a file, or a row.
const (
	markingWorkflow = `
name: marking
params: {ledger: {}}
steps:
  first:
    shell: {command: [./mark.sh, "${run.id}", first]}
  insert:
    needs: [first]
    hive:
      query: |
        USE books;
        INSERT INTO marks VALUES ('${run.id}', 'insert-1');
        SET hivevar:mark=insert-2;
        INSERT INTO marks VALUES ('${run.id}', '${hivevar:mark}');
        INSERT INTO marks SELECT '${run.id}', 'insert-3';
  items:
    needs: [first]
    for_each: [item-1, item-2]
    shell: {command: [./mark.sh, "${run.id}", "${item}"]}
  child:
    needs: [first]
    sub-workflow: {app: child.yaml, params: {ledger: "${ledger}", parent: "${run.id}"}}
  last:
    needs: [insert, items, child]
    shell: {command: [./mark.sh, "${run.id}", last]}
`
	markingChild = `
name: child
params: {ledger: {}, parent: {}}
steps:
  mark:
    shell: {command: [./mark.sh, "${parent}", child]}
`
	markScript = "#!/bin/sh\nprintf '%s\\t%s\\n' \"$1\" \"$2\" >>\"$ledger\"\n"
)

var marks = []string{"first", "insert-1", "insert-2", "insert-3", "item-1", "item-2", "child", "last"}

func TestCrashesLoseNothingAndRepeatNothing(t *testing.T) {
	t.Parallel()
	const runsPerCrash = 4
	crashes := 5
	if os.Getenv("CI") != "" {
		crashes = 50
	}
	ctx, cancel := context.WithTimeout(t.Context(), 5*time.Minute)
	defer cancel()
	data, ledger := t.TempDir(), filepath.Join(t.TempDir(), "ledger")
	queryHive(t, data, "CREATE DATABASE books; CREATE TABLE books.marks (run STRING, mark STRING)")
	request := service.SubmitRequest{Source: service.Source{
		Definition: markingWorkflow, Params: map[string]string{"ledger": ledger},
		Files: map[string]string{"child.yaml": markingChild, "mark.sh": markScript},
	}}

	random := rand.New(rand.NewPCG(1, 2))
	var accepted []string
	for crash := range crashes {
		server := startServer(t, data)
		for range runsPerCrash {
			run, err := server.Submit(ctx, request)
			check(t, err)
			accepted = append(accepted, run.ID)
		}
		steps, statements := random.IntN(16), 0
		if crash%2 == 0 {
			steps, statements = 0, 2+random.IntN(3) // between two inserts, a moment that chance alone would rarely hit
		}
		awaitChanges(ctx, server, accepted[len(accepted)-1-random.IntN(runsPerCrash)], steps, statements)
		// The crash also races with a submission, which must then be whole or absent.
		var submitting sync.WaitGroup
		submitting.Go(func() {
			if run, err := server.Submit(ctx, request); err == nil {
				accepted = append(accepted, run.ID)
			}
		})
		time.Sleep(time.Duration(random.Int64N(int64(5 * time.Millisecond)))) // the moment falls between two changes
		server.Crash()
		submitting.Wait()
	}

	restarted := time.Now()
	server := startServer(t, data)
	page, err := server.List(ctx, service.ListRequest{Workflow: "marking", Limit: service.MaxPageSize})
	check(t, err)
	var want []string
	interrupted := false
	for _, listed := range page.Runs {
		run, err := server.Wait(ctx, listed.ID)
		check(t, err)
		if run.Status != workflow.RunSucceeded {
			t.Errorf("run %s is %s: %s", run.ID, run.Status, run.Error)
		}
		interrupted = interrupted || run.Ended.After(restarted)
		accepted = slices.DeleteFunc(accepted, func(id string) bool { return id == run.ID })
		for _, mark := range marks {
			want = append(want, run.ID+"\t"+mark)
		}
	}
	if len(accepted) > 0 || !interrupted {
		t.Errorf("lost runs: %v; the last crash interrupted a run: %v", accepted, interrupted)
	}
	lines, err := os.ReadFile(ledger)
	check(t, err)
	expectEachOnce(t, string(lines)+queryHive(t, data, "SELECT * FROM books.marks"), want)
}

// awaitChanges returns once a run's steps have changed and its statements have ended that often, or at its end.
func awaitChanges(ctx context.Context, server *testserver.Server, id string, steps, statements int) {
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	_ = server.Watch(ctx, id, func(progress workflow.Progress) {
		steps, statements = steps-len(progress.Steps), statements-len(progress.Statements)
		if steps <= 0 && statements <= 0 {
			stop()
		}
	})
}

func queryHive(t *testing.T, dataDir, script string) string {
	t.Helper()
	command := exec.Command("flowd", "hive", "--data", dataDir, "-e", script)
	var diagnostics strings.Builder
	command.Stderr = &diagnostics
	output, err := command.Output()
	if err != nil {
		check(t, fmt.Errorf("%w: %s", err, &diagnostics))
	}
	return string(output)
}

func expectEachOnce(t *testing.T, text string, want []string) {
	t.Helper()
	counts := map[string]int{}
	for line := range strings.Lines(text) {
		counts[strings.TrimSpace(line)]++
	}
	for _, line := range want {
		if counts[line] != 1 {
			t.Errorf("%s took effect %d times", line, counts[line])
		}
	}
	if len(counts) != len(want) {
		t.Errorf("there are %d distinct marks, and should be %d", len(counts), len(want))
	}
}
