package api

import (
	"cmp"
	"context"
	"fmt"
	"net/http"
	"time"

	"flowd/internal/service"
	"flowd/workflow"
)

// maxWait is the longest that a request for a run is held open.
const maxWait = time.Hour

// Submission starts a run of a deployed workflow, an application or a text.
type Submission struct {
	Workflow string `json:"workflow,omitempty" doc:"The name of a deployed workflow"`
	Source
}

// Rerun says how an ended run is to run again. Empty, it runs every step.
type Rerun struct {
	FailedOnly bool     `json:"failed_only,omitempty" doc:"Keep the steps that succeeded"`
	Skip       []string `json:"skip,omitempty" doc:"Keep these steps, which must have succeeded"`
	From       string   `json:"from,omitempty" doc:"Run this step and those after it, and keep the others that succeeded"`
	Params     Params   `json:"params,omitempty"`
}

// RunPath is the part of a request that names a run.
type RunPath struct {
	ID string `path:"id"`
}

func (s *server) addRuns() {
	operation(s, http.MethodPost, "/runs", http.StatusCreated, "Submit a run", s.submit)
	operation(s, http.MethodGet, "/runs", http.StatusOK, "List runs", s.list)
	operation(s, http.MethodGet, "/runs/{id}", http.StatusOK, "Get a run", s.get)
	operation(s, http.MethodPost, "/runs/{id}/kill", http.StatusOK, "Kill a run", byID(s.service.Kill))
	operation(s, http.MethodPost, "/runs/{id}/suspend", http.StatusOK, "Suspend a run", byID(s.service.Suspend))
	operation(s, http.MethodPost, "/runs/{id}/resume", http.StatusOK, "Resume a run", byID(s.service.Resume))
	operation(s, http.MethodPost, "/runs/{id}/rerun", http.StatusOK, "Rerun a run", s.rerun)
}

func byID(call func(context.Context, string) (*workflow.Run, error)) func(context.Context, *RunPath) (*workflow.Run, error) {
	return func(ctx context.Context, in *RunPath) (*workflow.Run, error) { return call(ctx, in.ID) }
}

type submitInput struct {
	IdempotencyKey string `header:"Idempotency-Key" doc:"Makes a repetition of this request give the run that the first one started"`
	Body           Submission
}

func (s *server) submit(ctx context.Context, in *submitInput) (*workflow.Run, error) {
	if b := in.Body; b.Workflow+b.App+b.Definition+b.PropertiesFile == "" && len(b.Params) == 0 {
		return nil, &workflow.Problem{Message: `say what to run, with "workflow", "app" or "definition"`}
	}
	return s.service.Submit(ctx, service.SubmitRequest{Workflow: in.Body.Workflow, Source: in.Body.forService(), IdempotencyKey: in.IdempotencyKey})
}

type listInput struct {
	Status   workflow.RunStatus  `query:"status"`
	Workflow string              `query:"workflow"`
	Plan     workflow.Plan       `query:"plan" doc:"Runs with a statement of this plan type"`
	Rule     workflow.StrictRule `query:"strict_rule" doc:"Runs with a violation of this rule, enforced or not"`
	Since    time.Time           `query:"since" doc:"Runs created at or after this time"`
	Until    time.Time           `query:"until" doc:"Runs created before this time"`
	PageQuery
}

func (s *server) list(ctx context.Context, in *listInput) (service.RunPage, error) {
	return s.service.List(ctx, service.ListRequest{
		Status: in.Status, Workflow: in.Workflow, Plan: in.Plan, Rule: in.Rule,
		Since: in.Since, Until: in.Until, Cursor: in.Cursor, Limit: in.Limit,
	})
}

type getInput struct {
	RunPath
	Wait string `query:"wait" example:"30s" doc:"Answer as soon as the run ends, or after this long (at most 1h)"`
}

func (s *server) get(ctx context.Context, in *getInput) (*workflow.Run, error) {
	if in.Wait == "" {
		return s.service.Get(ctx, in.ID)
	}
	wait, err := parseWait(in.Wait)
	if err != nil {
		return nil, err
	}
	ctx, cancel := context.WithTimeout(ctx, wait)
	defer cancel()
	return s.service.Wait(ctx, in.ID)
}

func parseWait(text string) (time.Duration, error) {
	wait, err := time.ParseDuration(cmp.Or(text, "0"))
	if err != nil || wait < 0 {
		return 0, &workflow.Problem{Message: fmt.Sprintf("wait is %q, and must be a duration such as 30s or 5m", text)}
	}
	return min(wait, maxWait), nil
}

type rerunInput struct {
	RunPath
	Body *Rerun
}

func (s *server) rerun(ctx context.Context, in *rerunInput) (*workflow.Run, error) {
	var request service.RerunRequest
	if b := in.Body; b != nil {
		request = service.RerunRequest{FailedOnly: b.FailedOnly, Skip: b.Skip, From: b.From, Params: b.Params}
	}
	return s.service.Rerun(ctx, in.ID, request)
}
