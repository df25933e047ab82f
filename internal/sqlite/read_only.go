package sqlite

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"io/fs"
	"net/url"
	"os"
	"path/filepath"
)

// OpenReadOnly opens a database for a few quick reads, and makes no file. Close it at once: it may not see what is
// written meanwhile. The error matches fs.ErrNotExist if the database is not there, or not yet set up.
func OpenReadOnly(ctx context.Context, path string, migrations fs.FS) (*sql.DB, error) {
	known, err := latestVersion(migrations)
	if err == nil {
		path, err = filepath.Abs(path)
	}
	if err == nil {
		_, err = os.Stat(path)
	}
	if err != nil {
		return nil, err
	}
	options := "mode=ro&_pragma=busy_timeout(5000)"
	// Without a log, nobody has the file open and it holds every commit. An ordinary reader would leave a log behind.
	if _, err := os.Stat(path + "-wal"); errors.Is(err, fs.ErrNotExist) {
		options += "&immutable=1"
	}
	db, err := sql.Open("sqlite", (&url.URL{Scheme: "file", Path: path, RawQuery: options}).String())
	if err != nil {
		return nil, fmt.Errorf("open %s: %w", path, err)
	}
	var found int64
	if err = db.QueryRowContext(ctx, "PRAGMA user_version").Scan(&found); err == nil {
		if err = checkVersion(found, known); found == 0 {
			err = fs.ErrNotExist
		}
	}
	if err != nil {
		return nil, errors.Join(fmt.Errorf("open %s: %w", path, err), db.Close())
	}
	return db, nil
}
