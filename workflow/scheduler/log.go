package scheduler

import (
	"fmt"
	"os"
	"path/filepath"
	"sync"
)

// DefaultLogLimit is the size in bytes at which an attempt's log is cut.
const DefaultLogLimit = 16 << 20

// Log is an attempt's log. The file and its folder are made at the first write, since most quick steps
// print nothing. Another process may append to the same file through a Log of its own.
type Log struct {
	Path  string
	Limit int64

	mu   sync.Mutex
	file *os.File
}

// Write appends to the log. What goes past the limit is dropped, after one line that says so.
func (l *Log) Write(text []byte) (int, error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if len(text) == 0 {
		return 0, nil
	}
	if err := l.open(); err != nil {
		return 0, err
	}
	info, err := l.file.Stat()
	if err != nil {
		return 0, err
	}
	switch room := l.Limit - info.Size(); {
	case room < 0:
	case room >= int64(len(text)):
		_, err = l.file.Write(text)
	default:
		_, err = fmt.Fprintf(l.file, "%s\n[the log is cut here, at its limit of %d bytes]\n", text[:room], l.Limit)
	}
	if err != nil {
		return 0, err
	}
	return len(text), nil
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
	if l.file == nil {
		return nil
	}
	file := l.file
	l.file = nil
	return file.Close()
}
