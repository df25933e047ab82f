package vfs

import (
	"errors"
	"io"
	"io/fs"
	"os"
	"syscall"
	"time"

	"golang.org/x/sys/unix"
)

var errMountRoot = errors.New("it is the root of a mount")

// Info describes a file or folder.
type Info struct {
	Path
	Size    int64
	ModTime time.Time
	IsDir   bool
	// Mode holds the permissions and the sticky bit.
	Mode     fs.FileMode
	UID, GID int
}

// Stat describes p. The error matches fs.ErrNotExist if there is nothing.
func (p Path) Stat() (Info, error) {
	if err := p.check(); err != nil {
		return Info{}, err
	}
	info, err := os.Stat(p.File)
	if errors.Is(err, syscall.ENOTDIR) {
		err = syscall.ENOENT
	}
	if err != nil {
		return Info{}, p.fault("find", err)
	}
	return p.describe(info), nil
}

func (p Path) describe(info fs.FileInfo) Info {
	described := Info{
		Path: p, Size: info.Size(), ModTime: info.ModTime(), IsDir: info.IsDir(), Mode: info.Mode() & (fs.ModePerm | fs.ModeSticky),
	}
	if stat, ok := info.Sys().(*syscall.Stat_t); ok {
		described.UID, described.GID = int(stat.Uid), int(stat.Gid)
	}
	return described
}

// Exists reports whether there is a file or folder at p.
func (p Path) Exists() (bool, error) {
	_, err := p.Stat()
	if errors.Is(err, fs.ErrNotExist) {
		return false, nil
	}
	return err == nil, err
}

// List describes the entries of a folder in name order. With a filter it looks only at the names that pass.
func (p Path) List(filter func(name string) bool) ([]Info, error) {
	if err := p.check(); err != nil {
		return nil, err
	}
	entries, err := os.ReadDir(p.File)
	if err != nil {
		return nil, p.fault("list", err)
	}
	infos := make([]Info, 0, len(entries))
	for _, entry := range entries {
		if filter != nil && !filter(entry.Name()) {
			continue
		}
		info, err := p.Join(entry.Name()).describeEntry(entry)
		if errors.Is(err, fs.ErrNotExist) {
			continue // removed meanwhile, or a link to nothing
		}
		if err != nil {
			return nil, err
		}
		infos = append(infos, info)
	}
	return infos, nil
}

func (p Path) describeEntry(entry fs.DirEntry) (Info, error) {
	if entry.Type()&fs.ModeSymlink != 0 {
		return p.Stat()
	}
	info, err := entry.Info()
	if err != nil {
		return Info{}, p.fault("find", err)
	}
	return p.describe(info), nil
}

// Reader is an open file.
type Reader interface {
	io.ReadSeekCloser
	io.ReaderAt
}

// Open opens a file for reading.
func (p Path) Open() (Reader, error) {
	if err := p.check(); err != nil {
		return nil, err
	}
	file, err := os.Open(p.File)
	if err != nil {
		return nil, p.fault("open", err)
	}
	return file, nil
}

// ReadFile returns a whole file.
func (p Path) ReadFile() ([]byte, error) {
	if err := p.check(); err != nil {
		return nil, err
	}
	data, err := os.ReadFile(p.File)
	return data, p.fault("read", err)
}

// Create makes or empties a file, and makes the folders above it.
func (p Path) Create() (io.WriteCloser, error) {
	if err := p.Parent().MkdirAll(); err != nil {
		return nil, err
	}
	if err := p.check(); err != nil {
		return nil, err
	}
	file, err := os.Create(p.File)
	if err != nil {
		return nil, p.fault("create", err)
	}
	return file, nil
}

// MkdirAll makes a folder and those above it.
func (p Path) MkdirAll() error {
	if err := p.check(); err != nil {
		return err
	}
	return p.fault("create the folder", os.MkdirAll(p.File, 0o777))
}

// RemoveAll deletes a file, a link or a folder with all that it holds. It succeeds if there is nothing, and refuses
// the root of a mount.
func (p Path) RemoveAll() error {
	if p.IsRoot() {
		return p.fault("delete", errMountRoot)
	}
	if err := p.Parent().check(); err != nil {
		return err
	}
	return p.fault("delete", os.RemoveAll(p.File))
}

// ErrCrossDevice matches the error of a Rename between two disks.
const ErrCrossDevice = syscall.EXDEV

// Rename moves p in one step. It replaces a file, and the folder above the target must exist.
func (p Path) Rename(to Path) error {
	if p.IsRoot() {
		return p.fault("move", errMountRoot)
	}
	if err := errors.Join(p.Parent().check(), to.Parent().check()); err != nil {
		return err
	}
	return to.fault("move "+p.URI+" to", os.Rename(p.File, to.File))
}

// CopyTo copies a file.
func (p Path) CopyTo(to Path) error {
	source, err := p.Open()
	if err != nil {
		return err
	}
	defer source.Close()
	target, err := to.Create()
	if err != nil {
		return err
	}
	_, err = io.Copy(target, source)
	return to.fault("copy "+p.URI+" to", errors.Join(err, target.Close()))
}

// Sync puts a file's data, or a folder's entries, on disk.
func (p Path) Sync() error {
	file, err := os.Open(p.File)
	if err != nil {
		return p.fault("sync", err)
	}
	defer file.Close()
	return p.fault("sync", file.Sync())
}

// RemoveEmpty deletes a folder only if it holds nothing.
func (p Path) RemoveEmpty() error {
	if p.IsRoot() {
		return p.fault("delete", errMountRoot)
	}
	if err := p.Parent().check(); err != nil {
		return err
	}
	return p.fault("delete", syscall.Rmdir(p.File))
}

// CheckWritable fails unless entries can be added to a folder and removed from it.
func (p Path) CheckWritable() error {
	return p.fault("write to", unix.Access(p.File, unix.W_OK|unix.X_OK))
}
