// Package store keeps the history of runs and the deployed workflows in an SQL database. Each write is a whole
// transition in one transaction.
package store

import (
	"context"
	"database/sql"
	"database/sql/driver"
	"embed"
	"encoding/json"
	"errors"
	"io/fs"
	"sync"
	"time"

	"flowd/internal/sqlite"
)

//go:embed migrations/*.sql
var migrationFiles embed.FS

// maxConnections counts the writer's and those of the readers.
const maxConnections = 9

// Store is an open database. Several processes may have it open at once.
type Store struct {
	db *sql.DB
	// owner marks the unfinished runs that this process saves.
	owner string

	mu     sync.Mutex
	writer writer
}

// Open opens the SQLite database at path, on behalf of the process called owner.
func Open(ctx context.Context, path, owner string) (*Store, error) {
	migrations, err := fs.Sub(migrationFiles, "migrations")
	if err != nil {
		return nil, err
	}
	db, err := sqlite.Open(ctx, path, migrations)
	if err != nil {
		return nil, err
	}
	db.SetMaxOpenConns(maxConnections)
	db.SetMaxIdleConns(maxConnections)
	conn, err := db.Conn(ctx)
	if err != nil {
		return nil, errors.Join(err, db.Close())
	}
	return &Store{db: db, owner: owner, writer: writer{conn: conn, prepared: map[string]*sql.Stmt{}}}, nil
}

// Close closes the database.
func (s *Store) Close() error {
	s.mu.Lock()
	defer s.mu.Unlock()
	var errs []error
	for _, statement := range s.writer.prepared {
		errs = append(errs, statement.Close())
	}
	return errors.Join(append(errs, s.writer.conn.Close(), s.db.Close())...)
}

// NewEpoch returns a time near now that no other process has taken for its run ids.
func (s *Store) NewEpoch(now time.Time) (time.Time, error) {
	var millis int64
	err := s.write(func(w *writer) error {
		return w.scan(&millis, `UPDATE id_epoch SET millis = CASE WHEN millis < $1 THEN $1 ELSE millis + 1 END RETURNING millis`, now.UnixMilli())
	})
	return time.UnixMilli(millis), err
}

// writer is the connection that all writes share, with their prepared statements.
// A write takes no context: once a transition is decided, it is seen through.
type writer struct {
	conn     *sql.Conn
	prepared map[string]*sql.Stmt
}

// write does work in one transaction.
func (s *Store) write(work func(*writer) error) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	tx, err := s.writer.conn.BeginTx(context.Background(), nil)
	if err != nil {
		return err
	}
	if err := work(&s.writer); err != nil {
		_ = tx.Rollback() // the first error is the one that explains
		return err
	}
	return tx.Commit()
}

func (w *writer) prepare(query string) (statement *sql.Stmt, err error) {
	if statement = w.prepared[query]; statement == nil {
		if statement, err = w.conn.PrepareContext(context.Background(), query); err == nil {
			w.prepared[query] = statement
		}
	}
	return statement, err
}

func (w *writer) exec(query string, args ...any) error {
	statement, err := w.prepare(query)
	if err == nil {
		_, err = statement.Exec(args...)
	}
	return err
}

// scan runs a statement that returns one value, or else sql.ErrNoRows.
func (w *writer) scan(value any, query string, args ...any) error {
	statement, err := w.prepare(query)
	if err != nil {
		return err
	}
	return statement.QueryRow(args...).Scan(value)
}

// querier is the database or a transaction.
type querier interface {
	QueryContext(ctx context.Context, query string, args ...any) (*sql.Rows, error)
	QueryRowContext(ctx context.Context, query string, args ...any) *sql.Row
}

// collect runs a query and reads each of its rows into a new element.
func collect[T any](ctx context.Context, q querier, read func(*sql.Rows, *T) error, query string, args ...any) ([]T, error) {
	rows, err := q.QueryContext(ctx, query, args...)
	if err != nil {
		return nil, err
	}
	defer rows.Close()
	elements := []T{}
	for rows.Next() {
		var element T
		if err := read(rows, &element); err != nil {
			return nil, err
		}
		elements = append(elements, element)
	}
	return elements, rows.Err()
}

// jsonColumn is an argument or a destination that is stored as JSON text. A nil pointer is NULL.
type jsonColumn[T any] struct{ value *T }

func asJSON[T any](value *T) jsonColumn[T] { return jsonColumn[T]{value} }

// Value implements driver.Valuer.
func (c jsonColumn[T]) Value() (driver.Value, error) {
	if c.value == nil {
		return nil, nil
	}
	text, err := json.Marshal(c.value)
	return string(text), err
}

// Scan implements sql.Scanner. NULL leaves the destination as it is.
func (c jsonColumn[T]) Scan(source any) error {
	var text sql.Null[[]byte]
	if err := text.Scan(source); err != nil || !text.Valid {
		return err
	}
	return json.Unmarshal(text.V, c.value)
}
