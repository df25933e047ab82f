package client

import (
	"bufio"
	"bytes"
	"context"
	"crypto/tls"
	"crypto/x509"
	"encoding/json"
	"encoding/pem"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"os"
	"strings"
	"time"

	"flowd/api"
	"flowd/workflow"
)

const (
	// maxIdleConnections lets many concurrent callers keep their connections.
	maxIdleConnections = 256
	connectTimeout     = 10 * time.Second
	// answerTimeout outlasts the longest wait that the client asks for, and a step's time to stop.
	answerTimeout = 10 * time.Minute
)

// errStreamEnded says that the server closed a stream of events.
var errStreamEnded = errors.New("lost the server")

// Client calls one server. It is safe for concurrent use.
type Client struct {
	url, token string
	// publicURL is where browsers reach the server, if that is known.
	publicURL string
	transport *http.Transport
	http      *http.Client
}

// New returns a client for the server at a base URL. It uses no proxy, which would see the token, and follows no
// redirect, which would turn a POST into a GET.
func New(baseURL, token string) *Client {
	transport := &http.Transport{
		MaxIdleConnsPerHost: maxIdleConnections, DialContext: (&net.Dialer{Timeout: connectTimeout}).DialContext,
		TLSHandshakeTimeout: connectTimeout, ResponseHeaderTimeout: answerTimeout, ExpectContinueTimeout: time.Second,
	}
	stay := func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }
	return &Client{
		url: strings.TrimSuffix(baseURL, "/"), token: token, transport: transport, http: &http.Client{Transport: transport, CheckRedirect: stay},
	}
}

// Trust makes the client accept only a server whose certificate is, or is signed by, one in a PEM file.
func (c *Client) Trust(file string) error {
	_, err := c.trust(file)
	return err
}

func (c *Client) trust(file string) (pemText []byte, err error) {
	if pemText, err = os.ReadFile(file); err != nil {
		return nil, err
	}
	roots := x509.NewCertPool()
	if !roots.AppendCertsFromPEM(bytes.TrimPrefix(pemText, []byte("\ufeff"))) {
		return nil, fmt.Errorf("%s holds no certificate in PEM form", file)
	}
	c.transport.TLSClientConfig = &tls.Config{RootCAs: roots}
	return pemText, nil
}

// trustOwn accepts the server that has the certificate in a file, at an address that the certificate need not name.
func (c *Client) trustOwn(file string) error {
	rest, err := c.trust(file)
	for block, rest := pem.Decode(rest); block != nil; block, rest = pem.Decode(rest) {
		switch leaf, err := x509.ParseCertificate(block.Bytes); {
		case err != nil: // the file may hold the key too
		case len(leaf.DNSNames) > 0:
			c.transport.TLSClientConfig.ServerName = strings.Replace(leaf.DNSNames[0], "*", "any", 1)
			return nil
		case len(leaf.IPAddresses) > 0:
			c.transport.TLSClientConfig.ServerName = leaf.IPAddresses[0].String()
			return nil
		default:
			return fmt.Errorf("the server's certificate %s names no host; make one with a subjectAltName", file)
		}
	}
	return err
}

// Transport is how the client connects, for a caller that speaks another of the server's APIs.
func (c *Client) Transport() *http.Transport { return c.transport }

// Close drops the client's connections.
func (c *Client) Close() error {
	c.http.CloseIdleConnections()
	return nil
}

// Error is a server's refusal.
type Error struct {
	Status int    `json:"status"`
	Detail string `json:"detail"`
	Errors []struct {
		Location string `json:"location"`
		Message  string `json:"message"`
	} `json:"errors"`
}

func (e *Error) Error() string {
	parts := []string{e.Detail}
	for _, fault := range e.Errors {
		parts = append(parts, fault.Location+": "+fault.Message)
	}
	return strings.Join(parts, "; ")
}

// Is matches the service's error that has this status.
func (e *Error) Is(target error) bool {
	if target == workflow.ErrInvalid && (e.Status == http.StatusUnprocessableEntity || e.Status == http.StatusRequestEntityTooLarge) {
		return true
	}
	for _, known := range api.Statuses {
		if known.Status == e.Status {
			return target == known.Err
		}
	}
	return false
}

// header is a line of a request's head. One without a value is left out.
type header struct{ name, value string }

// send returns the body of a successful response. It sends a reader as it is, and anything else as JSON.
func (c *Client) send(ctx context.Context, method, path string, in any, headers ...header) (io.ReadCloser, error) {
	body, isRaw := in.(io.Reader)
	if in != nil && !isRaw {
		data, err := json.Marshal(in)
		if err != nil {
			return nil, err
		}
		body = bytes.NewReader(data)
	}
	request, err := http.NewRequestWithContext(ctx, method, c.url+api.Prefix+path, body)
	if err != nil {
		return nil, err
	}
	request.Header.Set("Authorization", "Bearer "+c.token)
	request.Header.Set("Content-Type", "application/json")
	for _, h := range headers {
		if h.value != "" {
			request.Header.Set(h.name, h.value)
		}
	}
	response, err := c.http.Do(request)
	if err != nil {
		return nil, err
	}
	if response.StatusCode < http.StatusMultipleChoices {
		return response.Body, nil
	}
	defer response.Body.Close()
	refusal := &Error{Status: response.StatusCode, Detail: c.url + " answered " + response.Status}
	_ = json.NewDecoder(response.Body).Decode(refusal) // the status says enough if there is no problem document
	return nil, refusal
}

func call[Out any](ctx context.Context, c *Client, method, path string, in any, headers ...header) (out Out, err error) {
	body, err := c.send(ctx, method, path, in, headers...)
	if err != nil {
		return out, err
	}
	defer body.Close()
	data, err := io.ReadAll(body)
	if err != nil {
		return out, err
	}
	if err := json.Unmarshal(data, &out); err != nil {
		return out, fmt.Errorf("%s does not answer as flowd does: %w", c.url, err)
	}
	return out, nil
}

// listen passes on the events of a stream until take returns false.
func listen[Event any](ctx context.Context, c *Client, path string, listening func(), take func(Event) bool) error {
	body, err := c.send(ctx, http.MethodGet, path, nil)
	if err != nil {
		return err
	}
	defer body.Close()
	listening()
	for lines := bufio.NewReader(body); ; {
		line, err := lines.ReadBytes('\n')
		if err != nil {
			return errors.Join(ctx.Err(), errStreamEnded)
		}
		data, isData := bytes.CutPrefix(line, []byte("data: "))
		if !isData {
			continue
		}
		var event Event
		if bytes.HasPrefix(data, []byte(`"`)) {
			return errors.New(strings.Trim(string(data), "\"\n"))
		}
		if err := json.Unmarshal(data, &event); err != nil || !take(event) {
			return err
		}
	}
}
