// Package http is the action that sends one HTTP request.
package http

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	nethttp "net/http"
	"net/http/httptrace"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"sync/atomic"
	"time"

	"flowd/actions/launch"
	"flowd/workflow"
	"flowd/workflow/scheduler"
)

const (
	// codeNoAnswer is Oozie's code for a fault of input or output. A wrong status is its own code.
	codeNoAnswer = "JA009"
	// defaultTimeout applies to a step that has no timeout of its own.
	defaultTimeout = 5 * time.Minute
	maxRedirects   = 10
	// quotedBytes is how much of a refusal's body its error shows.
	quotedBytes = 500
)

// Action sends requests. An attempt that a crash interrupts has an unknown outcome.
type Action struct{}

// Run sends the request. The outputs are the answer's status and body.
func (Action) Run(ctx context.Context, attempt *scheduler.Attempt) (scheduler.Result, error) {
	limit, err := launch.OutputLimit(attempt)
	if err != nil {
		return scheduler.Result{}, err
	}
	var sent atomic.Bool
	traced := httptrace.WithClientTrace(ctx, &httptrace.ClientTrace{WroteHeaders: func() { sent.Store(true) }})
	request, err := newRequest(traced, attempt.Spec.HTTP)
	if err != nil {
		return scheduler.Result{}, scheduler.Failf(launch.CodeException, "%s: %w", attempt.Step.Position, err)
	}
	// The path and the query of a webhook are often its password.
	what := request.Method + " to " + request.URL.Host
	response, err := newClient(attempt.Step).Do(request)
	if err != nil {
		if sent.Load() && !onlyReads(request) && !errors.Is(context.Cause(ctx), scheduler.ErrKilled) {
			return scheduler.Result{}, fmt.Errorf("%w: the %s was sent but not answered (%w); find out whether it took effect "+
				"before you rerun the step", scheduler.ErrOutcomeUnknown, what, withoutURL(err))
		}
		return scheduler.Result{}, scheduler.Failf(codeNoAnswer, "%s: %w", what, withoutURL(err))
	}
	defer response.Body.Close()
	fmt.Fprintf(attempt.Log, "%s: %s\n", what, response.Status)
	data, err := io.ReadAll(io.LimitReader(response.Body, int64(limit)+1))
	body, status := strings.ToValidUTF8(string(data), "\uFFFD"), strconv.Itoa(response.StatusCode)
	outputs := map[string]string{"status": status}
	switch {
	case !expected(attempt.Spec.HTTP, response.StatusCode):
		return scheduler.Result{Outputs: outputs}, scheduler.Failf(status, "%s: %s: %.*s", what, response.Status, quotedBytes, strings.TrimSpace(body))
	case err != nil && onlyReads(request):
		return scheduler.Result{}, scheduler.Failf(codeNoAnswer, "%s: %w", what, err)
	case err != nil: // the request took effect, so a retry would repeat it
		fmt.Fprintf(attempt.Log, "the body is not kept: %v\n", err)
	case len(data) > limit:
		fmt.Fprintf(attempt.Log, "the body is not kept: it is over the limit of %d bytes\n", limit)
	default:
		outputs["body"] = body
	}
	return scheduler.Result{Outputs: outputs}, nil
}

func newRequest(ctx context.Context, spec *workflow.HTTP) (*nethttp.Request, error) {
	method := nethttp.MethodGet
	if !spec.Body.IsZero() {
		method = nethttp.MethodPost
	}
	method = strings.ToUpper(cmp.Or(strings.TrimSpace(spec.Method.Value), method))
	request, err := nethttp.NewRequestWithContext(ctx, method, strings.TrimSpace(spec.URL.Value), strings.NewReader(spec.Body.Value))
	switch {
	case err != nil:
		return nil, fmt.Errorf("the request is not valid: %w", withoutURL(err))
	case request.URL.Scheme != "http" && request.URL.Scheme != "https" || request.URL.Hostname() == "":
		return nil, errors.New("the url must start with http:// or https:// and a host")
	case strings.Contains(request.URL.RawQuery, " "):
		return nil, errors.New("the url's query holds a space; write a value as ${urlEncode(name)}")
	}
	request.Header.Set("User-Agent", "flowd")
	for _, header := range spec.Headers {
		request.Header.Set(header.Name.Value, strings.TrimSpace(header.Value.Value))
	}
	request.Host = cmp.Or(request.Header.Get("Host"), request.Host)
	return request, nil
}

func newClient(step *workflow.Step) *nethttp.Client {
	transport := nethttp.DefaultTransport.(*nethttp.Transport).Clone()
	transport.DisableKeepAlives = true
	client := &nethttp.Client{Transport: transport, CheckRedirect: checkRedirect}
	if step.Timeout == 0 {
		client.Timeout = defaultTimeout
	}
	return client
}

// checkRedirect neither turns a POST into a GET nor takes the headers of a step to another site.
func checkRedirect(next *nethttp.Request, earlier []*nethttp.Request) error {
	first := earlier[0]
	sameSite := next.URL.Host == first.URL.Host && (next.URL.Scheme == first.URL.Scheme || next.URL.Scheme == "https")
	if !onlyReads(first) || len(earlier) > maxRedirects {
		return nethttp.ErrUseLastResponse
	}
	if !sameSite {
		next.Header = nethttp.Header{"User-Agent": {first.UserAgent()}}
	}
	return nil
}

func onlyReads(request *nethttp.Request) bool {
	return request.Method == nethttp.MethodGet || request.Method == nethttp.MethodHead
}

func expected(spec *workflow.HTTP, status int) bool {
	return slices.Contains(spec.Expect, status) || len(spec.Expect) == 0 && status/100 == 2
}

func withoutURL(err error) error {
	if fault, ok := errors.AsType[*url.Error](err); ok {
		return fault.Err
	}
	return err
}
