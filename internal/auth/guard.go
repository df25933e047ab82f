package auth

import (
	"context"
	"crypto/hmac"
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/url"
	"strings"
	"sync"
)

// The reasons for which a request is refused.
var (
	ErrNoCredentials = errors.New("send a token as 'Authorization: Bearer TOKEN'; the first is in DATA/admin.token")
	ErrBadToken      = errors.New("the token is not valid")
	ErrCrossOrigin   = fmt.Errorf("%w: the login cookie counts only for requests from the dashboard itself", ErrForbidden)
	ErrBadLogin      = errors.New("the login has been used or has expired")
)

// Config says whom a Guard lets in.
type Config struct {
	// AdminToken also signs sessions, which so outlive a restart and end when it is replaced.
	AdminToken string
	Tokens     Directory
	Limits     Limits
	// OIDC is nil unless the dashboard logs in through an identity provider.
	OIDC *OIDC
}

// Guard finds out who makes a request.
type Guard struct {
	config    Config
	adminHash string
	// cookie differs between servers, since browsers share a host's cookies among its ports.
	cookie string
	quotas quotas

	mu     sync.Mutex
	logins map[string]session // by the hash of their code
}

// NewGuard returns a guard.
func NewGuard(config Config) *Guard {
	g := &Guard{config: config, adminHash: Hash(config.AdminToken), logins: map[string]session{}, quotas: newQuotas(config.Limits)}
	g.cookie = "flowd_" + g.sign("cookie name")[:8]
	return g
}

// Check returns the caller whose token or session a request carries.
func (g *Guard) Check(r *http.Request) (caller Caller, err error) {
	if token, sent := tokenOf(r); sent {
		caller, err = g.holder(r.Context(), Hash(token))
	} else {
		caller, err = g.checkSession(r)
	}
	if err != nil {
		return Caller{}, err
	}
	caller.Address = addressOf(r)
	return caller, nil
}

func addressOf(r *http.Request) string {
	host, _, _ := net.SplitHostPort(r.RemoteAddr) // empty if there is none
	return host
}

// tokenOf takes the forms that Oozie's client can send too: the bare token, and the password of Basic authentication.
func tokenOf(r *http.Request) (token string, sent bool) {
	if _, password, basic := r.BasicAuth(); basic {
		return password, true
	}
	header := strings.TrimSpace(r.Header.Get("Authorization"))
	if scheme, rest, _ := strings.Cut(header, " "); strings.EqualFold(scheme, "Bearer") {
		return strings.TrimSpace(rest), true
	}
	return header, header != ""
}

// holder gives the caller who has the token with a hash.
func (g *Guard) holder(ctx context.Context, hash string) (Caller, error) {
	if hmac.Equal([]byte(hash), []byte(g.adminHash)) {
		return Caller{Name: AdminName, Role: Admin, Via: viaToken}, nil
	}
	token, err := g.config.Tokens.ActiveToken(ctx, hash)
	return Caller{Name: token.Name, Role: token.Role, Via: viaToken, tokenHash: hash}, err
}

// sameOrigin also holds for a person following a link to a page, which the linking site cannot read.
func sameOrigin(r *http.Request) bool {
	reads := r.Method == http.MethodGet || r.Method == http.MethodHead
	if site := r.Header.Get("Sec-Fetch-Site"); site != "" {
		return site == "same-origin" || reads && r.Header.Get("Sec-Fetch-Dest") == "document"
	}
	// Over plain HTTP to another machine, browsers send only Origin.
	origin := r.Header.Get("Origin")
	if origin == "" {
		return reads
	}
	parsed, err := url.Parse(origin)
	return err == nil && parsed.Host == r.Host
}

// Refusal writes the answer to a request that is not let through, in the form of its part of the server.
type Refusal func(w http.ResponseWriter, status int, err error)

// Require returns middleware that puts the caller in the request's context, and holds the request to the limits.
func (g *Guard) Require(refuse Refusal) func(http.Handler) http.Handler {
	return func(next http.Handler) http.Handler {
		return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			w.Header().Set("Cache-Control", "no-store")
			caller, err := g.Check(r)
			if err != nil {
				refuseCaller(w, refuse, err)
				return
			}
			leave, err := g.quotas.enter(caller)
			if err != nil {
				w.Header().Set("Retry-After", "1")
				refuse(w, http.StatusTooManyRequests, err)
				return
			}
			defer leave()
			next.ServeHTTP(w, r.WithContext(WithCaller(r.Context(), caller)))
		})
	}
}

func refuseCaller(w http.ResponseWriter, refuse Refusal, err error) {
	switch {
	case errors.Is(err, ErrForbidden):
		refuse(w, http.StatusForbidden, err)
	case errors.Is(err, ErrNoCredentials), errors.Is(err, ErrBadToken):
		// Never Basic: a browser would then keep the token, and send it with other sites' requests.
		w.Header().Set("WWW-Authenticate", `Bearer realm="flowd"`)
		refuse(w, http.StatusUnauthorized, err)
	default:
		refuse(w, http.StatusServiceUnavailable, errors.New("tokens cannot be checked just now"))
	}
}
