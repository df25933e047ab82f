package service_test

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	"flowd/internal/service"
	"flowd/workflow"
	"flowd/workflow/scheduler"
)

func TestOutputsConditionsAndLists(t *testing.T) {
	s := newSite(t)
	id := s.submit(yaml(
		`list: {outputs: [days], shell: {command: [echo, "days=mon,tue"]}}`,
		`each: {needs: [list], for_each: "${steps.list.outputs.days}", outputs: [seen], shell: {command: [echo, "seen=${item}"]}}`,
		`never: {needs: [list], when: "${steps.list.outputs.days == 'sun'}", shell: {command: ["false"]}}`,
		`last: {needs: [each], shell: {command: [echo, "${steps.each.outputs.seen}"]}}`))
	s.ends(id, "SUCCEEDED list:succeeded each:succeeded never:skipped last:succeeded")
	if id != "0000000-300301120000000-flowd-W" {
		t.Errorf("the id is %s", id)
	}
	if log := must(s.Log(s.Context(), id, service.LogRequest{Step: "last"}))(t); log.Text != `["mon","tue"]`+"\n" || !log.Complete {
		t.Errorf("the log is %+v", log)
	}
	if info := must(os.Stat(s.config.DataDir))(t); info.Mode().Perm() != 0o700 {
		t.Errorf("the data folder has the mode %v", info.Mode())
	}
}

func TestFailureHandlersLearnTheCause(t *testing.T) {
	s := newSite(t)
	id := s.submit(yaml(`a: {shell: {command: "echo no such day; exit 3"}}`) +
		`on_failure: {tell: {shell: {command: [echo, "${run.failed_step}: ${run.error}"]}}}`)
	run := s.ends(id, "FAILED a:failed:1 tell:succeeded")
	s.contains(run.Error, "step a failed", "exit code 3")
	s.contains(must(s.Log(s.Context(), id, service.LogRequest{Step: "tell"}))(t).Text, "a: ", "no such day")
}

func TestRetryAfterATimeout(t *testing.T) {
	s := newSite(t)
	id := s.submit(yaml(`a: {timeout: 1m, retries: 1, retry_interval: 10m, HIVE}`))
	first := s.next("a")
	s.advance(1, time.Minute)
	waiting := stepOf(s.reaches(id, "RUNNING a:waiting"), "a")
	if waiting.Earlier[0].ErrorCode != "TIMEOUT" || !waiting.NotBefore.Equal(s.clock.Now().Add(10*time.Minute)) {
		t.Errorf("the step is %+v", waiting)
	}
	s.advance(1, 10*time.Minute)
	second := s.next("a")
	if second.ID == first.ID || second.JournalKey() != first.JournalKey() {
		t.Errorf("attempts %s and %s have the journals %s and %s", first.ID, second.ID, first.JournalKey(), second.JournalKey())
	}
	second.succeed()
	s.ends(id, "SUCCEEDED a:succeeded+")
}

func TestSuspendResumeKill(t *testing.T) {
	s := newSite(t)
	id := s.submit(yaml(`a: {HIVE}`, `b: {needs: [a], HIVE}`, `c: {needs: [b], HIVE}`))
	a := s.next("a")
	s.compare(must(s.Suspend(s.Context(), id))(t), "SUSPENDED a:running b:waiting c:waiting")
	a.succeed()
	s.reaches(id, "SUSPENDED a:succeeded b:waiting c:waiting")
	s.compare(must(s.Resume(s.Context(), id))(t), "RUNNING a:succeeded b:running c:waiting")
	if _, err := s.Rerun(s.Context(), id, service.RerunRequest{}); !errors.Is(err, service.ErrConflict) {
		t.Errorf("rerunning a running run: %v", err)
	}
	for range 2 {
		s.compare(must(s.Kill(s.Context(), id))(t), "KILLED a:succeeded b:killed c:skipped")
	}
	if _, err := s.Kill(s.Context(), "nothing"); !errors.Is(err, workflow.ErrNotFound) {
		t.Errorf("killing an unknown run: %v", err)
	}
}

func TestPoolsServeByPriority(t *testing.T) {
	s := newSite(t, func(c *service.Config) { c.Pools = map[string]int{"narrow": 1} })
	id := s.submit(yaml(
		`low: {pool: narrow, HIVE}`,
		`high: {pool: narrow, priority: 5, HIVE}`,
		`successor: {pool: narrow, priority: 3, needs: [high], HIVE}`))
	high := s.next("high")
	if waiting := stepOf(must(s.Get(s.Context(), id))(t), "low").WaitingFor; waiting != "a slot in the pool narrow" {
		t.Errorf("low waits for %q", waiting)
	}
	killed := s.submit(yaml(`gone: {pool: narrow, priority: 9, HIVE}`))
	other := s.submit(yaml(`other: {pool: narrow, priority: 1, HIVE}`))
	s.compare(must(s.Kill(s.Context(), killed))(t), "KILLED gone:killed")
	high.succeed()
	for _, step := range []string{"successor", "other", "low"} {
		s.next(step).succeed()
	}
	s.ends(other, "SUCCEEDED other:succeeded")

	_, err := s.Submit(s.Context(), service.SubmitRequest{Source: service.Source{Definition: yaml(`a: {pool: wide, HIVE}`)}})
	if !errors.Is(err, workflow.ErrInvalid) {
		t.Fatalf("an unknown pool: %v", err)
	}
	s.contains(err.Error(), "workflow.yaml:3", "--pool wide=")
}

type actionFunc func(context.Context, *scheduler.Attempt) (scheduler.Result, error)

func (f actionFunc) Run(ctx context.Context, attempt *scheduler.Attempt) (scheduler.Result, error) {
	return f(ctx, attempt)
}

func hiveIs(action scheduler.Action) func(*service.Config) {
	return func(c *service.Config) { c.Actions[workflow.HiveAction] = action }
}

func TestAKindWithoutAnActionIsNamed(t *testing.T) {
	s := newSite(t, hiveIs(nil))
	s.contains(s.ends(s.submit(yaml(`a: {retries: 2, HIVE}`)), "FAILED a:failed:E0723").Error, "cannot run hive actions")
}

func TestAPanicFailsOnlyItsStep(t *testing.T) {
	s := newSite(t, hiveIs(actionFunc(func(context.Context, *scheduler.Attempt) (scheduler.Result, error) { panic("oops") })),
		func(c *service.Config) { c.Logger = slog.New(slog.DiscardHandler) })
	s.ends(s.submit(yaml(`a: {retries: 2, HIVE}`, `b: {shell: {command: ["true"]}}`)), "FAILED a:failed:OUTCOME_UNKNOWN b:succeeded")
}

func TestWatchReportsEachChangeOnce(t *testing.T) {
	s := newSite(t)
	id := s.submit(yaml(`a: {HIVE}`, `b: {needs: [a], shell: {command: ["true"]}}`))
	a := s.next("a")
	var seen []string
	err := s.Watch(s.patiently(), id, func(progress workflow.Progress) {
		if seen == nil {
			a.Statement(workflow.Statement{Text: "one"})
			a.succeed()
		}
		for _, statement := range progress.Statements {
			seen = append(seen, statement.Statement.Text)
		}
		for _, step := range progress.Steps {
			seen = append(seen, step.Name+" "+string(step.Status))
		}
	})
	if want := []string{"a RUNNING", "one", "a SUCCEEDED", "b RUNNING", "b SUCCEEDED"}; err != nil || !slices.Equal(seen, want) {
		t.Errorf("saw %q, error %v", seen, err)
	}
}

func TestLogsAreCappedAndReadInParts(t *testing.T) {
	const limit = 3 << 19
	s := newSite(t, func(c *service.Config) { c.LogLimit = limit })
	id := s.submit(yaml(`a: {HIVE}`))
	a := s.next("a")
	for range 3 {
		fmt.Fprint(a.Log, strings.Repeat("€", 300_000))
	}
	a.succeed()
	s.ends(id, "SUCCEEDED a:succeeded")
	first := must(s.Log(s.Context(), id, service.LogRequest{Step: "a"}))(t)
	rest := must(s.Log(s.Context(), id, service.LogRequest{Step: "a", AttemptID: a.ID, Offset: first.Next}))(t)
	want := strings.Repeat("€", limit/3) + fmt.Sprintf("\n[the log is cut here, at its limit of %d bytes]\n", limit)
	if first.Complete || !rest.Complete || !strings.HasSuffix(first.Text, "€") || first.Text+rest.Text != want {
		t.Errorf("the parts have %d and %d bytes", len(first.Text), len(rest.Text))
	}
	if tail := must(s.Log(s.Context(), id, service.LogRequest{Step: "a", Offset: -7}))(t); tail.Text != "bytes]\n" {
		t.Errorf("the tail is %q", tail.Text)
	}
}

func TestSecretsAreMasked(t *testing.T) {
	s := newSite(t)
	id := s.submit("params: {key: {secret: true}, db_password: {}}\n"+yaml(
		`a: {outputs: [copy], shell: {command: [echo, "copy=${key}"]}}`,
		`b: {needs: [a], shell: {command: [sh, -c, 'echo $0 $db_password; test $0 != $key', "${steps.a.outputs.copy}"]}}`,
		`c: {HIVE}`), "key=planted-one", "db_password=planted-two")
	c := s.next("c")
	c.Statement(workflow.Statement{Expanded: "SELECT 'planted-one'", Result: &workflow.ResultRows{Rows: [][]string{{"planted-one"}}}})
	c.succeed()
	// That b fails shows that it was given the real value.
	run := s.ends(id, "FAILED a:succeeded b:failed:1 c:succeeded")
	log := must(s.Log(s.Context(), id, service.LogRequest{Step: "b"}))(t)
	shown := string(must(json.Marshal([]any{
		run, log, must(s.List(s.Context(), service.ListRequest{}))(t), must(s.Definition(s.Context(), id))(t),
	}))(t))
	if strings.Contains(shown, "planted") || log.Text != "*** ***\n" {
		t.Error(shown)
	}
}

func TestListFiltersAndPages(t *testing.T) {
	s := newSite(t)
	var ids []string
	for i := range 5 {
		id := s.submit(strings.Replace(yaml(`a: {HIVE}`), "test", []string{"even", "odd"}[i%2], 1))
		a, statement := s.next("a"), workflow.Statement{Plan: workflow.PlanFetch}
		if i >= 2 {
			statement = workflow.Statement{Plan: workflow.PlanJob, Strict: []workflow.StrictFinding{{Rule: workflow.StrictRules[i%2]}}}
		}
		a.Statement(statement)
		if i == 4 {
			a.fail()
		} else {
			a.succeed()
		}
		ids = append(ids, must(s.Wait(s.patiently(), id))(t).ID)
	}
	for _, c := range []struct {
		request service.ListRequest
		want    []int
	}{
		{service.ListRequest{}, []int{4, 3, 2, 1, 0}},
		{service.ListRequest{Workflow: "odd"}, []int{3, 1}},
		{service.ListRequest{Status: workflow.RunSucceeded, Workflow: "even"}, []int{2, 0}},
		{service.ListRequest{Plan: workflow.PlanJob}, []int{4, 3, 2}},
		{service.ListRequest{Plan: workflow.PlanJob, Rule: workflow.StrictRules[0]}, []int{4, 2}},
		{service.ListRequest{Plan: workflow.PlanFetch, Status: workflow.RunFailed}, nil},
	} {
		var got []int
		for c.request.Limit = 2; ; {
			page := must(s.List(s.Context(), c.request))(t)
			for _, run := range page.Runs {
				got = append(got, slices.Index(ids, run.ID))
			}
			if c.request.Cursor = page.Next; page.Next == "" {
				break
			}
		}
		if !slices.Equal(got, c.want) {
			t.Errorf("%+v gives %v, want %v", c.request, got, c.want)
		}
	}
	for _, request := range []service.ListRequest{{Status: "DONE"}, {Plan: "fast"}, {Rule: "x"}, {Cursor: "x"}, {Limit: -1}} {
		if _, err := s.List(s.Context(), request); !errors.Is(err, workflow.ErrInvalid) {
			t.Errorf("%+v gives %v", request, err)
		}
	}
}
