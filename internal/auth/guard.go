package auth

import (
	"crypto/hmac"
	"crypto/rand"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"net/http"
	"net/url"
	"strconv"
	"strings"
	"sync"
	"time"
)

const (
	// LoginLifetime is how long a login code can be used, once.
	LoginLifetime   = time.Hour
	sessionLifetime = 7 * 24 * time.Hour
)

// The reasons for which a request is refused.
var (
	ErrNoCredentials = errors.New("send the token in DATA/admin.token as 'Authorization: Bearer TOKEN'")
	ErrBadToken      = errors.New("the token is wrong")
	ErrCrossOrigin   = errors.New("the login cookie counts only for requests from the dashboard itself")
	ErrBadLogin      = errors.New("the login link has been used or has expired")
)

// Guard checks requests against the admin token. Sessions are signed with the token, so they outlive a
// restart and end when the token is replaced.
type Guard struct {
	token string
	// cookie differs between servers, since browsers share a host's cookies among its ports.
	cookie string

	mu     sync.Mutex
	logins map[string]time.Time // signed code to expiry
}

// NewGuard returns a guard for a token.
func NewGuard(token string) *Guard {
	g := &Guard{token: token, logins: map[string]time.Time{}}
	g.cookie = "flowd_" + g.sign("cookie name")[:8]
	return g
}

func (g *Guard) sign(text string) string {
	mac := hmac.New(sha256.New, []byte(g.token))
	mac.Write([]byte(text))
	return hex.EncodeToString(mac.Sum(nil))
}

// equal takes the same time wherever the texts differ, and whatever their lengths.
func equal(a, b string) bool {
	x, y := sha256.Sum256([]byte(a)), sha256.Sum256([]byte(b))
	return hmac.Equal(x[:], y[:])
}

// Check returns nil if the request carries the token or a valid session.
func (g *Guard) Check(r *http.Request) error {
	if header := r.Header.Get("Authorization"); header != "" {
		scheme, token, _ := strings.Cut(header, " ")
		if !strings.EqualFold(scheme, "Bearer") {
			return ErrNoCredentials
		}
		if !equal(strings.TrimSpace(token), g.token) {
			return ErrBadToken
		}
		return nil
	}
	cookie, err := r.Cookie(g.cookie)
	if err != nil {
		return ErrNoCredentials
	}
	expiry, signature, _ := strings.Cut(cookie.Value, ".")
	seconds, err := strconv.ParseInt(expiry, 10, 64)
	if err != nil || !equal(signature, g.sign("session "+expiry)) || time.Now().Unix() >= seconds {
		return ErrNoCredentials
	}
	if !sameOrigin(r) {
		return ErrCrossOrigin
	}
	return nil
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

// NewLogin returns the path of a link that logs one browser in.
func (g *Guard) NewLogin() string {
	code := rand.Text()
	g.mu.Lock()
	defer g.mu.Unlock()
	for key, expiry := range g.logins {
		if time.Now().After(expiry) {
			delete(g.logins, key)
		}
	}
	g.logins[g.sign("login "+code)] = time.Now().Add(LoginLifetime)
	return "/login?code=" + code
}

// Login uses up the code of a login link and gives the browser its session.
func (g *Guard) Login(w http.ResponseWriter, r *http.Request) error {
	key := g.sign("login " + r.URL.Query().Get("code"))
	g.mu.Lock()
	valid := time.Now().Before(g.logins[key])
	delete(g.logins, key)
	g.mu.Unlock()
	if !valid {
		return ErrBadLogin
	}
	expiry := strconv.FormatInt(time.Now().Add(sessionLifetime).Unix(), 10)
	http.SetCookie(w, &http.Cookie{
		Name:     g.cookie,
		Value:    expiry + "." + g.sign("session "+expiry),
		Path:     "/",
		MaxAge:   int(sessionLifetime.Seconds()),
		HttpOnly: true,
		Secure:   r.TLS != nil || r.Header.Get("X-Forwarded-Proto") == "https",
		SameSite: http.SameSiteLaxMode,
	})
	return nil
}

// Require returns middleware that lets only checked requests through, and leaves the others to refuse.
func (g *Guard) Require(refuse func(w http.ResponseWriter, status int, err error)) func(http.Handler) http.Handler {
	return func(next http.Handler) http.Handler {
		return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			w.Header().Set("Cache-Control", "no-store")
			switch err := g.Check(r); {
			case err == nil:
				next.ServeHTTP(w, r.WithContext(WithCaller(r.Context(), Caller{Name: "admin", Role: Admin, Via: "token"})))
			case errors.Is(err, ErrCrossOrigin):
				refuse(w, http.StatusForbidden, err)
			default:
				w.Header().Set("WWW-Authenticate", `Bearer realm="flowd"`)
				refuse(w, http.StatusUnauthorized, err)
			}
		})
	}
}
