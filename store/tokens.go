package store

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"time"

	"flowd/internal/auth"
	"flowd/workflow/scheduler"
)

// AddToken stores a token by its hash. It replaces one of the same name only if that can no longer be used.
func (s *Store) AddToken(token auth.Token, hash string) error {
	return s.write(func(c *session) error {
		var old auth.Token
		switch err := c.row(`SELECT record FROM tokens WHERE name = $1`, token.Name).Scan(asJSON(&old)); {
		case errors.Is(err, sql.ErrNoRows):
		case err != nil:
			return err
		case old.Active(token.Created):
			return fmt.Errorf("%w: there is a token %s already; revoke it, or choose another name", scheduler.ErrConflict, token.Name)
		}
		return c.exec(`INSERT INTO tokens (name, hash, record) VALUES ($1, $2, $3) ON CONFLICT (name) DO UPDATE SET hash = $2, record = $3`,
			token.Name, hash, asJSON(&token))
	})
}

// RevokeToken ends a token. One that is revoked already stays as it is.
func (s *Store) RevokeToken(name string, now time.Time) (token auth.Token, err error) {
	err = s.write(func(c *session) error {
		if err := c.row(`SELECT record FROM tokens WHERE name = $1`, name).Scan(asJSON(&token)); err != nil || !token.Revoked.IsZero() {
			return notFound(err, "token", name)
		}
		token.Revoked = now
		return c.exec(`UPDATE tokens SET record = $2 WHERE name = $1`, name, asJSON(&token))
	})
	return token, err
}

// Token reads the token that has a hash.
func (s *Store) Token(ctx context.Context, hash string) (auth.Token, error) {
	return readOnce(ctx, s, func(c *session) (token auth.Token, err error) {
		err = c.row(`SELECT record FROM tokens WHERE hash = $1`, hash).Scan(asJSON(&token))
		return token, notFound(err, "token with the hash", hash)
	})
}

// Tokens reads all tokens, in the order of their names.
func (s *Store) Tokens(ctx context.Context) ([]auth.Token, error) {
	return readAll(ctx, s, func(rows *sql.Rows, token *auth.Token) error { return rows.Scan(asJSON(token)) },
		`SELECT record FROM tokens ORDER BY name`)
}
