package catalog_test

import (
	"database/sql"
	"errors"
	"fmt"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"flowd/engine/catalog"
	"flowd/engine/types"
	"flowd/internal/sqlite"
)

var keys = []catalog.Column{{Name: "a", Type: types.Of(types.String)}, {Name: "b", Type: types.Of(types.Int)}}

func open(t *testing.T, file string) *catalog.Catalog {
	t.Helper()
	c, err := catalog.Open(t.Context(), file)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { c.Close() })
	return c
}

func newTable() *catalog.Table {
	nested := types.MapOf(types.Of(types.String), types.StructOf(types.Field{Name: "x y", Type: types.DecimalOf(9, 2)}))
	return &catalog.Table{
		Database: "default", Name: "t", Kind: catalog.External, PartitionKeys: keys,
		Layout: catalog.Layout{
			Columns: []catalog.Column{{Name: "m", Type: nested, Comment: "é"}},
			Storage: catalog.Storage{SerDeProperties: map[string]string{"field.delim": "\x00"}},
		},
	}
}

func TestNewerFormatIsRefused(t *testing.T) {
	file := filepath.Join(t.TempDir(), "catalog.db")
	open(t, file)
	db, err := sql.Open("sqlite", file)
	if err != nil {
		t.Fatal(err)
	}
	defer db.Close()
	if _, err := db.Exec("PRAGMA user_version = 999"); err != nil {
		t.Fatal(err)
	}
	if _, err := catalog.Open(t.Context(), file); !errors.Is(err, sqlite.ErrNewerFormat) {
		t.Errorf("got %v", err)
	}
}

func TestUpdateIsAllOrNothing(t *testing.T) {
	c := open(t, filepath.Join(t.TempDir(), "catalog.db"))
	table := newTable()
	if err := c.Update(t.Context(), func(tx *catalog.Tx) { tx.PutTable(table, "") }); err != nil {
		t.Fatal(err)
	}
	err := c.Update(t.Context(), func(tx *catalog.Tx) {
		tx.DropTable(table.ID)
		tx.PutTable(&catalog.Table{Database: "missing", Name: "u"}, "")
		tx.Record("step", catalog.JournalEntry{Statement: 1})
	})
	entries, _ := c.Journal(t.Context(), "step")
	stored, _ := c.Table(t.Context(), "", table.FullName())
	if err == nil || len(entries) > 0 || !reflect.DeepEqual(stored, table) {
		t.Errorf("after the error %v, the journal is %v and the table %+v", err, entries, stored)
	}
}

func TestPartitionsComeInNameOrderAcrossPages(t *testing.T) {
	c := open(t, filepath.Join(t.TempDir(), "catalog.db"))
	table := newTable()
	var all []string
	err := c.Update(t.Context(), func(tx *catalog.Tx) {
		tx.PutTable(table, "")
		for _, a := range []string{"x", "x ", "x-", "x/", "x0", "é"} {
			for b := range 100 {
				name := catalog.PartitionName(keys, []string{a, fmt.Sprint(b)})
				tx.PutPartition(table, catalog.Partition{Name: name, Layout: &table.Layout}, "")
				all = append(all, name)
			}
		}
	})
	if err != nil {
		t.Fatal(err)
	}
	slices.Sort(all)
	for _, leading := range [][]string{nil, {"x"}, {"x/"}, {"x", "1"}, {"none"}} {
		var got, want []string
		for p, err := range c.Partitions(t.Context(), table, leading...) {
			if err != nil || !reflect.DeepEqual(*p.Layout, table.Layout) {
				t.Fatalf("%+v, %v", p, err)
			}
			got = append(got, catalog.PartitionName(keys, p.Values))
		}
		for _, name := range all {
			if leading == nil || strings.HasPrefix(name+"/", catalog.PartitionName(keys, leading)+"/") {
				want = append(want, name)
			}
		}
		if !slices.Equal(got, want) {
			t.Errorf("%q lists %d partitions, want %d", leading, len(got), len(want))
		}
	}
}

func TestAnyValueMakesOneFolderThatReadsBack(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		value := rapid.OneOf(rapid.StringN(1, 20, -1), rapid.StringMatching(`[./%=2Ff\\]{1,8}`)).Draw(t, "value")
		name := catalog.PartitionName(keys, []string{value})
		if key, got, _ := catalog.ParseFolderName(name); key != "a" || got != value || strings.ContainsAny(name, "/\x00") {
			t.Fatalf("%q is named %q, which reads as %q", value, name, got)
		}
	})
}
