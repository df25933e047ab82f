package actions_test

import (
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
)

func TestHTTP(t *testing.T) {
	echo := func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		fmt.Fprintf(w, "%s|%s|%s", r.Method, r.Header.Get("X-Key"), body)
	}
	other := httptest.NewServer(http.HandlerFunc(echo))
	defer other.Close()
	routes := http.NewServeMux()
	routes.HandleFunc("/echo", echo)
	routes.Handle("/here", http.RedirectHandler("/echo", http.StatusFound))
	routes.Handle("/away", http.RedirectHandler(other.URL, http.StatusFound))
	routes.HandleFunc("/hangup", func(http.ResponseWriter, *http.Request) { panic(http.ErrAbortHandler) })
	server := httptest.NewServer(routes)
	defer server.Close()
	s := newSite(t, "")
	request := func(path, keys string) string {
		return `http: {url: "` + server.URL + path + `", headers: {X-Key: k}, ` + keys + `}`
	}
	s.equal(s.succeeds(request("/echo", "body: hello"))["body"], "POST|k|hello")
	s.equal(s.succeeds(request("/echo", "method: put"))["body"], "PUT|k|")
	s.equal(s.succeeds(request("/here", ""))["body"], "GET|k|")
	s.equal(s.succeeds(request("/away", ""))["body"], "GET||")
	s.equal(s.succeeds(request("/none", "expect: 404"))["status"], "404")
	s.fails(request("/here", "body: x"), "302")
	s.fails(request("/hangup", ""), "JA009")
	s.fails(`http: {url: "`+server.URL+`/echo", headers: {X-Key: "a\r\nX-Other: b"}}`, "JA009", "invalid header")
	s.fails(`http: {url: example.com}`, "JA018", "must start with http")
	if step := s.fails(request("/private?token=private", ""), "404", "page not found"); strings.Contains(step.Error, "private") {
		t.Errorf("the error shows the URL: %s", step.Error)
	}
	if step := s.await(s.start("retries: 2, " + request("/hangup", "body: x"))); step.Attempts != 1 || !strings.Contains(step.Error, "outcome unknown") {
		t.Errorf("%d attempts: %s", step.Attempts, step.Error)
	}
}
