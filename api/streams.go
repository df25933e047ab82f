package api

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"sync"
	"time"

	"github.com/danielgtaylor/huma/v2"
	"github.com/danielgtaylor/huma/v2/adapters/humachi"

	"flowd/internal/service"
	"flowd/workflow"
)

const (
	eventStream = "text/event-stream"
	// heartbeat is how often a stream of events sends a comment, which keeps proxies from closing it, and checks
	// that its caller still has access.
	heartbeat = 15 * time.Second
)

// stream registers a GET whose answer is sent as it is written. The handler does its checks, and returns what writes.
func stream[In any](s *server, path, contentType, summary, description string, handle func(context.Context, *In) (func(io.Writer), error)) {
	op := describe(http.MethodGet, path, http.StatusOK, summary)
	op.Description = description
	op.Responses = map[string]*huma.Response{"200": {Description: "OK", Content: map[string]*huma.MediaType{contentType: {}}}}
	huma.Register(s.api, op, func(ctx context.Context, in *In) (*huma.StreamResponse, error) {
		ctx, cancel := context.WithCancel(ctx)
		write, err := handle(ctx, in)
		if err != nil {
			defer cancel()
			return nil, s.problem(ctx, err)
		}
		return &huma.StreamResponse{Body: func(answer huma.Context) {
			r, w := humachi.Unwrap(answer)
			w.Header().Set("Content-Type", contentType)
			w.Header().Set("X-Accel-Buffering", "no")
			out := &flusher{w: w}
			var beating sync.WaitGroup
			defer beating.Wait()
			defer cancel()
			beating.Go(func() {
				defer cancel()
				s.keepAlive(ctx, r, out, contentType == eventStream)
			})
			write(out)
		}}, nil
	})
}

// keepAlive returns when a stream has ended, or must end because its token or session has.
func (s *server) keepAlive(ctx context.Context, r *http.Request, w io.Writer, sendComments bool) {
	ticker := time.NewTicker(heartbeat)
	defer ticker.Stop()
	for {
		select {
		case <-ctx.Done():
			return
		case <-ticker.C:
		}
		if _, err := s.guard.Check(r); err != nil {
			return
		}
		if sendComments {
			fmt.Fprint(w, ":\n\n")
		}
	}
}

// flusher sends each write at once. It is safe for concurrent use.
type flusher struct {
	mu sync.Mutex
	w  http.ResponseWriter
}

func (f *flusher) Write(data []byte) (int, error) {
	f.mu.Lock()
	defer f.mu.Unlock()
	n, err := f.w.Write(data)
	return n, errors.Join(err, http.NewResponseController(f.w).Flush())
}

// sendEvent ignores a failed write, which also ends the request's context.
func sendEvent(w io.Writer, event any) {
	if data, err := json.Marshal(event); err == nil {
		fmt.Fprintf(w, "data: %s\n\n", data)
	}
}

func (s *server) addEvents() {
	stream(s, "/runs/{id}/events", eventStream, "Follow a run",
		"Server-sent events: the run's progress so far, then each change, until the run ends.", s.runEvents)
	stream(s, "/events", eventStream, "Follow all runs",
		"Server-sent events: each change of a run or its steps from now on. Changes that were missed are not sent again.", s.events)
}

func (s *server) runEvents(ctx context.Context, in *RunPath) (func(io.Writer), error) {
	_, err := s.service.Get(ctx, in.ID)
	return func(w io.Writer) {
		// A stream that stops before the run has ended tells the caller that it broke.
		_ = s.service.Watch(ctx, in.ID, func(progress workflow.Progress) { sendEvent(w, progress) })
	}, err
}

type eventsInput struct {
	Workflow string `query:"workflow" doc:"Only the runs of this workflow"`
}

func (s *server) events(ctx context.Context, in *eventsInput) (func(io.Writer), error) {
	return func(w io.Writer) {
		err := s.service.Events(ctx, in.Workflow, func() { fmt.Fprint(w, ":\n\n") }, func(event service.Event) { sendEvent(w, event) })
		if errors.Is(err, service.ErrFellBehind) {
			fmt.Fprintf(w, "event: error\ndata: %q\n\n", err)
		}
	}, nil
}
