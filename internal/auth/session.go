package auth

import (
	"context"
	"crypto/hmac"
	"crypto/rand"
	"crypto/sha256"
	"encoding/base64"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"strings"
	"time"
)

const (
	// LoginLifetime is how long a login link can be used, once.
	LoginLifetime   = time.Hour
	sessionLifetime = 7 * 24 * time.Hour
	// maxLogins bounds the links that wait to be used.
	maxLogins = 10_000
)

// session is what a browser's cookie says.
type session struct {
	Name string `json:"name"`
	Role Role   `json:"role"`
	Via  string `json:"via"`
	// TokenHash names the token that made the login link. The session ends with it.
	TokenHash string    `json:"token,omitempty"`
	Expires   time.Time `json:"expires"`
}

func (g *Guard) sign(text string) string {
	mac := hmac.New(sha256.New, []byte(g.config.AdminToken))
	mac.Write([]byte(text))
	return hex.EncodeToString(mac.Sum(nil))
}

// setCookie signs the cookie's name too, so that one kind of cookie cannot stand for another.
func (g *Guard) setCookie(w http.ResponseWriter, r *http.Request, name string, content any, lifetime time.Duration) error {
	data, err := json.Marshal(content)
	if err != nil {
		return err
	}
	text := base64.RawURLEncoding.EncodeToString(data)
	http.SetCookie(w, &http.Cookie{
		Name:     name,
		Value:    text + "." + g.sign(name+" "+text),
		Path:     "/",
		MaxAge:   int(lifetime.Seconds()),
		HttpOnly: true,
		Secure:   r.TLS != nil || r.Header.Get("X-Forwarded-Proto") == "https",
		SameSite: http.SameSiteLaxMode,
	})
	return nil
}

// readCookie reports whether the request has a cookie from setCookie.
func (g *Guard) readCookie(r *http.Request, name string, content any) bool {
	cookie, err := r.Cookie(name)
	if err != nil {
		return false
	}
	text, signature, _ := strings.Cut(cookie.Value, ".")
	data, err := base64.RawURLEncoding.DecodeString(text)
	return err == nil && hmac.Equal([]byte(signature), []byte(g.sign(name+" "+text))) && json.Unmarshal(data, content) == nil
}

func dropCookie(w http.ResponseWriter, name string) {
	http.SetCookie(w, &http.Cookie{Name: name, Path: "/", MaxAge: -1, HttpOnly: true})
}

func (g *Guard) checkSession(r *http.Request) (Caller, error) {
	var s session
	if !g.readCookie(r, g.cookie, &s) || !time.Now().Before(s.Expires) {
		return Caller{}, ErrNoCredentials
	}
	if s.TokenHash != "" {
		if _, err := g.holder(r.Context(), s.TokenHash); err != nil {
			return Caller{}, err
		}
	}
	if !sameOrigin(r) {
		return Caller{}, ErrCrossOrigin
	}
	return Caller{Name: s.Name, Role: s.Role, Via: s.Via}, nil
}

func (g *Guard) startSession(w http.ResponseWriter, r *http.Request, s session, lifetime time.Duration) (Caller, error) {
	s.Expires = time.Now().Add(lifetime)
	return Caller{Name: s.Name, Role: s.Role, Via: s.Via, Address: addressOf(r)}, g.setCookie(w, r, g.cookie, s, lifetime)
}

// NewLogin returns the path of a link that logs one browser in as the context's caller.
func (g *Guard) NewLogin(ctx context.Context) (string, error) {
	caller := CallerOf(ctx)
	if caller.Via != viaToken && caller.Via != viaLocal {
		return "", fmt.Errorf("%w: a login link is made with a token, so that a session cannot prolong itself", ErrForbidden)
	}
	g.mu.Lock()
	defer g.mu.Unlock()
	maps.DeleteFunc(g.logins, func(_ string, s session) bool { return time.Now().After(s.Expires) })
	if len(g.logins) >= maxLogins {
		return "", fmt.Errorf("%w: %d login links are unused", ErrTooMany, maxLogins)
	}
	code := rand.Text()
	g.logins[Hash(code)] = session{
		Name: caller.Name, Role: caller.Role, Via: viaLink, TokenHash: caller.tokenHash, Expires: time.Now().Add(LoginLifetime),
	}
	return "/login?code=" + code, nil
}

// Login uses up the code of a login link and gives the browser its session.
func (g *Guard) Login(w http.ResponseWriter, r *http.Request) (Caller, error) {
	key := Hash(r.URL.Query().Get("code"))
	g.mu.Lock()
	s := g.logins[key]
	delete(g.logins, key)
	g.mu.Unlock()
	if !time.Now().Before(s.Expires) {
		return Caller{}, ErrBadLogin
	}
	return g.startSession(w, r, s, sessionLifetime)
}

// Logout takes the browser's session from it.
func (g *Guard) Logout(w http.ResponseWriter) { dropCookie(w, g.cookie) }

// NeedsLogin reports whether an error of Check or of a login can be cured by logging in.
func NeedsLogin(err error) bool {
	return errors.Is(err, ErrNoCredentials) || errors.Is(err, ErrBadToken) || errors.Is(err, ErrBadLogin)
}
