package client

import (
	"cmp"
	"context"
	"net/http"
	"net/url"

	"flowd/api"
	"flowd/internal/auth"
	"flowd/internal/service"
)

// Caller tells whom the server takes the client for.
func (c *Client) Caller(ctx context.Context) (auth.Caller, error) {
	return call[auth.Caller](ctx, c, http.MethodGet, "/caller", nil)
}

// LoginLink returns a URL that logs one browser in to the dashboard.
func (c *Client) LoginLink(ctx context.Context) (string, error) {
	link, err := call[api.LoginLink](ctx, c, http.MethodPost, "/login-links", nil)
	return cmp.Or(c.publicURL, c.url) + link.Path, err
}

// CreateToken makes a named token.
func (c *Client) CreateToken(ctx context.Context, r service.TokenRequest) (service.NewToken, error) {
	return call[service.NewToken](ctx, c, http.MethodPost, "/tokens", r)
}

// RevokeToken ends a named token.
func (c *Client) RevokeToken(ctx context.Context, name string) (auth.Token, error) {
	return call[auth.Token](ctx, c, http.MethodDelete, "/tokens/"+url.PathEscape(name), nil)
}

// Tokens lists the named tokens.
func (c *Client) Tokens(ctx context.Context) ([]auth.Token, error) {
	list, err := call[api.Tokens](ctx, c, http.MethodGet, "/tokens", nil)
	return list.Tokens, err
}

// Audit returns a page of the audit log, newest first.
func (c *Client) Audit(ctx context.Context, r service.AuditRequest) (service.AuditPage, error) {
	return call[service.AuditPage](ctx, c, http.MethodGet, "/audit"+pageQuery(r.Paging, url.Values{"caller": {r.Caller}, "target": {r.Target}}), nil)
}
