package oozie

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"mime"
	"net/http"
	"net/url"
	"strconv"
	"strings"
	"time"

	"flowd/api/oozie/wire"
	"flowd/internal/hadoopconf"
	"flowd/internal/java/dates"
)

const (
	// maxBodyBytes limits a configuration or a definition.
	maxBodyBytes = 16 << 20
	// maxPage limits the entries of one answer.
	maxPage = 10_000
)

// call is one request with its answer.
type call struct {
	*server
	ctx      context.Context
	request  *http.Request
	response http.ResponseWriter
	version  int
	query    url.Values
	// zone is that of the answer's dates.
	zone *time.Location
	// id names the job or action in the path, if there is one.
	id string
}

func (c *call) readQuery() (err error) {
	// Filters are often written by hand, with semicolons that Go would take for a fault.
	if c.query, err = url.ParseQuery(strings.ReplaceAll(c.request.URL.RawQuery, ";", "%3B")); err != nil {
		return refusef(codeBadParameter, "the query cannot be read: %v", err)
	}
	// A hand-written GMT+02:00 arrives with a space.
	id := cmp.Or(strings.ReplaceAll(c.param("timezone"), " ", "+"), "GMT")
	zone, known := dates.Zone(id)
	if c.zone = zone; !known {
		return badValue("timezone", id, "a zone such as GMT, Europe/Berlin or GMT+05:30")
	}
	return nil
}

func (c *call) param(name string) string { return strings.TrimSpace(c.query.Get(name)) }

func (c *call) required(name string) (string, error) {
	if c.param(name) == "" {
		return "", refusef(codeMissingParameter, "Missing parameter [%s]", name)
	}
	return c.param(name), nil
}

func badValue(name, value, wanted string) error {
	return refusef(codeBadValue, "Invalid parameter value, [%s] = [%s]; use %s", name, value, wanted)
}

// number reads a parameter that is 0 when it is absent.
func (c *call) number(name string) (int, error) {
	n, err := strconv.Atoi(cmp.Or(c.param(name), "0"))
	if err != nil {
		return 0, refusef(codeBadType, "Invalid parameter type, [%s] = [%s] is not a whole number", name, c.param(name))
	}
	return n, nil
}

// flags reads parameters that are true or false into their variables, which an absent one leaves as it is.
func (c *call) flags(into map[string]*bool) error {
	for name, value := range into {
		switch text := strings.ToLower(c.param(name)); text {
		case "":
		case "true", "false":
			*value = text == "true"
		default:
			return badValue(name, text, "true or false")
		}
	}
	return nil
}

// window is the part of a list that a request wants.
type window struct{ skip, size int }

// window reads offset, which counts from 1, and len, which is the fallback if it is less than 1.
func (c *call) window(fallback int) (window, error) {
	offset, badOffset := c.number("offset")
	size, badSize := c.number("len")
	if size < 1 {
		size = fallback
	}
	return window{max(offset, 1) - 1, min(size, maxPage)}, cmp.Or(badOffset, badSize)
}

func cut[T any](all []T, w window) []T {
	rest := all[min(w.skip, len(all)):]
	return rest[:min(w.size, len(rest))]
}

func (w window) of(total int) wire.Jobs {
	return wire.Jobs{Total: total, Offset: w.skip + 1, Len: w.size}
}

// body reads the request's XML, which may be empty.
func (c *call) body() ([]byte, error) {
	data, err := io.ReadAll(http.MaxBytesReader(c.response, c.request.Body, maxBodyBytes))
	if _, tooLarge := errors.AsType[*http.MaxBytesError](err); tooLarge {
		return nil, &refusal{http.StatusRequestEntityTooLarge, codeBadParameter, fmt.Sprintf("the body is over %d MiB", maxBodyBytes>>20)}
	} else if err != nil {
		return nil, &refusal{http.StatusRequestTimeout, codeBadParameter, "the body did not arrive: " + err.Error()}
	}
	kind, _, _ := mime.ParseMediaType(c.request.Header.Get("Content-Type")) // empty if it cannot be read
	if len(data) > 0 && kind != "application/xml" && kind != "text/xml" {
		return nil, refusef(codeContentType, "Invalid content-type [%s]; send application/xml", kind)
	}
	return data, nil
}

// configuration reads the properties in the request's body.
func (c *call) configuration() (map[string]string, error) {
	data, err := c.body()
	if err != nil || len(data) == 0 {
		return map[string]string{}, err
	}
	properties, err := hadoopconf.Parse(data)
	if err != nil {
		return nil, refusef(codeBadXML, "the body is not a <configuration>: %v", err)
	}
	return hadoopconf.Map(properties), nil
}

func (c *call) json(answer any) error { return c.jsonWithStatus(http.StatusOK, answer) }

func (c *call) jsonWithStatus(status int, answer any) error {
	data, err := json.Marshal(answer)
	if err == nil {
		c.send(status, "application/json;charset=UTF-8", data)
	}
	return err
}

func (c *call) send(status int, contentType string, data []byte) {
	c.setContentType(contentType)
	c.response.WriteHeader(status)
	_, _ = c.response.Write(data) // the caller may be gone
}

// setContentType also keeps a browser from running what a user's XML holds.
func (c *call) setContentType(contentType string) {
	c.response.Header().Set("Content-Type", contentType)
	c.response.Header().Set("Content-Security-Policy", "default-src 'none'; sandbox")
}

func (c *call) date(t time.Time) wire.Date { return wire.Date{Time: t.In(c.zone)} }

// link gives the address of a path on this server, as the caller reached it.
func (c *call) link(path string) wire.Text {
	scheme := "http://"
	if c.request.TLS != nil || c.request.Header.Get("X-Forwarded-Proto") == "https" {
		scheme = "https://"
	}
	return wire.Text(scheme + c.request.Host + path)
}

func configurationText(properties map[string]string) wire.Text {
	if properties == nil {
		return ""
	}
	return wire.Text(hadoopconf.Format(properties))
}

// each translates a list. The result is never nil, since clients fail on a null in place of an array.
func each[From, To any](from []From, translate func(*From) To) []To {
	to := make([]To, len(from))
	for i := range from {
		to[i] = translate(&from[i])
	}
	return to
}
