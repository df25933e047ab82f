// Package api serves the REST API under /api/v1.
package api

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"log/slog"
	"net/http"
	"strings"
	"time"

	"github.com/danielgtaylor/huma/v2"
	"github.com/danielgtaylor/huma/v2/adapters/humachi"
	"github.com/go-chi/chi/v5"

	"flowd/internal/auth"
	"flowd/internal/service"
	"flowd/workflow"
)

// Prefix begins the path of every operation.
const Prefix = "/api/v1"

// The limits on a request's body.
const (
	maxBodyBytes    = 32 << 20
	bodyReadTimeout = time.Minute
)

type server struct {
	service *service.Service
	guard   *auth.Guard
	logger  *slog.Logger
	api     huma.API
}

// Mount adds the API to a router.
func Mount(router chi.Router, svc *service.Service, guard *auth.Guard, logger *slog.Logger) {
	router.Route(Prefix, func(r chi.Router) {
		r.Use(guard.Require(WriteProblem), assumeJSON)
		r.NotFound(func(w http.ResponseWriter, r *http.Request) {
			WriteProblem(w, http.StatusNotFound, fmt.Errorf("there is no %s; see %s/openapi.json", r.URL.Path, Prefix))
		})
		r.MethodNotAllowed(func(w http.ResponseWriter, r *http.Request) {
			WriteProblem(w, http.StatusMethodNotAllowed, fmt.Errorf("%s does not take %s", r.URL.Path, r.Method))
		})
		s := &server{service: svc, guard: guard, logger: logger, api: humachi.New(r, config())}
		s.addRuns()
		s.addWorkflows()
		s.addSchedules()
		operation(s, http.MethodPost, "/login-links", http.StatusCreated, "Make a login link", s.newLogin)
	})
}

func config() huma.Config {
	c := huma.DefaultConfig("flowd", "1")
	c.Servers = []*huma.Server{{URL: Prefix}}
	c.Components.SecuritySchemes = map[string]*huma.SecurityScheme{"token": {Type: "http", Scheme: "bearer"}}
	c.Security = []map[string][]string{{"token": {}}}
	c.RejectUnknownQueryParameters = true // a mistyped filter must not look like an answer
	c.DocsPath = ""                       // that page loads its scripts from another host
	c.SchemasPath, c.CreateHooks = "", nil
	return c
}

// assumeJSON accepts the content types that curl -d and fetch send when none is given.
func assumeJSON(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		switch kind, _, _ := strings.Cut(r.Header.Get("Content-Type"), ";"); kind {
		case "application/x-www-form-urlencoded", "text/plain":
			r.Header.Set("Content-Type", "application/json")
		}
		w.Header().Set("X-Content-Type-Options", "nosniff")
		next.ServeHTTP(w, r)
	})
}

// response wraps a body in the form that huma wants.
type response[T any] struct{ Body T }

// operation registers a handler that answers with a JSON body.
func operation[In, Out any](s *server, method, path string, status int, summary string, handle func(context.Context, *In) (Out, error)) {
	huma.Register(s.api, huma.Operation{
		OperationID:     strings.ReplaceAll(strings.ToLower(summary), " ", "-"),
		Summary:         summary,
		Method:          method,
		Path:            path,
		DefaultStatus:   status,
		MaxBodyBytes:    maxBodyBytes,
		BodyReadTimeout: bodyReadTimeout,
	}, func(ctx context.Context, in *In) (*response[Out], error) {
		out, err := handle(ctx, in)
		if err != nil {
			return nil, s.problem(ctx, err)
		}
		return &response[Out]{out}, nil
	})
}

// problem gives an error its status. Huma writes it as RFC 9457 says.
func (s *server) problem(ctx context.Context, err error) error {
	switch {
	case errors.Is(err, workflow.ErrInvalid):
		return huma.Error400BadRequest(err.Error())
	case errors.Is(err, auth.ErrForbidden):
		return huma.Error403Forbidden(err.Error())
	case errors.Is(err, workflow.ErrNotFound):
		return huma.Error404NotFound(err.Error())
	case errors.Is(err, service.ErrConflict):
		return huma.Error409Conflict(err.Error())
	case errors.Is(err, service.ErrShutdown), ctx.Err() != nil:
		return huma.Error503ServiceUnavailable("the server is shutting down")
	}
	s.logger.Error("request failed", "error", err)
	return huma.Error500InternalServerError(err.Error())
}

// WriteProblem answers with an error as RFC 9457 says.
func WriteProblem(w http.ResponseWriter, status int, err error) {
	w.Header().Set("Content-Type", "application/problem+json")
	w.WriteHeader(status)
	_ = json.NewEncoder(w).Encode(huma.NewError(status, err.Error())) // the caller may be gone
}

// LoginLink logs one browser in to the dashboard.
type LoginLink struct {
	Path string `json:"path"`
}

func (s *server) newLogin(ctx context.Context, _ *struct{}) (LoginLink, error) {
	path, err := s.guard.NewLogin(ctx)
	return LoginLink{path}, err
}
