package sqlite

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"io/fs"
	"net/url"
)

// OpenScratch makes a database that need not outlive its process, and so never waits for the disk.
func OpenScratch(ctx context.Context, path string, migrations fs.FS) (*sql.DB, error) {
	const options = "_pragma=synchronous(OFF)&_pragma=journal_mode(MEMORY)&_pragma=foreign_keys(1)"
	names, err := fs.Glob(migrations, "*.sql")
	if err != nil {
		return nil, err
	}
	db, err := sql.Open("sqlite", (&url.URL{Scheme: "file", Path: path, RawQuery: options}).String())
	if err != nil {
		return nil, fmt.Errorf("open %s: %w", path, err)
	}
	for _, name := range names {
		script, err := fs.ReadFile(migrations, name)
		if err == nil {
			_, err = db.ExecContext(ctx, string(script))
		}
		if err != nil {
			return nil, errors.Join(fmt.Errorf("open %s: %w", path, err), db.Close())
		}
	}
	return db, nil
}
