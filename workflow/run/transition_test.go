package run_test

import (
	"errors"
	"slices"
	"strings"
	"testing"
	"time"

	"flowd/workflow"
	"flowd/workflow/run"
)

var (
	diamond = []string{"a step b c", "b step d", "c step d", "d step"}
	forked  = []string{"s start f", "f fork a b", "a action j !k", "b action j !k", "j join c", "c action e !k", "k kill", "e end"}
	// In routed, the decision d leads to x or y, and a failure of x to the step mail.
	routed = []string{"s start d", "d decision x y", "x action y !mail", "y action e !k", "mail action e !k", "k kill", "e end"}
)

var severities = map[string]*run.Failure{
	"ok": nil, "fails": {Severity: run.Retryable}, "unknown": {Severity: run.Final},
	"fatal": {Severity: run.Fatal}, "stopped": {Severity: run.Stopped},
}

var runEvents = map[string]run.Event{
	"kill": run.Abort{Status: workflow.RunKilled}, "suspend": run.Suspend{}, "resume": run.Resume{},
}

func retries(count int) func(*workflow.Workflow) {
	return func(wf *workflow.Workflow) { wf.Steps[0].Retry.Count = count }
}

func forEach(parallel int) func(*workflow.Workflow) {
	return func(wf *workflow.Workflow) { wf.Steps[0].ForEach = &workflow.ForEach{Parallel: parallel} }
}

var threeItems = map[string]run.Evaluated{"a": {Items: []string{"x", "y", "z"}}}

// In a summary, each + is an attempt after the first.
var transitions = []struct {
	name    string
	graph   []string
	adjust  func(*workflow.Workflow)
	answers map[string]run.Evaluated
	events  string
	want    string
}{
	{name: "steps wait for their needs", graph: diamond, events: "a ok, b ok",
		want: "RUNNING a:succeeded b:succeeded c:running d:waiting"},
	{name: "all succeed", graph: diamond, events: "a ok, c ok, b ok, d ok",
		want: "SUCCEEDED a:succeeded b:succeeded c:succeeded d:succeeded"},
	{name: "a failure skips what needs it and lets the rest finish", graph: diamond, events: "a ok, b fails",
		want: "RUNNING a:succeeded b:failed c:running d:skipped"},
	{name: "a failure fails the run", graph: diamond, events: "a ok, b fails, c ok",
		want: "FAILED a:succeeded b:failed c:succeeded d:skipped"},
	{name: "a false condition skips without failing", graph: diamond, answers: map[string]run.Evaluated{"b": {Skip: true}},
		adjust: func(wf *workflow.Workflow) { wf.Steps[1].When = workflow.Plain("false") }, events: "a ok, c ok",
		want: "SUCCEEDED a:succeeded b:skipped c:succeeded d:skipped"},
	{name: "a retry succeeds", graph: []string{"a step"}, adjust: retries(2), events: "a fails, a ok", want: "SUCCEEDED a:succeeded+"},
	{name: "retries run out", graph: []string{"a step"}, adjust: retries(2), events: "a fails, a fails, a fails", want: "FAILED a:failed++"},
	{name: "an unknown outcome is not retried", graph: []string{"a step"}, adjust: retries(2), events: "a unknown", want: "FAILED a:failed"},
	{name: "a missing output fails the step once", graph: []string{"a step"}, events: "a ok", want: "FAILED a:failed",
		adjust: func(wf *workflow.Workflow) { wf.Steps[0].Outputs, wf.Steps[0].Retry.Count = []string{"n"}, 1 }},
	{name: "handlers wait for the other steps", graph: []string{"a step", "b step", "h handler"}, events: "a fails",
		want: "RUNNING a:failed b:running h:waiting"},
	{name: "handlers do not save the run", graph: []string{"a step", "h handler i", "i handler"}, events: "a fails, h ok, i ok",
		want: "FAILED a:failed h:succeeded i:succeeded"},
	{name: "handlers do not run after success", graph: []string{"a step", "h handler"}, events: "a ok", want: "SUCCEEDED a:succeeded h:skipped"},

	{name: "a kill waits for running steps", graph: diamond, events: "a ok, kill, b stopped",
		want: "RUNNING a:succeeded b:killed c:running d:waiting"},
	{name: "a step that finishes during a kill keeps its outcome", graph: diamond, events: "a ok, kill, b stopped, c ok",
		want: "KILLED a:succeeded b:killed c:succeeded d:skipped"},
	{name: "a kill rules out retries", graph: []string{"a step"}, adjust: retries(1), events: "kill, a fails", want: "KILLED a:failed"},
	{name: "an ended run ignores requests", graph: []string{"a step"}, events: "a ok, kill, suspend, resume", want: "SUCCEEDED a:succeeded"},
	{name: "a suspension starts nothing", graph: diamond, events: "suspend, a ok", want: "SUSPENDED a:succeeded b:waiting c:waiting d:waiting"},
	{name: "a suspension holds the end back", graph: []string{"a step"}, events: "suspend, a ok", want: "SUSPENDED a:succeeded"},
	{name: "a suspension holds a retry back", graph: []string{"a step"}, adjust: retries(1), events: "suspend, a fails", want: "SUSPENDED a:waiting"},
	{name: "a resumption goes on", graph: diamond, events: "suspend, a ok, resume", want: "RUNNING a:succeeded b:running c:running d:waiting"},
	{name: "a suspended run can be killed", graph: diamond, events: "suspend, a ok, kill", want: "KILLED a:succeeded b:skipped c:skipped d:skipped"},
	{name: "the job suspends itself before a named step", graph: routed, events: "x ok", want: "SUSPENDED x:succeeded",
		adjust: func(wf *workflow.Workflow) { wf.Properties = map[string]string{"oozie.suspend.on.nodes": "mail, y"} }},
	{name: "and does so only once", graph: routed, events: "x ok, resume, y ok", want: "SUCCEEDED x:succeeded y:succeeded",
		adjust: func(wf *workflow.Workflow) { wf.Properties = map[string]string{"oozie.suspend.on.nodes": "y"} }},

	{name: "a join waits for every path", graph: forked, events: "a ok", want: "RUNNING a:succeeded b:running"},
	{name: "a join fires once", graph: forked, events: "a ok, b ok, c ok", want: "SUCCEEDED a:succeeded b:succeeded c:succeeded"},
	{name: "a kill step stops the other path", graph: forked, events: "a fails, b stopped", want: "KILLED a:failed b:killed k:killed"},
	{name: "a fatal error takes no error edge", graph: forked, events: "a fatal, b stopped", want: "FAILED a:failed b:killed"},
	{name: "a kill step with a bad message still kills", graph: forked, events: "a ok, b fails", want: "KILLED a:succeeded b:failed k:failed",
		answers: map[string]run.Evaluated{"k": {Failure: &run.Failure{Severity: run.Fatal}}}},
	{name: "a join that cannot complete fails the run", events: "a ok, b ok, c ok", want: "FAILED a:succeeded b:succeeded c:succeeded",
		graph:  []string{"s start f", "f fork a b", "a action c", "b action c", "c action j", "j join e", "e end"},
		adjust: func(wf *workflow.Workflow) { wf.Steps[5].Arrivals = 2 }},
	{name: "a decision takes one edge", graph: routed, answers: map[string]run.Evaluated{"d": {Choice: "y"}}, events: "y ok", want: "SUCCEEDED y:succeeded"},
	{name: "a decision that cannot be evaluated fails the run", graph: routed, want: "FAILED",
		answers: map[string]run.Evaluated{"d": {Failure: &run.Failure{Severity: run.Fatal}}}},
	{name: "two cases for one join arrive once", want: "RUNNING b:running",
		graph:  []string{"s start f", "f fork d b", "d decision j j", "b action j", "j join e", "e end"},
		adjust: func(wf *workflow.Workflow) { wf.Steps[4].Arrivals = 2 }},
	{name: "an error edge may lead to success", graph: routed, events: "x fails, mail ok", want: "SUCCEEDED x:failed mail:succeeded"},

	{name: "items keep to their limit", graph: []string{"a step"}, adjust: forEach(2), answers: threeItems,
		want: "RUNNING a:running a[1]:running a[2]:running a[3]:waiting"},
	{name: "a failed item fails the step after the others", graph: []string{"a step"}, adjust: forEach(1), answers: threeItems,
		events: "a[1] ok, a[2] fails, a[3] ok", want: "FAILED a:failed a[1]:succeeded a[2]:failed a[3]:succeeded"},
	{name: "an empty list succeeds", graph: []string{"a step b", "b step"}, adjust: forEach(0), want: "RUNNING a:succeeded b:running"},
	{name: "a kill ends every item", graph: []string{"a step"}, adjust: forEach(1), answers: threeItems,
		events: "kill, a[1] stopped", want: "KILLED a:killed a[1]:killed a[2]:killed a[3]:killed"},

	{name: "a rerun starts at the top", graph: diamond, events: "a ok, b fails, c ok, rerun", want: "RUNNING a:running b:waiting c:waiting d:waiting"},
	{name: "a rerun from the failed steps", graph: diamond, events: "a ok, b fails, c ok, rerun failed, b ok, d ok",
		want: "SUCCEEDED a:succeeded b:succeeded c:succeeded d:succeeded"},
	{name: "a rerun keeps items", graph: []string{"a step"}, adjust: forEach(0), answers: threeItems,
		events: "a[1] ok, a[2] fails, a[3] ok, rerun failed", want: "RUNNING a:running a[1]:succeeded a[2]:running a[3]:succeeded"},
	{name: "handlers react to a second failure", graph: []string{"a step !m", "m action", "h handler"},
		events: "a fails, m ok, h ok, rerun failed, a fails, m ok", want: "RUNNING a:failed m:succeeded h:running"},
	{name: "a kept join's paths count again", graph: forked, events: "a ok, b ok, c fails, rerun failed",
		want: "RUNNING a:succeeded b:succeeded c:running"},
	{name: "a skipped step repeats its error edge", graph: routed, events: "x fails, mail fails, rerun x", want: "RUNNING x:failed mail:running"},
}

func (s *simulator) play(t *testing.T, event string) {
	t.Helper()
	subject, verb, _ := strings.Cut(event, " ")
	var err error
	switch {
	case runEvents[subject] != nil:
		s.apply(runEvents[subject])
	case subject == "rerun" && verb == "failed":
		err = s.rerun(true)
	case subject == "rerun":
		err = s.rerun(false, strings.Fields(verb)...)
	default:
		refs := s.runningRefs()
		i := slices.IndexFunc(refs, func(ref run.Ref) bool { return s.state.Record(ref).Label() == subject })
		if i < 0 || verb == "stopped" && !s.stopping[refs[i]] {
			t.Fatalf("%s cannot happen in: %s", event, s.summary())
		}
		s.end(refs[i], severities[verb])
	}
	if err != nil {
		t.Fatal(err)
	}
}

func TestTransitions(t *testing.T) {
	for _, c := range transitions {
		t.Run(c.name, func(t *testing.T) {
			for _, restarting := range []bool{false, true} {
				wf := graph(c.graph...)
				if c.adjust != nil {
					c.adjust(wf)
				}
				s := simulate(wf, c.answers)
				for event := range strings.FieldsFuncSeq(c.events, func(r rune) bool { return r == ',' }) {
					if restarting {
						s.restart()
					}
					s.play(t, strings.TrimSpace(event))
				}
				if got := s.summary(); got != c.want {
					t.Errorf("with restarts %v:\n got %s\nwant %s", restarting, got, c.want)
				}
			}
		})
	}
}

func TestRetryPolicies(t *testing.T) {
	for policy, want := range map[workflow.RetryPolicy][]time.Duration{
		workflow.RetryPeriodic:    {time.Minute, time.Minute, time.Minute},
		workflow.RetryExponential: {time.Minute, 2 * time.Minute, 4 * time.Minute},
	} {
		wf := graph("a step")
		wf.Steps[0].Retry = workflow.Retry{Count: 3, Interval: time.Minute, Policy: policy}
		s := simulate(wf, nil)
		var got []time.Duration
		for range want {
			s.play(t, "a fails")
			got = append(got, s.state.Named("a").NotBefore.Sub(s.now))
		}
		if !slices.Equal(got, want) {
			t.Errorf("%s waits %v, want %v", policy, got, want)
		}
	}
}

func TestRerunRepeatsAKeptDecision(t *testing.T) {
	s := simulate(graph(routed...), map[string]run.Evaluated{"d": {Choice: "y"}})
	s.play(t, "y fails")
	s.answers["d"] = run.Evaluated{Choice: "x"}
	s.play(t, "rerun failed")
	if got := s.summary(); got != "RUNNING y:running" {
		t.Error(got)
	}
}

func TestRerunRefusals(t *testing.T) {
	s := simulate(graph(forked...), nil)
	s.play(t, "a fails")
	s.play(t, "b stopped")
	for code, err := range map[string]error{
		"E0404": s.rerun(true, "a"), "E0807": s.rerun(false, "c"), "E0806": s.rerun(false, "b"),
	} {
		if problem, ok := errors.AsType[*workflow.Problem](err); !ok || problem.Code != code {
			t.Errorf("want %s, got %v", code, err)
		}
	}
}
