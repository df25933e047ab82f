package auth

import (
	"cmp"
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/coreos/go-oidc/v3/oidc"
	"golang.org/x/oauth2"
)

// The paths of a login through OpenID Connect.
const (
	OIDCPath         = "/login/oidc"
	OIDCCallbackPath = "/login/oidc/callback"
)

const (
	// providerSessionLifetime is short, since flowd does not hear when the provider removes a person.
	providerSessionLifetime = 12 * time.Hour
	handshakeLifetime       = 10 * time.Minute
	providerTimeout         = 15 * time.Second
)

// ErrNoProvider is the error for a login through OpenID Connect on a server that has none set up.
var ErrNoProvider = errors.New("this server has no identity provider")

// OIDC describes an OpenID Connect provider, and the roles of its users.
type OIDC struct {
	Issuer   string
	ClientID string
	// ClientSecret is asked at each login.
	ClientSecret func() (string, error)
	// ServerURL is where browsers reach this server.
	ServerURL string
	// Scopes are asked for besides openid, email and profile.
	Scopes []string
	// GroupsClaim defaults to groups.
	GroupsClaim string
	// Members lists, for each role, groups and verified mail addresses; * is everyone whom the provider knows.
	Members map[Role][]string
}

// handshake is what a browser keeps, in a signed cookie, while it visits the provider.
type handshake struct {
	State    string    `json:"state"`
	Nonce    string    `json:"nonce"`
	Verifier string    `json:"verifier"`
	Expires  time.Time `json:"expires"`
}

// HasProvider reports whether people can log in through OpenID Connect.
func (g *Guard) HasProvider() bool { return g.config.OIDC != nil }

func (g *Guard) handshakeCookie() string { return g.cookie + "_login" }

// discover asks the provider at each login, so that the server starts without it and follows its changes.
func (o *OIDC) discover(ctx context.Context) (*oidc.Provider, *oauth2.Config, error) {
	if o == nil {
		return nil, nil, ErrNoProvider
	}
	provider, err := oidc.NewProvider(ctx, o.Issuer)
	if err != nil {
		return nil, nil, fmt.Errorf("reach the identity provider: %w", err)
	}
	secret, err := o.ClientSecret()
	return provider, &oauth2.Config{
		ClientID: o.ClientID, ClientSecret: secret, Endpoint: provider.Endpoint(), RedirectURL: o.ServerURL + OIDCCallbackPath,
		Scopes: append([]string{oidc.ScopeOpenID, "email", "profile"}, o.Scopes...),
	}, err
}

// BeginOIDC returns the page of the provider at which the browser is to log in.
func (g *Guard) BeginOIDC(w http.ResponseWriter, r *http.Request) (string, error) {
	ctx, cancel := context.WithTimeout(r.Context(), providerTimeout)
	defer cancel()
	_, client, err := g.config.OIDC.discover(ctx)
	if err != nil {
		return "", err
	}
	h := handshake{State: rand.Text(), Nonce: rand.Text(), Verifier: oauth2.GenerateVerifier(), Expires: time.Now().Add(handshakeLifetime)}
	page := client.AuthCodeURL(h.State, oidc.Nonce(h.Nonce), oauth2.S256ChallengeOption(h.Verifier))
	return page, g.setCookie(w, r, g.handshakeCookie(), h, handshakeLifetime)
}

// FinishOIDC takes the browser back from the provider and gives it its session. A person without a role gets
// none, and is returned with ErrForbidden.
func (g *Guard) FinishOIDC(w http.ResponseWriter, r *http.Request) (Caller, error) {
	var h handshake
	query := r.URL.Query()
	if !g.readCookie(r, g.handshakeCookie(), &h) || !time.Now().Before(h.Expires) || query.Get("state") != h.State {
		return Caller{}, ErrBadLogin
	}
	dropCookie(w, g.handshakeCookie())
	if refusal := query.Get("error"); refusal != "" {
		return Caller{}, fmt.Errorf("%w: the identity provider answered %s", ErrBadLogin, cmp.Or(query.Get("error_description"), refusal))
	}
	token, err := g.config.OIDC.redeem(r.Context(), query.Get("code"), h)
	if err != nil {
		return Caller{}, err
	}
	s, err := g.config.OIDC.identify(token)
	switch {
	case err != nil:
		return Caller{}, err
	case s.Role == "":
		return Caller{Name: s.Name, Via: s.Via, Address: addressOf(r)},
			fmt.Errorf("%w: %s has no role here; an admin gives one under server.oidc.roles", ErrForbidden, s.Name)
	}
	return g.startSession(w, r, s, providerSessionLifetime)
}

func (o *OIDC) redeem(ctx context.Context, code string, h handshake) (*oidc.IDToken, error) {
	ctx, cancel := context.WithTimeout(ctx, providerTimeout)
	defer cancel()
	provider, client, err := o.discover(ctx)
	if err != nil {
		return nil, err
	}
	answer, err := client.Exchange(ctx, code, oauth2.VerifierOption(h.Verifier))
	if refusal, ok := errors.AsType[*oauth2.RetrieveError](err); ok {
		// Not its body, which may quote the request and so the client's secret.
		return nil, fmt.Errorf("%w: the identity provider answered %s %s", ErrBadLogin, refusal.Response.Status, refusal.ErrorCode)
	} else if err != nil {
		return nil, fmt.Errorf("reach the identity provider: %w", err)
	}
	raw, _ := answer.Extra("id_token").(string)
	token, err := provider.VerifierContext(ctx, &oidc.Config{ClientID: o.ClientID}).Verify(ctx, raw)
	switch {
	case err != nil:
		return nil, fmt.Errorf("%w: %w", ErrBadLogin, err)
	case token.Nonce != h.Nonce:
		return nil, fmt.Errorf("%w: the identity belongs to another login", ErrBadLogin)
	}
	return token, nil
}

// identify gives a person the strongest role that lists them. A mail address counts only if the provider has
// verified it, since people can often type any into their profile.
func (o *OIDC) identify(token *oidc.IDToken) (session, error) {
	var claims map[string]json.RawMessage
	if err := token.Claims(&claims); err != nil {
		return session{}, err
	}
	s := session{Name: token.Subject, Via: viaOIDC}
	email := ""
	if mails := claimTexts(claims["email"]); len(mails) == 1 && strings.Trim(string(claims["email_verified"]), `"`) == "true" {
		email, s.Name = mails[0], mails[0]
	}
	groups := claimTexts(claims[cmp.Or(o.GroupsClaim, "groups")])
	for _, role := range Roles {
		if slices.ContainsFunc(o.Members[role], func(member string) bool {
			return member == "*" || email != "" && strings.EqualFold(member, email) || slices.Contains(groups, member)
		}) {
			s.Role = role
		}
	}
	return s, nil
}

// claimTexts reads a claim that is a text or a list of texts.
func claimTexts(claim json.RawMessage) []string {
	var one string
	if json.Unmarshal(claim, &one) == nil {
		return []string{one}
	}
	var several []string
	_ = json.Unmarshal(claim, &several) // anything else names nothing
	return several
}
