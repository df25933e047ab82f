package cli

import (
	"bytes"
	"cmp"
	"crypto/tls"
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"net/http"
	"net/url"
	"os"
	"strings"

	"github.com/google/shlex"

	"flowd/api/oozie/wire"
	"flowd/internal/hadoopconf"
	"flowd/workflow"
	"flowd/workflow/oozie"
)

var connectionFlags = []flag{
	{"oozie", "URL", "the server (default $OOZIE_URL, then $FLOWD_URL/oozie, then the one on this machine)"},
	{"username", "NAME", "any name, beside -password"},
	{"password", "TOKEN", "the token (default $FLOWD_TOKEN)"},
	{"auth", "TYPE", "accepted for old scripts: the token is sent whatever the type"},
	{"doas", "USER", "submit the job as this user"},
	{"insecure", "", "do not check the server's certificate"},
	{"debug", "", "print each request"},
}

// headerPrefix begins a property of the client that is sent as a header.
const headerPrefix = "header:"

// connection is the way to the server.
type connection struct {
	base   string
	header http.Header
}

// serverError is a refusal by the server.
type serverError struct{ code, message string }

func (e *serverError) Error() string { return e.code + " : " + e.message }

func (s *session) connect(clientOptions []string) error {
	flowdURL := strings.TrimRight(s.Getenv("FLOWD_URL"), "/")
	if flowdURL != "" {
		flowdURL += "/oozie"
	}
	s.base = strings.TrimRight(s.value("oozie", s.Getenv("OOZIE_URL"), flowdURL, s.Local.URL), "/")
	if s.base == "" {
		return errors.New("Oozie URL is not available neither in command option or in the environment")
	}
	// A token that is meant for one server is not sent to another.
	s.header = http.Header{}
	local := sameServer(s.Local.URL, s.base)
	switch token := s.Getenv("FLOWD_TOKEN"); {
	case s.has("username") != s.has("password"):
		return errors.New("-username and -password go together")
	case s.has("password"):
		s.header.Set("Authorization", "Basic "+base64.StdEncoding.EncodeToString([]byte(s.flags["username"]+":"+s.flags["password"])))
	case token != "" && (flowdURL == "" || sameServer(flowdURL, s.base)):
		s.header.Set("Authorization", "Bearer "+token)
	case local:
		s.header.Set("Authorization", "Bearer "+s.Local.Token)
	}
	if local {
		s.Transport = s.Local.Transport
	}
	if s.has("insecure") {
		s.Transport.TLSClientConfig = &tls.Config{InsecureSkipVerify: true}
	}
	return s.addHeaders(clientOptions)
}

func sameServer(a, b string) bool {
	return strings.Replace(a, "//localhost:", "//127.0.0.1:", 1) == strings.Replace(b, "//localhost:", "//127.0.0.1:", 1)
}

// addHeaders takes -Dheader:NAME=VALUE from wherever it is written, so that a token never becomes a job's property.
func (s *session) addHeaders(clientOptions []string) error {
	words, err := javaOptions(s.Getenv("OOZIE_CLIENT_OPTS"))
	if err != nil {
		return fmt.Errorf("OOZIE_CLIENT_OPTS: %w", err)
	}
	for _, word := range append(append(words, clientOptions...), s.properties...) {
		if header, found := strings.CutPrefix(strings.TrimPrefix(word, "-D"), headerPrefix); found {
			name, value, _ := strings.Cut(header, "=")
			s.header.Set(name, value)
		}
	}
	return nil
}

// javaOptions splits a JVM's options, among which @FILE stands for those in a file.
func javaOptions(text string) (options []string, err error) {
	words, err := shlex.Split(text)
	for _, word := range words {
		more := []string{word}
		if file, found := strings.CutPrefix(word, "@"); found {
			data, err := os.ReadFile(file)
			if err != nil {
				return nil, err
			}
			if more, err = shlex.Split(string(data)); err != nil {
				return nil, err
			}
		}
		options = append(options, more...)
	}
	return options, err
}

// request is one call of the API.
type request struct {
	method, path string
	// query holds names and values in turn. A name without a value is left out.
	query []string
	body  []byte
}

// call sends a request. The answer is copied to an io.Writer, dropped for nil, and otherwise decoded as JSON.
func (s *session) call(r request, answer any) error {
	query := url.Values{}
	pairs := append([]string{"doAs", s.flags["doas"]}, r.query...)
	for i := 0; i < len(pairs); i += 2 {
		if pairs[i+1] != "" {
			query.Set(pairs[i], pairs[i+1])
		}
	}
	address := s.base + r.path + "?" + query.Encode()
	if s.has("debug") {
		fmt.Fprintln(s.Stdout, r.method, address)
	}
	sent, err := http.NewRequestWithContext(s.ctx, r.method, address, bytes.NewReader(r.body))
	if err != nil {
		return err
	}
	sent.Header = s.header.Clone()
	sent.Header.Set("Content-Type", "application/xml;charset=UTF-8")
	response, err := s.Transport.RoundTrip(sent) // following a redirect would turn a submission into a list
	if err != nil {
		return &serverError{"IO_ERROR", err.Error()}
	}
	defer response.Body.Close()
	if response.StatusCode != http.StatusOK && response.StatusCode != http.StatusCreated {
		return &serverError{
			cmp.Or(response.Header.Get(wire.ErrorCodeHeader), fmt.Sprint("HTTP error code: ", response.StatusCode)),
			cmp.Or(response.Header.Get(wire.ErrorMessageHeader), http.StatusText(response.StatusCode)),
		}
	}
	switch answer := answer.(type) {
	case nil:
	case io.Writer:
		_, err = io.Copy(answer, response.Body)
	default:
		err = json.NewDecoder(response.Body).Decode(answer)
	}
	return err
}

// fetch sends a request whose answer is JSON, and prints that.
func fetch[T any](s *session, r request, show func(T)) error {
	var answer T
	err := s.call(r, &answer)
	if err == nil {
		show(answer)
	}
	return err
}

func (s *session) hasConfiguration() bool { return s.has("config") || len(s.properties) > 0 }

// configuration gives the job's properties as a request's body, with more on top.
func (s *session) configuration(more map[string]string) ([]byte, error) {
	values := map[string]string{}
	if file := s.flags["config"]; s.has("config") {
		data, err := os.ReadFile(file)
		if errors.Is(err, os.ErrNotExist) {
			return nil, fmt.Errorf("configuration file [%s] not found", file)
		} else if err != nil {
			return nil, err
		}
		if values, err = oozie.ReadProperties(file, data); err != nil {
			return nil, err
		}
	}
	for _, property := range s.properties {
		if name, value, assigned := strings.Cut(property, "="); !assigned {
			values[name] = "true"
		} else if !strings.HasPrefix(name, headerPrefix) {
			values[name] = value
		}
	}
	maps.Copy(values, more)
	if s.hasConfiguration() {
		values[workflow.UserProperty] = cmp.Or(values[workflow.UserProperty], s.User)
	}
	return hadoopconf.Format(values), nil
}
