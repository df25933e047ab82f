package server_test

import (
	"crypto/rand"
	"crypto/rsa"
	"encoding/json"
	"errors"
	"io"
	"maps"
	"net/http"
	"net/http/cookiejar"
	"net/http/httptest"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/coreos/go-oidc/v3/oidc"
	"github.com/coreos/go-oidc/v3/oidc/oidctest"
	"github.com/jonboulle/clockwork"
	"golang.org/x/oauth2"

	"flowd/internal/auth"
	"flowd/internal/client"
	"flowd/internal/service"
)

// browser keeps cookies and follows redirects.
type browser struct {
	*testing.T
	http.Client
}

func newBrowser(t *testing.T) *browser {
	return &browser{t, http.Client{Jar: must(cookiejar.New(nil))(t)}}
}

func (b *browser) visit(method, address string) (status int, body string) {
	b.Helper()
	request := must(http.NewRequestWithContext(b.Context(), method, address, nil))(b)
	request.Header.Set("Sec-Fetch-Site", "same-origin")
	response, err := b.Do(request)
	if err != nil {
		b.Fatal(err)
	}
	defer response.Body.Close()
	return response.StatusCode, string(must(io.ReadAll(response.Body))(b))
}

// who gives the name and role of the browser's session, or nothing.
func (b *browser) who(s *site) string {
	var caller auth.Caller
	_, body := b.visit(http.MethodGet, s.url+"/api/v1/caller")
	_ = json.Unmarshal([]byte(body), &caller)
	return strings.TrimSpace(caller.Name + " " + string(caller.Role))
}

func TestTokensAndTheirSessionsEnd(t *testing.T) {
	t.Parallel()
	clock := clockwork.NewFakeClock()
	s := newSite(t, func(c *service.Config, _ *auth.Config) { c.Clock = clock })
	for name, end := range map[string]func(){
		"revoked": func() { must(s.admin.RevokeToken(t.Context(), "ci"))(t) },
		"expired": func() { clock.Advance(time.Hour) },
	} {
		request := service.TokenRequest{Name: "ci", Role: auth.Viewer, Expires: clock.Now().Add(time.Hour)}
		token := must(s.admin.CreateToken(t.Context(), request))(t)
		if _, err := s.admin.CreateToken(t.Context(), request); !errors.Is(err, service.ErrConflict) {
			t.Errorf("a second token of one name: %v", err)
		}
		b := newBrowser(t)
		b.visit(http.MethodGet, must(client.New(s.url, token.Secret).LoginLink(t.Context()))(t))
		if status, _ := b.visit(http.MethodPost, s.url+"/api/v1/login-links"); b.who(s) != "ci viewer" || status != http.StatusForbidden {
			t.Errorf("the session is that of %q, and making another link gives %d", b.who(s), status)
		}
		end()
		if got := s.ask(token.Secret, "GET", "/api/v1/runs", ""); got.status != http.StatusUnauthorized || !strings.Contains(got.body, name) || b.who(s) != "" {
			t.Errorf("%s: %d %s; the session is that of %q", name, got.status, got.body, b.who(s))
		}
		for _, file := range must(filepath.Glob(filepath.Join(s.data, "runs.db*")))(t) {
			if strings.Contains(string(must(os.ReadFile(file))(t)), token.Secret) {
				t.Errorf("%s holds the token", file)
			}
		}
	}
}

// provider logs everyone in at once, with the claims that the test has set.
type provider struct {
	url string

	mu      sync.Mutex
	claims  map[string]any
	signer  *rsa.PrivateKey
	request url.Values
}

func newProvider(t *testing.T, key *rsa.PrivateKey) *provider {
	p := &provider{}
	discovery := &oidctest.Server{PublicKeys: []oidctest.PublicKey{{PublicKey: key.Public(), KeyID: "1", Algorithm: oidc.RS256}}}
	routes := http.NewServeMux()
	routes.Handle("/", discovery)
	routes.HandleFunc("/auth", func(w http.ResponseWriter, r *http.Request) {
		p.mu.Lock()
		defer p.mu.Unlock()
		p.request = r.URL.Query()
		http.Redirect(w, r, p.request.Get("redirect_uri")+"?code=granted&state="+p.request.Get("state"), http.StatusFound)
	})
	routes.HandleFunc("/token", func(w http.ResponseWriter, r *http.Request) {
		p.mu.Lock()
		defer p.mu.Unlock()
		_, secret, _ := r.BasicAuth()
		if secret != "client-secret" || r.FormValue("code") != "granted" ||
			oauth2.S256ChallengeFromVerifier(r.FormValue("code_verifier")) != p.request.Get("code_challenge") {
			http.Error(w, "refused", http.StatusBadRequest)
			return
		}
		claims := map[string]any{"iss": p.url, "aud": "flowd", "sub": "u1", "exp": time.Now().Add(time.Hour).Unix(), "nonce": p.request.Get("nonce")}
		maps.Copy(claims, p.claims)
		w.Header().Set("Content-Type", "application/json")
		_ = json.NewEncoder(w).Encode(map[string]string{
			"access_token": "a", "token_type": "Bearer", "id_token": oidctest.SignIDToken(p.signer, "1", oidc.RS256, string(must(json.Marshal(claims))(t))),
		})
	})
	listening := httptest.NewServer(routes)
	t.Cleanup(listening.Close)
	p.url = listening.URL
	discovery.SetIssuer(p.url)
	return p
}

func TestLoginThroughAProvider(t *testing.T) {
	t.Parallel()
	key, otherKey := must(rsa.GenerateKey(rand.Reader, 2048))(t), must(rsa.GenerateKey(rand.Reader, 2048))(t)
	p := newProvider(t, key)
	s := newSite(t, func(_ *service.Config, c *auth.Config) {
		c.OIDC = &auth.OIDC{
			Issuer: p.url, ClientID: "flowd", ClientSecret: func() (string, error) { return "client-secret", nil },
			Members: map[auth.Role][]string{auth.Viewer: {"staff"}, auth.Operator: {"on-call"}, auth.Admin: {"lead@example.com"}},
		}
	})
	if _, page := newBrowser(t).visit(http.MethodGet, s.url); !strings.Contains(page, `href="/login/oidc"`) {
		t.Errorf("the login page does not offer the provider: %s", page)
	}
	type claims = map[string]any
	for _, c := range []struct {
		claims claims
		signer *rsa.PrivateKey
		status int
		who    string
	}{
		{claims{"groups": []string{"on-call", "staff"}}, key, 200, "u1 operator"},
		{claims{"groups": "staff", "email": "Lead@example.com", "email_verified": true}, key, 200, "Lead@example.com admin"},
		{claims{"email": "lead@example.com", "email_verified": false}, key, 403, ""},
		{claims{"groups": "staff"}, otherKey, 401, ""},
		{claims{"groups": "staff", "aud": "another"}, key, 401, ""},
		{claims{"groups": "staff", "nonce": "another"}, key, 401, ""},
		{claims{"groups": "staff", "exp": 1}, key, 401, ""},
	} {
		p.mu.Lock()
		p.claims, p.signer = c.claims, c.signer
		p.mu.Unlock()
		b := newBrowser(t)
		if status, _ := b.visit(http.MethodGet, s.url+auth.OIDCPath); status != c.status || b.who(s) != c.who {
			t.Errorf("%v: %d as %q", c.claims, status, b.who(s))
		}
		if b.visit(http.MethodPost, s.url+"/logout"); b.who(s) != "" {
			t.Errorf("%v is still logged in", c.claims)
		}
	}
	if status, _ := newBrowser(t).visit(http.MethodGet, s.url+auth.OIDCCallbackPath+"?code=granted&state="); status != http.StatusUnauthorized {
		t.Errorf("the end of a login that this browser did not begin: %d", status)
	}
	s.expect(http.StatusOK, "GET", "/api/v1/audit?caller=u1", "", `"action":"login"`, `"denied":true`, `"via":"oidc"`)
}
