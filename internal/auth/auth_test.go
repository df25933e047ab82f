package auth

import (
	"context"
	"errors"
	"net/http"
	"net/http/httptest"
	"os"
	"testing"
	"testing/synctest"
	"time"
)

func TestTokenFile(t *testing.T) {
	dir := t.TempDir()
	first, err := EnsureToken(dir)
	if err != nil || len(first) < 26 {
		t.Fatal(first, err)
	}
	if info, _ := os.Stat(TokenPath(dir)); info.Mode().Perm() != 0o600 {
		t.Errorf("mode = %v", info.Mode())
	}
	for content, want := range map[string]string{first + "\n": first, "\ufeff own \r\n\r\n": "own", "\n": "", "a b": ""} {
		if err := os.WriteFile(TokenPath(dir), []byte(content), 0o600); err != nil {
			t.Fatal(err)
		}
		if got, err := EnsureToken(dir); got != want || (err != nil) != (want == "") {
			t.Errorf("%q gives %q, %v", content, got, err)
		}
	}
}

func login(g *Guard, link string) (string, error) {
	w := httptest.NewRecorder()
	if _, err := g.Login(w, httptest.NewRequest(http.MethodGet, link, nil)); err != nil {
		return "", err
	}
	cookie, err := http.ParseSetCookie(w.Header().Get("Set-Cookie"))
	if err != nil || !cookie.HttpOnly || cookie.SameSite != http.SameSiteLaxMode {
		return "", errors.New("unsafe cookie")
	}
	return cookie.Name + "=" + cookie.Value, nil
}

func check(g *Guard, method string, headers ...string) error {
	r := httptest.NewRequest(method, "http://localhost:11000/", nil)
	for i := 0; i < len(headers); i += 2 {
		r.Header.Set(headers[i], headers[i+1])
	}
	_, err := g.Check(r)
	return err
}

type noTokens struct{}

func (noTokens) ActiveToken(context.Context, string) (Token, error) { return Token{}, ErrBadToken }

func newGuard(token string) *Guard { return NewGuard(Config{AdminToken: token, Tokens: noTokens{}}) }

func newLogin(g *Guard) string {
	link, _ := g.NewLogin(WithCaller(context.Background(), Local()))
	return link
}

func TestCheck(t *testing.T) {
	g := newGuard("secret")
	session, err := login(g, newLogin(g))
	if err != nil {
		t.Fatal(err)
	}
	for _, c := range []struct {
		method  string
		headers []string
		want    error
	}{
		{"GET", nil, ErrNoCredentials},
		{"POST", []string{"Authorization", "bearer secret"}, nil},
		{"POST", []string{"Authorization", "secret"}, nil},
		{"POST", []string{"Authorization", "Basic YW55OnNlY3JldA=="}, nil},     // any:secret
		{"POST", []string{"Authorization", "Basic c2VjcmV0Og=="}, ErrBadToken}, // secret:
		{"GET", []string{"Authorization", "wrong", "Cookie", session}, ErrBadToken},
		{"GET", []string{"Authorization", "Bearer secre"}, ErrBadToken},
		{"GET", []string{"Authorization", "Bearer "}, ErrBadToken},
		{"GET", []string{"Cookie", session}, nil},
		{"GET", []string{"Cookie", session + "0"}, ErrNoCredentials},
		{"GET", []string{"Cookie", session, "Sec-Fetch-Site", "cross-site", "Sec-Fetch-Dest", "document"}, nil},
		{"GET", []string{"Cookie", session, "Sec-Fetch-Site", "same-site", "Sec-Fetch-Dest", "script"}, ErrCrossOrigin},
		{"POST", []string{"Cookie", session, "Sec-Fetch-Site", "same-origin"}, nil},
		{"POST", []string{"Cookie", session, "Sec-Fetch-Site", "same-site", "Sec-Fetch-Dest", "document"}, ErrCrossOrigin},
		{"POST", []string{"Cookie", session, "Origin", "http://localhost:11000"}, nil},
		{"POST", []string{"Cookie", session, "Origin", "http://localhost:8080"}, ErrCrossOrigin},
		{"POST", []string{"Cookie", session}, ErrCrossOrigin},
	} {
		if err := check(g, c.method, c.headers...); !errors.Is(err, c.want) {
			t.Errorf("%s %q: got %v, want %v", c.method, c.headers, err, c.want)
		}
	}
	if err := check(newGuard("secret"), "GET", "Cookie", session); err != nil {
		t.Errorf("after a restart: %v", err)
	}
	if err := check(newGuard("replaced"), "GET", "Cookie", session); err == nil {
		t.Error("a session outlived its token")
	}
}

func TestLinksAndSessionsEnd(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		g := newGuard("secret")
		used, unused := newLogin(g), newLogin(g)
		session, _ := login(g, used)
		if _, err := login(g, used); !errors.Is(err, ErrBadLogin) {
			t.Errorf("second use: %v", err)
		}
		time.Sleep(LoginLifetime)
		if _, err := login(g, unused); !errors.Is(err, ErrBadLogin) {
			t.Errorf("late use: %v", err)
		}
		time.Sleep(sessionLifetime)
		if check(g, "GET", "Cookie", session) == nil {
			t.Error("the session did not end")
		}
	})
}
