package config

import (
	"errors"
	"fmt"
	"net"
	"net/url"
)

// Server holds the settings of flowd serve. A flag of the same name, or its environment variable, is stronger.
type Server struct {
	Listen string `yaml:"listen"`
	// URL is where browsers reach the server, if that is not where it listens.
	URL         string         `yaml:"public_url"`
	TLSCert     File           `yaml:"tls_cert"`
	TLSKey      File           `yaml:"tls_key"`
	Mounts      List[string]   `yaml:"mounts"`
	PassEnv     List[string]   `yaml:"pass_env"`
	Pools       map[string]int `yaml:"pools"`
	JobSlots    int            `yaml:"job_slots"`
	MemoryLimit string         `yaml:"memory_limit"`

	MaxRequestsPerSecond int    `yaml:"max_requests_per_second"`
	MaxOpenRequests      int    `yaml:"max_open_requests"`
	MaxActiveRuns        int    `yaml:"max_active_runs"`
	MaxUpload            string `yaml:"max_upload"`

	OIDC OIDC `yaml:"oidc"`
}

// OIDC says how people log in to the dashboard through an OpenID Connect provider.
type OIDC struct {
	Issuer       string       `yaml:"issuer"`
	ClientID     string       `yaml:"client_id"`
	ClientSecret Secret       `yaml:"client_secret"`
	Scopes       List[string] `yaml:"scopes"`
	GroupsClaim  string       `yaml:"groups_claim"`
	Roles        Members      `yaml:"roles"`
}

// Members lists the groups and mail addresses that have each role.
type Members struct {
	Viewer   List[string] `yaml:"viewer"`
	Operator List[string] `yaml:"operator"`
	Admin    List[string] `yaml:"admin"`
}

func (o *OIDC) check() error {
	issuer, err := url.Parse(o.Issuer)
	switch {
	case o.Issuer == "" || o.ClientID == "":
		return errors.New("give issuer and client_id")
	case err != nil || issuer.Scheme != "https" && (issuer.Scheme != "http" || !isLoopback(issuer.Hostname())):
		return fmt.Errorf("the issuer %q must be an https URL", o.Issuer)
	case len(o.Roles.Viewer)+len(o.Roles.Operator)+len(o.Roles.Admin) == 0:
		return errors.New("nobody could log in; list groups or mail addresses under roles")
	}
	return nil
}

func isLoopback(host string) bool { return host == "localhost" || net.ParseIP(host).IsLoopback() }
