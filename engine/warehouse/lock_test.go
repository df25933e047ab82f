package warehouse

import (
	"context"
	"errors"
	"fmt"
	"os/exec"
	"runtime"
	"slices"
	"strings"
	"testing"
)

const rounds = 30

// writeChild overwrites two tables at once, in the order given, and appends to a third.
func writeChild(f *fixture, names []string) {
	for round := range rounds {
		w := must(f.BeginWrite(ctx))
		version := fmt.Sprint(names[0], round)
		for _, name := range names {
			f.stage(w.Table(f.table(name), Overwrite), nil, version, version)
		}
		f.stage(w.Table(f.table("log"), Append), nil, version)
		check(w.Commit(ctx))
	}
}

// readChild fails unless it sees each table whole, and all of one version.
func readChild(f *fixture, names []string) {
	for range 5 * rounds {
		seen := f.read(names...)
		version := strings.Fields(strings.TrimPrefix(seen, names[0]+"["))[0]
		for _, name := range names {
			if !strings.Contains(seen, fmt.Sprintf("%s[%s %[2]s]", name, version)) {
				panic("a reader sees " + seen)
			}
		}
	}
}

func TestProcessesReadAndOverwriteAtOnce(t *testing.T) {
	f := newFixture(t)
	f.insert(define("a", "/db/a"), Overwrite, nil, "first", "first")
	f.insert(define("b", "/db/b"), Overwrite, nil, "first", "first")
	f.create(define("twin", "/db/a"))
	f.create(define("log", "/db/log"))
	processes := []*exec.Cmd{
		child(f.dir, "write", "a", "b"), child(f.dir, "write", "b", "a"),
		child(f.dir, "read", "a", "b"), child(f.dir, "read", "b", "a"), child(f.dir, "read", "twin"),
	}
	for _, process := range processes {
		check(process.Start())
	}
	for _, process := range processes {
		if err := process.Wait(); err != nil {
			t.Errorf("%q: %v", process.Args[1:], err)
		}
	}
	appended := strings.Fields(strings.Trim(f.contents("/db/log"), "[]"))
	if slices.Sort(appended); len(slices.Compact(appended)) != 2*rounds || len(f.litter()) > 0 {
		t.Errorf("appended %q, with the litter %q", appended, f.litter())
	}
}

func TestWaitingWriterHoldsBackReadersUntilCancelled(t *testing.T) {
	f := newFixture(t)
	f.insert(define("t", "/db/t"), Overwrite, nil, "old")
	table := f.table("t")
	reading := must(f.ReadLock(ctx, table))

	writer := reopen(t, f.dir, "")
	w := must(writer.BeginWrite(ctx))
	writer.stage(w.Table(table, Overwrite), nil, "new")
	cancellable, cancel := context.WithCancel(ctx)
	committed := make(chan error)
	go func() { committed <- w.Commit(cancellable) }()
	for {
		lock, err := f.warehouse.lock(ctx, []string{tableLock("", table.FullName())}, shared, failIfLocked)
		if errors.Is(err, errLocked) {
			break
		}
		must(lock, err).Release()
		runtime.Gosched()
	}
	cancel()
	if err := <-committed; !errors.Is(err, context.Canceled) {
		t.Errorf("the commit gives %v", err)
	}
	if got := f.read("t"); got != "t[old]" || len(f.litter()) > 0 {
		t.Errorf("got %s, with the litter %q", got, f.litter())
	}
	reading.Release()
	if writer.insert(table, Overwrite, nil, "later"); f.read("t") != "t[later]" {
		t.Errorf("got %s", f.read("t"))
	}
}

func TestTableReplacedAfterItsLookup(t *testing.T) {
	f := newFixture(t)
	old := f.create(define("t", "/db/t"))
	w := must(f.BeginWrite(ctx))
	f.stage(w.Table(old, Append), nil, "late")
	check(f.drop(old))
	f.create(define("t", "/db/t"))
	_, locked := f.ReadLock(ctx, old)
	if committed := w.Commit(ctx); !errors.Is(locked, ErrChanged) || !errors.Is(committed, ErrChanged) || f.read("t") != "t[]" {
		t.Errorf("the lock gives %v, the commit %v, the table %s", locked, committed, f.read("t"))
	}
}

func TestOverwriteOfWhatWasReadNoticesAWriteBeforeItsCommit(t *testing.T) {
	f := newFixture(t)
	f.insert(define("t", "/db/t"), Overwrite, nil, "a")
	table := f.table("t")
	reading := must(f.ReadLock(ctx, table))
	w := must(f.BeginWrite(ctx))
	f.stage(w.Table(table, Overwrite), nil, "A")
	reading.Release()
	reopen(t, f.dir, "").insert(table, Append, nil, "b")
	if err := w.Commit(ctx); !errors.Is(err, ErrChanged) || f.read("t") != "t[a b]" {
		t.Errorf("the commit gives %v and leaves %s", err, f.read("t"))
	}
}
