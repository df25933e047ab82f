// Package client calls a server's REST API. Its methods and errors are those of the service behind it.
package client

import (
	"bufio"
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strconv"

	"flowd/api"
	"flowd/internal/service"
	"flowd/workflow"
)

// maxIdleConnections lets many concurrent callers keep their connections.
const maxIdleConnections = 256

// Client calls one server. It is safe for concurrent use.
type Client struct {
	url, token string
	http       *http.Client
}

// New returns a client for the server at a base URL. It uses no proxy, which would see the token.
func New(baseURL, token string) *Client {
	return &Client{baseURL, token, &http.Client{Transport: &http.Transport{MaxIdleConnsPerHost: maxIdleConnections}}}
}

// Error is a server's refusal.
type Error struct {
	Status int    `json:"status"`
	Detail string `json:"detail"`
}

func (e *Error) Error() string { return e.Detail }

// Is matches the service's error that has this status.
func (e *Error) Is(target error) bool {
	switch e.Status {
	case http.StatusBadRequest, http.StatusUnprocessableEntity, http.StatusRequestEntityTooLarge:
		return target == workflow.ErrInvalid
	case http.StatusNotFound:
		return target == workflow.ErrNotFound
	case http.StatusConflict:
		return target == service.ErrConflict
	}
	return false
}

// send returns the body of a successful response.
func (c *Client) send(ctx context.Context, method, path string, in any) (io.ReadCloser, error) {
	var body bytes.Buffer
	if in != nil {
		if err := json.NewEncoder(&body).Encode(in); err != nil {
			return nil, err
		}
	}
	request, err := http.NewRequestWithContext(ctx, method, c.url+api.Prefix+path, &body)
	if err != nil {
		return nil, err
	}
	request.Header.Set("Authorization", "Bearer "+c.token)
	request.Header.Set("Content-Type", "application/json")
	response, err := c.http.Do(request)
	if err != nil {
		return nil, err
	}
	if response.StatusCode < http.StatusMultipleChoices {
		return response.Body, nil
	}
	defer response.Body.Close()
	refusal := &Error{Status: response.StatusCode, Detail: "the server answered " + response.Status}
	_ = json.NewDecoder(response.Body).Decode(refusal) // the status says enough if there is no problem document
	return nil, refusal
}

func call[Out any](ctx context.Context, c *Client, method, path string, in any) (out Out, err error) {
	body, err := c.send(ctx, method, path, in)
	if err != nil {
		return out, err
	}
	defer body.Close()
	data, err := io.ReadAll(body)
	if err != nil {
		return out, err
	}
	return out, json.Unmarshal(data, &out)
}

func runPath(id string) string { return "/runs/" + url.PathEscape(id) }

func source(s service.Source) api.Source {
	return api.Source{
		App: s.App, PropertiesFile: s.PropertiesFile, Definition: s.Definition, Files: s.Files, Params: s.Params,
	}
}

// Submit starts a run.
func (c *Client) Submit(ctx context.Context, r service.SubmitRequest) (*workflow.Run, error) {
	return call[*workflow.Run](ctx, c, http.MethodPost, "/runs", api.Submission{Workflow: r.Workflow, Source: source(r.Source)})
}

// Get returns a run with its steps.
func (c *Client) Get(ctx context.Context, id string) (*workflow.Run, error) {
	return call[*workflow.Run](ctx, c, http.MethodGet, runPath(id), nil)
}

// Wait returns a run once it has ended.
func (c *Client) Wait(ctx context.Context, id string) (*workflow.Run, error) {
	for {
		run, err := call[*workflow.Run](ctx, c, http.MethodGet, runPath(id)+"?wait=1m", nil)
		if err != nil || run.Status.Ended() {
			return run, err
		}
	}
}

// List returns a page of runs, newest first.
func (c *Client) List(ctx context.Context, r service.ListRequest) (service.RunPage, error) {
	query := url.Values{
		"status": {string(r.Status)}, "workflow": {r.Workflow}, "plan": {string(r.Plan)}, "strict_rule": {string(r.Rule)},
		"cursor": {r.Cursor}, "limit": {strconv.Itoa(r.Limit)},
	}
	return call[service.RunPage](ctx, c, http.MethodGet, "/runs?"+query.Encode(), nil)
}

// Kill stops a run.
func (c *Client) Kill(ctx context.Context, id string) (*workflow.Run, error) {
	return call[*workflow.Run](ctx, c, http.MethodPost, runPath(id)+"/kill", nil)
}

// Suspend keeps a run from starting more steps.
func (c *Client) Suspend(ctx context.Context, id string) (*workflow.Run, error) {
	return call[*workflow.Run](ctx, c, http.MethodPost, runPath(id)+"/suspend", nil)
}

// Resume lets a suspended run go on.
func (c *Client) Resume(ctx context.Context, id string) (*workflow.Run, error) {
	return call[*workflow.Run](ctx, c, http.MethodPost, runPath(id)+"/resume", nil)
}

// Rerun starts an ended run again.
func (c *Client) Rerun(ctx context.Context, id string, r service.RerunRequest) (*workflow.Run, error) {
	return call[*workflow.Run](ctx, c, http.MethodPost, runPath(id)+"/rerun", api.Rerun{FailedOnly: r.FailedOnly, Skip: r.Skip, Params: r.Params})
}

// Log returns a part of a step's log.
func (c *Client) Log(ctx context.Context, id string, r service.LogRequest) (service.LogPart, error) {
	query := url.Values{"item": {strconv.Itoa(r.Item)}, "attempt_id": {r.AttemptID}, "offset": {strconv.FormatInt(r.Offset, 10)}}
	return call[service.LogPart](ctx, c, http.MethodGet, runPath(id)+"/steps/"+url.PathEscape(r.Step)+"/log?"+query.Encode(), nil)
}

// Watch reports a run's progress so far and then each change, and returns when the run ends.
func (c *Client) Watch(ctx context.Context, id string, report func(workflow.Progress)) error {
	body, err := c.send(ctx, http.MethodGet, runPath(id)+"/events", nil)
	if err != nil {
		return err
	}
	defer body.Close()
	for lines := bufio.NewReader(body); ; {
		line, err := lines.ReadBytes('\n')
		if err != nil {
			return errors.Join(ctx.Err(), fmt.Errorf("lost the server while following run %s, which goes on when the server is back", id))
		}
		data, isData := bytes.CutPrefix(line, []byte("data: "))
		if !isData {
			continue
		}
		var progress workflow.Progress
		if err := json.Unmarshal(data, &progress); err != nil {
			return err
		}
		if report(progress); progress.Run.Status.Ended() {
			return nil
		}
	}
}

// Deploy registers a new version of a workflow.
func (c *Client) Deploy(ctx context.Context, s service.Source) (*workflow.Deployment, error) {
	return call[*workflow.Deployment](ctx, c, http.MethodPost, "/workflows", source(s))
}

// Workflows lists the deployed workflows.
func (c *Client) Workflows(ctx context.Context) ([]workflow.Deployment, error) {
	list, err := call[api.Workflows](ctx, c, http.MethodGet, "/workflows", nil)
	return list.Workflows, err
}

// LoginLink returns a URL that logs one browser in to the dashboard.
func (c *Client) LoginLink(ctx context.Context) (string, error) {
	link, err := call[api.LoginLink](ctx, c, http.MethodPost, "/login-links", nil)
	return c.url + link.Path, err
}

// Close drops the client's connections.
func (c *Client) Close() error {
	c.http.CloseIdleConnections()
	return nil
}
