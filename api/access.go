package api

import (
	"context"
	"net/http"

	"flowd/internal/auth"
	"flowd/internal/service"
)

// Tokens lists the named tokens.
type Tokens struct {
	Tokens []auth.Token `json:"tokens"`
}

// LoginLink logs one browser in to the dashboard.
type LoginLink struct {
	Path string `json:"path"`
}

func (s *server) addAccess() {
	operation(s, http.MethodGet, "/caller", http.StatusOK, "Get the caller", func(ctx context.Context, _ *struct{}) (auth.Caller, error) {
		return auth.CallerOf(ctx), nil
	})
	operation(s, http.MethodPost, "/login-links", http.StatusCreated, "Make a login link", s.newLogin)
	operation(s, http.MethodPost, "/tokens", http.StatusCreated, "Create a token", s.createToken)
	operation(s, http.MethodGet, "/tokens", http.StatusOK, "List tokens", s.tokens)
	operation(s, http.MethodDelete, "/tokens/{name}", http.StatusOK, "Revoke a token", s.revokeToken)
	operation(s, http.MethodGet, "/audit", http.StatusOK, "Read the audit log", s.audit)
}

func (s *server) newLogin(ctx context.Context, _ *struct{}) (LoginLink, error) {
	path, err := s.guard.NewLogin(ctx)
	return LoginLink{path}, err
}

func (s *server) createToken(ctx context.Context, in *struct{ Body service.TokenRequest }) (service.NewToken, error) {
	return s.service.CreateToken(ctx, in.Body)
}

func (s *server) tokens(ctx context.Context, _ *struct{}) (Tokens, error) {
	tokens, err := s.service.Tokens(ctx)
	return Tokens{tokens}, err
}

type tokenPath struct {
	Name string `path:"name"`
}

func (s *server) revokeToken(ctx context.Context, in *tokenPath) (auth.Token, error) {
	return s.service.RevokeToken(ctx, in.Name)
}

type auditInput struct {
	Caller string `query:"caller" doc:"The name of a token or a person"`
	Target string `query:"target" doc:"The id of a run, or the name of a workflow or a token"`
	PageQuery
}

func (s *server) audit(ctx context.Context, in *auditInput) (service.AuditPage, error) {
	return s.service.Audit(ctx, service.AuditRequest{Caller: in.Caller, Target: in.Target, Paging: in.paging()})
}
