package scheduler

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"sync"

	"flowd/workflow"
)

// DefaultLogLimit is the size in bytes at which an attempt's log is cut.
const DefaultLogLimit = 16 << 20

// Log is an attempt's log. The file and its folder are made at the first write, since most quick steps
// print nothing. Another process may append to the same file through a Log of its own.
type Log struct {
	Path  string
	Limit int64
	// Secrets are masked in what is written. An action masks its other output with them too.
	Secrets workflow.Secrets

	mu   sync.Mutex
	file *os.File
	// held is the end of the last write, if a secret may begin there.
	held string
}

// Write appends to the log. What goes past the limit is dropped, after one line that says so.
func (l *Log) Write(text []byte) (int, error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	masked := text
	if len(l.Secrets) > 0 {
		var done string
		done, l.held = l.Secrets.MaskPart(l.held + string(text))
		masked = []byte(done)
	}
	if err := l.append(masked); err != nil {
		return 0, err
	}
	return len(text), nil
}

func (l *Log) append(text []byte) error {
	if len(text) == 0 {
		return nil
	}
	if err := l.open(); err != nil {
		return err
	}
	info, err := l.file.Stat()
	if err != nil {
		return err
	}
	switch room := l.Limit - info.Size(); {
	case room < 0:
	case room >= int64(len(text)):
		_, err = l.file.Write(text)
	default:
		_, err = fmt.Fprintf(l.file, "%s\n[the log is cut here, at its limit of %d bytes]\n", text[:room], l.Limit)
	}
	return err
}

func (l *Log) open() (err error) {
	if l.file != nil {
		return nil
	}
	if err := os.MkdirAll(filepath.Dir(l.Path), 0o700); err != nil {
		return err
	}
	l.file, err = os.OpenFile(l.Path, os.O_WRONLY|os.O_APPEND|os.O_CREATE, 0o600)
	return err
}

// Close closes the file, if there is one. The scheduler calls it when the attempt returns.
func (l *Log) Close() error {
	l.mu.Lock()
	defer l.mu.Unlock()
	err := l.append([]byte(l.Secrets.Mask(l.held)))
	if l.file != nil {
		err = errors.Join(err, l.file.Close())
	}
	l.file, l.held = nil, ""
	return err
}
