package auth

import (
	"context"
	"errors"
	"fmt"
	"os/user"
	"slices"
)

// ErrForbidden matches the error for a request that the caller's role does not allow.
var ErrForbidden = errors.New("forbidden")

// Role says what a caller may do. Each role may do all that the one before it may.
type Role string

// The roles.
const (
	// Viewer reads runs, workflows and tables.
	Viewer Role = "viewer"
	// Operator starts, stops and reruns what an admin has deployed.
	Operator Role = "operator"
	// Admin supplies definitions and properties, and so runs code as flowd's user.
	Admin Role = "admin"
)

// Roles lists the roles, weakest first.
var Roles = []Role{Viewer, Operator, Admin}

// Includes reports whether a role may do all that another may. An unknown role includes none and is in none.
func (r Role) Includes(other Role) bool {
	needed := slices.Index(Roles, other)
	return needed >= 0 && slices.Index(Roles, r) >= needed
}

// Caller is who makes a request. The zero value may do nothing.
type Caller struct {
	Name string `json:"name"`
	Role Role   `json:"role"`
	// Via is how the caller was recognised: token, link (a login link), oidc or local.
	Via string `json:"via"`
	// Address is where the request came from, if it came over the network.
	Address string `json:"address,omitempty"`

	// tokenHash is set for the holder of a named token.
	tokenHash string
}

// The values of Caller.Via.
const (
	viaToken = "token"
	viaLink  = "link"
	viaOIDC  = "oidc"
	viaLocal = "local"
)

// Local is the person who started this process. They can read the data folder, so they are its admin.
func Local() Caller {
	caller := Caller{Name: "local", Role: Admin, Via: viaLocal}
	if current, err := user.Current(); err == nil {
		caller.Name = current.Username
	}
	return caller
}

type callerKey struct{}

// WithCaller returns a context for the requests of a caller.
func WithCaller(ctx context.Context, caller Caller) context.Context {
	return context.WithValue(ctx, callerKey{}, caller)
}

// CallerOf returns the caller of a context, or the zero Caller.
func CallerOf(ctx context.Context) Caller {
	caller, _ := ctx.Value(callerKey{}).(Caller)
	return caller
}

// Need returns ErrForbidden unless the context's caller has a role that includes the one given.
func Need(ctx context.Context, role Role) error {
	switch caller := CallerOf(ctx); {
	case caller.Role.Includes(role):
		return nil
	case caller.Role == "":
		return fmt.Errorf("%w: the request has no caller", ErrForbidden)
	default:
		return fmt.Errorf("%w: this needs the role %s, and %s has the role %s", ErrForbidden, role, caller.Name, caller.Role)
	}
}
