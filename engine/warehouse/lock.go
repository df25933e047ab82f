package warehouse

import (
	"context"
	"crypto/sha256"
	"encoding/binary"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"

	"golang.org/x/sys/unix"

	"flowd/engine/catalog"
)

type lockMode int16

const (
	shared    lockMode = unix.F_RDLCK
	exclusive lockMode = unix.F_WRLCK
	unlocked  lockMode = unix.F_UNLCK
)

// patience says what to do about a lock that another holds.
type patience bool

const (
	waitForLocks patience = true
	failIfLocked patience = false
)

var errLocked = errors.New("in use")

func tableLock(scope string, name catalog.Name) string {
	if scope != "" {
		return "temporary table " + name.String() + " of " + scope
	}
	return "table " + name.String()
}

// Lock is a set of held locks. Each is a byte of one file, chosen by a hash of its name: that needs no file per table,
// and the kernel frees them when a process dies and wakes those who wait.
type Lock struct{ file *os.File }

// Release frees the locks. It may be called again.
func (l *Lock) Release() {
	if l.file == nil {
		return
	}
	// A child that is being started, or an abandoned wait, may keep the file open a little longer.
	_ = lockBytes(l.file, setLock, unlocked, 0, 0)
	_ = l.file.Close()
	l.file = nil
}

// lock takes locks in name order, so that no two sets can wait for each other.
func (w *Warehouse) lock(ctx context.Context, names []string, mode lockMode, wait patience) (*Lock, error) {
	if len(names) == 0 {
		return &Lock{}, nil
	}
	file, err := os.OpenFile(filepath.Join(w.stateDir(), "locks"), os.O_RDWR|os.O_CREATE, 0o600)
	if err != nil {
		return nil, err
	}
	l := &Lock{file}
	for _, name := range slices.Compact(slices.Sorted(slices.Values(names))) {
		if err := l.add(ctx, name, mode, wait); err != nil {
			l.Release()
			return nil, fmt.Errorf("lock %s: %w", name, err)
		}
	}
	return l, nil
}

// add passes through a gate byte, which a waiting writer keeps shut so that a stream of readers cannot starve it.
func (l *Lock) add(ctx context.Context, name string, mode lockMode, wait patience) error {
	hash := sha256.Sum256([]byte(name))
	gate := int64(binary.BigEndian.Uint64(hash[:])>>2) &^ 1
	for _, offset := range []int64{gate, gate + 1} {
		if err := l.take(ctx, offset, mode, wait); err != nil {
			return err
		}
	}
	return lockBytes(l.file, setLock, unlocked, gate, 1)
}

func (l *Lock) take(ctx context.Context, offset int64, mode lockMode, wait patience) error {
	file := l.file
	err := lockBytes(file, setLock, mode, offset, 1)
	if !errors.Is(err, unix.EAGAIN) && !errors.Is(err, unix.EACCES) {
		return err
	}
	if !wait {
		return errLocked
	}
	// The wait cannot be interrupted. Once abandoned, it holds the last reference to the file, so it frees the lock
	// as soon as it gets it.
	taken := make(chan error, 1)
	go func() { taken <- lockBytes(file, setLockWait, mode, offset, 1) }()
	select {
	case err := <-taken:
		return err
	case <-ctx.Done():
		return context.Cause(ctx)
	}
}

// lockBytes takes a length of 0 for the rest of the file.
func lockBytes(file *os.File, command int, mode lockMode, offset, length int64) error {
	conn, err := file.SyscallConn()
	if err != nil {
		return err
	}
	lockErr := error(unix.EINTR)
	err = conn.Control(func(fd uintptr) {
		for errors.Is(lockErr, unix.EINTR) {
			lockErr = unix.FcntlFlock(fd, command, &unix.Flock_t{Type: int16(mode), Start: offset, Len: length})
		}
	})
	if err != nil {
		return err
	}
	return lockErr
}

// lockSettled takes locks under which no intent is pending.
func (w *Warehouse) lockSettled(ctx context.Context, names []string, mode lockMode) (*Lock, error) {
	concerns := func(intent catalog.Intent) bool {
		return slices.ContainsFunc(intent.Locks, func(name string) bool { return slices.Contains(names, name) })
	}
	for {
		lock, err := w.lock(ctx, names, mode, waitForLocks)
		if err != nil || len(names) == 0 {
			return lock, err
		}
		intents, err := w.catalog.Intents(ctx)
		if err == nil && !slices.ContainsFunc(intents, concerns) {
			return lock, nil
		}
		lock.Release()
		if err != nil {
			return nil, err
		}
		if err := w.finishIntents(ctx, waitForLocks, concerns); err != nil {
			return nil, err
		}
	}
}
