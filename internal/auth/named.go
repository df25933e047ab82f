package auth

import (
	"context"
	"crypto/rand"
	"crypto/sha256"
	"encoding/hex"
	"time"
)

// AdminName is the caller who holds the token in DATA/admin.token.
const AdminName = "admin"

// Token describes a named token. The token itself is never kept.
type Token struct {
	Name      string    `json:"name"`
	Role      Role      `json:"role"`
	Created   time.Time `json:"created"`
	CreatedBy string    `json:"created_by"`
	Expires   time.Time `json:"expires,omitzero"`
	Revoked   time.Time `json:"revoked,omitzero"`
}

// State is "active", "expired" or "revoked".
func (t Token) State(now time.Time) string {
	switch {
	case !t.Revoked.IsZero():
		return "revoked"
	case !t.Expires.IsZero() && !now.Before(t.Expires):
		return "expired"
	}
	return "active"
}

// Active reports whether the token can be used.
func (t Token) Active(now time.Time) bool { return t.State(now) == "active" }

// NewSecret returns the text of a new token. Its prefix lets a scanner find one that has leaked.
func NewSecret() string { return "flowd_" + rand.Text() }

// Hash is what is kept of a token. A token has 130 random bits, so a slow hash would add nothing.
func Hash(secret string) string {
	sum := sha256.Sum256([]byte(secret))
	return hex.EncodeToString(sum[:])
}

// Directory knows the named tokens.
type Directory interface {
	// ActiveToken finds a token by its Hash. It fails with ErrBadToken if that is unknown, expired or revoked.
	ActiveToken(ctx context.Context, hash string) (Token, error)
}
