package sqlite_test

import (
	"errors"
	"path/filepath"
	"testing"
	"testing/fstest"

	"golang.org/x/sync/errgroup"

	"flowd/internal/sqlite"
)

var (
	first    = &fstest.MapFile{Data: []byte("-- +goose Up\nCREATE TABLE t (a INTEGER);")}
	version1 = fstest.MapFS{"0001_t.sql": first}
	version2 = fstest.MapFS{"0001_t.sql": first, "0002_b.sql": {Data: []byte("-- +goose Up\nALTER TABLE t ADD b TEXT;")}}
)

func TestManyCreateOneFileAtOnce(t *testing.T) {
	path := filepath.Join(t.TempDir(), "odd ?#% name", "state.db")
	const openers = 8
	var group errgroup.Group
	for range openers {
		group.Go(func() error {
			db, err := sqlite.Open(t.Context(), path, version1)
			if err != nil {
				return err
			}
			_, err = db.Exec("INSERT INTO t VALUES (1)")
			return errors.Join(err, db.Close())
		})
	}
	if err := group.Wait(); err != nil {
		t.Fatal(err)
	}
	db, err := sqlite.Open(t.Context(), path, version1)
	if err != nil {
		t.Fatal(err)
	}
	defer db.Close()
	var rows, synchronous int
	var journal string
	err = db.QueryRow("SELECT (SELECT count(*) FROM t), * FROM pragma_synchronous, pragma_journal_mode").Scan(&rows, &synchronous, &journal)
	if err != nil || rows != openers || synchronous != 2 || journal != "wal" {
		t.Errorf("rows %d, synchronous %d, journal %q, error %v", rows, synchronous, journal, err)
	}
}

func TestUpgradesAnOlderFileAndRefusesANewerOne(t *testing.T) {
	path := filepath.Join(t.TempDir(), "state.db")
	for _, step := range []struct {
		migrations fstest.MapFS
		insert     string
	}{{version1, "INSERT INTO t (a) VALUES (1)"}, {version2, "INSERT INTO t (b) VALUES ('x')"}} {
		db, err := sqlite.Open(t.Context(), path, step.migrations)
		if err != nil {
			t.Fatal(err)
		}
		_, err = db.Exec(step.insert)
		if err := errors.Join(err, db.Close()); err != nil {
			t.Fatal(err)
		}
	}
	if _, err := sqlite.Open(t.Context(), path, version1); !errors.Is(err, sqlite.ErrNewerFormat) {
		t.Errorf("opening a newer file: %v", err)
	}
}
