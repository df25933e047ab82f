package launch

import (
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"syscall"
)

// maxSpareFolders bounds the empty folders that are kept for later attempts.
const maxSpareFolders = 128

// workspace hands out working folders. Making and deleting one can cost as much as starting a process,
// so a folder that an attempt leaves empty is renamed for a later attempt instead.
type workspace struct {
	root  string
	spare chan string
}

func newWorkspace(root string) workspace {
	return workspace{root, make(chan string, maxSpareFolders)}
}

// path spreads the folders over several parents, whose locks parallel steps would otherwise fight for.
func (w workspace) path(attemptID string) string {
	return filepath.Join(w.root, attemptID[len(attemptID)-1:], attemptID)
}

// reuse puts a spare folder at the attempt's path, if it can.
func (w workspace) reuse(attemptID string) {
	select {
	case spare := <-w.spare:
		if syscall.Rename(spare, w.path(attemptID)) != nil {
			_ = os.Remove(spare)
		}
	default:
	}
}

func (w workspace) release(attemptID string) {
	dir := w.path(attemptID)
	if asNew(dir) {
		select {
		case w.spare <- dir:
			return
		default:
		}
	}
	_ = os.RemoveAll(dir) // what a step made undeletable stays
}

func asNew(dir string) bool {
	f, err := os.OpenFile(dir, os.O_RDONLY|syscall.O_DIRECTORY|syscall.O_NOFOLLOW, 0)
	if err != nil {
		return false
	}
	defer f.Close()
	if info, err := f.Stat(); err != nil || info.Mode() != fs.ModeDir|0o700 {
		return false
	}
	_, err = f.Readdirnames(1)
	return errors.Is(err, io.EOF)
}

// close deletes the spare folders, once no attempt is left.
func (w workspace) close() {
	for len(w.spare) > 0 {
		_ = os.Remove(<-w.spare)
	}
}
