package workflow

import (
	"fmt"
	"io/fs"
	"path"
	"strings"
)

// ErrNotInSnapshot is returned for a relative path in a workflow that was submitted as text, and so
// has no folder to look in.
var ErrNotInSnapshot = fmt.Errorf("%w among those submitted with the definition", fs.ErrNotExist)

// Snapshot is what a run keeps of its application, so that a later edit does not change the run.
type Snapshot struct {
	// AppPath is the URI of the application's folder: a file:// URI for a local one, and empty for
	// a definition that was submitted as text.
	AppPath string `json:"app_path,omitempty"`
	// Reachable says that the application's steps can write to its folder, and so may replace one of its files.
	Reachable bool `json:"reachable,omitempty"`
	// Definition is the key in Files of the definition itself.
	Definition string `json:"definition"`
	// Files holds the definition and the scripts and small files that it names, under the cleaned
	// path that names them. Large files, and those whose path only a run can know, stay outside.
	Files map[string]File `json:"files"`
}

// File is one file of a snapshot, byte for byte.
type File struct {
	Data []byte `json:"data"`
}

// Locate finds a file that an action names. It returns the snapshot's copy, or else nil and the
// absolute path or URI at which the mounts serve it.
func (s *Snapshot) Locate(name string) (kept *File, uri string, err error) {
	key := FileKey(name)
	if file, ok := s.Files[key]; ok {
		return &file, "", nil
	}
	switch {
	case IsAbsolute(name):
		return nil, name, nil
	case s.AppPath == "":
		return nil, "", fmt.Errorf("%s: %w", name, ErrNotInSnapshot)
	}
	root, folder := "", s.AppPath
	if scheme, rest, found := strings.Cut(s.AppPath, "://"); found {
		host, below, _ := strings.Cut(rest, "/")
		root, folder = scheme+"://"+host, "/"+below
	}
	return nil, root + path.Join(folder, key), nil
}

// FileKey is the key in Snapshot.Files for a path as an action names it.
func FileKey(name string) string {
	if IsAbsolute(name) {
		return name
	}
	return path.Clean(name)
}

// IsAbsolute reports whether a path or URI stands by itself, without the application's folder.
func IsAbsolute(name string) bool {
	first, _, hasSlash := strings.Cut(name, "/")
	return hasSlash && (first == "" || strings.HasSuffix(first, ":"))
}

// Folder gives a reader the files of an application, by paths relative to the definition. Its
// errors name the file, and match fs.ErrNotExist if there is none.
type Folder interface {
	// Read gives a file's content, which the snapshot then keeps.
	Read(name string) ([]byte, error)
	Stat(name string) (isFolder bool, err error)
}
