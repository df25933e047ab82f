package service

import (
	"context"
	"errors"
	"fmt"
	"regexp"
	"sync"
	"time"

	"flowd/internal/auth"
	"flowd/workflow"
)

var tokenName = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^[A-Za-z0-9][\w.@-]{0,99}$`) })

// TokenRequest describes a token to make.
type TokenRequest struct {
	Name string    `json:"name"`
	Role auth.Role `json:"role" enum:"viewer,operator,admin"`
	// Expires is zero for a token that lasts until it is revoked.
	Expires time.Time `json:"expires,omitzero" required:"false"`
}

// NewToken is a token with its text, which is shown only this once.
type NewToken struct {
	auth.Token
	Secret string `json:"token"`
}

// CreateToken makes a named token.
func (s *Service) CreateToken(ctx context.Context, request TokenRequest) (NewToken, error) {
	if err := s.permit(ctx, auth.Admin, "token.create", request.Name); err != nil {
		return NewToken{}, err
	}
	token := auth.Token{
		Name: request.Name, Role: request.Role, Created: s.now(), CreatedBy: auth.CallerOf(ctx).Name, Expires: request.Expires.UTC(),
	}
	switch {
	case !tokenName().MatchString(token.Name):
		return NewToken{}, invalidf("%.100q cannot be the name of a token: use up to 100 letters, digits and _ . @ -", token.Name)
	case token.Name == auth.AdminName:
		return NewToken{}, invalidf("the name %s belongs to the token in %s", token.Name, auth.TokenPath("DATA"))
	case !token.Role.Includes(auth.Viewer):
		return NewToken{}, invalidf("there is no role %q; use one of %v", token.Role, auth.Roles)
	case !token.Active(token.Created):
		return NewToken{}, invalidf("the token would have expired already, at %s", token.Expires.Format(time.RFC3339))
	}
	secret := auth.NewSecret()
	if err := s.store.AddToken(token, auth.Hash(secret)); err != nil {
		return NewToken{}, err
	}
	return NewToken{Token: token, Secret: secret}, nil
}

// RevokeToken ends a named token, and the browser sessions that were started with it.
func (s *Service) RevokeToken(ctx context.Context, name string) (auth.Token, error) {
	if err := s.permit(ctx, auth.Admin, "token.revoke", name); err != nil {
		return auth.Token{}, err
	}
	if name == auth.AdminName {
		return auth.Token{}, invalidf("to replace the token %s, delete %s and restart the server", name, auth.TokenPath("DATA"))
	}
	return s.store.RevokeToken(name, s.now())
}

// Tokens lists the named tokens, without their texts.
func (s *Service) Tokens(ctx context.Context) ([]auth.Token, error) {
	if err := auth.Need(ctx, auth.Admin); err != nil {
		return nil, err
	}
	return s.store.Tokens(ctx)
}

// ActiveToken implements auth.Directory. It is how a caller is found, so it needs none.
func (s *Service) ActiveToken(ctx context.Context, hash string) (auth.Token, error) {
	token, err := s.store.Token(ctx, hash)
	switch {
	case errors.Is(err, workflow.ErrNotFound):
		return auth.Token{}, auth.ErrBadToken
	case err != nil:
		return auth.Token{}, err
	case !token.Active(s.now()):
		return auth.Token{}, fmt.Errorf("%w: %s is %s", auth.ErrBadToken, token.Name, token.State(s.now()))
	}
	return token, nil
}
