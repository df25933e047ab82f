package database

import (
	"errors"
	"fmt"
	"maps"
	"net"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"time"
)

// address is a JDBC URL. No error quotes one, since it may hold a password.
type address struct {
	hosts    []string
	database string
	params   map[string]string // by their names in lower case
}

// parseAddress reads what follows the product: "://hosts/database?params" or ":database".
func parseAddress(text string) (*address, error) {
	text, query, _ := strings.Cut(strings.TrimPrefix(text, ":"), "?")
	a := &address{hosts: []string{""}, params: map[string]string{}}
	if rest, found := strings.CutPrefix(text, "//"); found {
		var hosts string
		hosts, text, _ = strings.Cut(rest, "/")
		a.hosts = strings.Split(hosts, ",")
	}
	if strings.ContainsAny(strings.Join(a.hosts, "")+text, "@;=/") {
		return nil, errors.New("the URL must have the form jdbc:PRODUCT://HOST:PORT/DATABASE?NAME=VALUE&NAME=VALUE")
	}
	a.database = unescape(text)
	for pair := range strings.SplitSeq(query, "&") {
		if name, value, _ := strings.Cut(pair, "="); name != "" {
			a.params[strings.ToLower(name)] = unescape(value)
		}
	}
	return a, nil
}

func unescape(text string) string {
	if plain, err := url.QueryUnescape(text); err == nil {
		return plain
	}
	return text
}

// endpoint fills in the default host and port.
func endpoint(written, defaultPort string) (host, port string) {
	host, port, err := net.SplitHostPort(written)
	if err != nil {
		host, port = strings.Trim(written, "[]"), defaultPort
	}
	if host == "" {
		host = "localhost"
	}
	return host, port
}

// take removes a parameter and returns its value.
func (a *address) take(name string) string {
	defer delete(a.params, name)
	return a.params[name]
}

func (a *address) takeFlag(name string, otherwise bool) bool {
	if _, given := a.params[name]; !given {
		return otherwise
	}
	return !slices.Contains([]string{"false", "no", "0"}, strings.ToLower(a.take(name)))
}

func (a *address) takeConnectTimeout(unit time.Duration) time.Duration {
	if count, err := strconv.Atoi(a.take("connecttimeout")); err == nil && count > 0 {
		return time.Duration(count) * unit
	}
	return defaultConnectTimeout
}

// finish fails on a parameter that was not taken, unless it is one of those that only tune the JDBC driver.
func (a *address) finish(tuning string) error {
	for name := range strings.FieldsSeq(strings.ToLower(tuning)) {
		delete(a.params, name)
	}
	if len(a.params) == 0 {
		return nil
	}
	return fmt.Errorf("the URL's parameter %.40s is not supported", slices.Min(slices.Collect(maps.Keys(a.params))))
}
