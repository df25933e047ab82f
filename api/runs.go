package api

import (
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"time"

	"github.com/danielgtaylor/huma/v2"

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
	operation(s, http.MethodGet, "/runs/{id}/steps/{step}/log", http.StatusOK, "Read a step log", s.log)
	huma.Register(s.api, huma.Operation{
		OperationID: "follow-a-run", Summary: "Follow a run", Method: http.MethodGet, Path: "/runs/{id}/events",
		Description: "Server-sent events: the run's progress so far, then each change, until the run ends.",
	}, s.events)
}

func byID(call func(context.Context, string) (*workflow.Run, error)) func(context.Context, *RunPath) (*workflow.Run, error) {
	return func(ctx context.Context, in *RunPath) (*workflow.Run, error) { return call(ctx, in.ID) }
}

func (s *server) submit(ctx context.Context, in *struct{ Body Submission }) (*workflow.Run, error) {
	if b := in.Body; b.Workflow+b.App+b.Definition+b.PropertiesFile == "" && len(b.Params) == 0 {
		return nil, &workflow.Problem{Message: `say what to run, with "workflow", "app" or "definition"`}
	}
	return s.service.Submit(ctx, service.SubmitRequest{Workflow: in.Body.Workflow, Source: in.Body.forService()})
}

type listInput struct {
	Status   workflow.RunStatus  `query:"status"`
	Workflow string              `query:"workflow"`
	Plan     workflow.Plan       `query:"plan" doc:"Runs with a statement of this plan type"`
	Rule     workflow.StrictRule `query:"strict_rule" doc:"Runs with a violation of this rule, enforced or not"`
	Cursor   string              `query:"cursor" doc:"The next of the page before"`
	Limit    int                 `query:"limit" minimum:"0"`
}

func (s *server) list(ctx context.Context, in *listInput) (service.RunPage, error) {
	return s.service.List(ctx, service.ListRequest{
		Status: in.Status, Workflow: in.Workflow, Plan: in.Plan, Rule: in.Rule, Cursor: in.Cursor, Limit: in.Limit,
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
	wait, err := time.ParseDuration(in.Wait)
	if err != nil || wait < 0 {
		return nil, &workflow.Problem{Message: fmt.Sprintf("wait is %q, and must be a duration such as 30s or 5m", in.Wait)}
	}
	ctx, cancel := context.WithTimeout(ctx, min(wait, maxWait))
	defer cancel()
	return s.service.Wait(ctx, in.ID)
}

type rerunInput struct {
	RunPath
	Body *Rerun
}

func (s *server) rerun(ctx context.Context, in *rerunInput) (*workflow.Run, error) {
	var request service.RerunRequest
	if b := in.Body; b != nil {
		request = service.RerunRequest{FailedOnly: b.FailedOnly, Skip: b.Skip, Params: b.Params}
	}
	return s.service.Rerun(ctx, in.ID, request)
}

type logInput struct {
	RunPath
	Step      string `path:"step"`
	Item      int    `query:"item" minimum:"0" doc:"The repetition, from 1, of a step that runs for each value of a list"`
	AttemptID string `query:"attempt_id" doc:"By default the latest attempt"`
	Offset    int64  `query:"offset" doc:"The next of the part before; a negative one counts from the end"`
}

func (s *server) log(ctx context.Context, in *logInput) (service.LogPart, error) {
	return s.service.Log(ctx, in.ID, service.LogRequest{Step: in.Step, Item: in.Item, AttemptID: in.AttemptID, Offset: in.Offset})
}

func (s *server) events(ctx context.Context, in *RunPath) (*huma.StreamResponse, error) {
	if _, err := s.service.Get(ctx, in.ID); err != nil {
		return nil, s.problem(ctx, err)
	}
	return &huma.StreamResponse{Body: func(stream huma.Context) {
		stream.SetHeader("Content-Type", "text/event-stream")
		w := stream.BodyWriter()
		// A stream that stops before the run has ended tells the caller that it broke.
		_ = s.service.Watch(ctx, in.ID, func(progress workflow.Progress) {
			if data, err := json.Marshal(progress); err == nil {
				fmt.Fprintf(w, "data: %s\n\n", data)
			}
			if flusher, ok := w.(http.Flusher); ok {
				flusher.Flush()
			}
		})
	}}, nil
}
