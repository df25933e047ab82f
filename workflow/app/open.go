package app

import (
	"errors"
	"fmt"
	"io/fs"
	"path"
	"path/filepath"
	"strings"

	"flowd/internal/vfs"
	"flowd/workflow"
	"flowd/workflow/oozie"
)

// definitionNames are looked for in a folder, in this order.
var definitionNames = []string{"workflow.yaml", "workflow.yml", "workflow.xml"}

// open gives a snapshot that holds the request's definition.
func (r Request) open(submitted map[string]string) (*workflow.Snapshot, error) {
	switch {
	case r.Definition != "" && r.Path != "":
		return nil, errors.New("give an application's path or a definition's text, not both")
	case r.Definition != "":
		return openText(r.Definition, r.Files)
	case len(r.Files) > 0:
		return nil, errors.New("files can be given only with a definition's text")
	case r.Path != "":
		info, err := find(r.Mounts, r.Path)
		if err != nil {
			return nil, err
		}
		return openPath(info)
	}
	uri, err := oozie.AppPath(submitted)
	if err != nil {
		return nil, err
	}
	_, info, err := Locate(r.Mounts, &workflow.Snapshot{AppPath: "/"}, uri)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", oozie.AppPathProperty, err)
	}
	return openPath(info)
}

// find looks for a path among the local files and then, if it is absolute, on the mounts.
func find(mounts vfs.FS, name string) (vfs.Info, error) {
	mounts = mounts.WithLocal("/")
	uri, err := localURI(mounts, name)
	if err != nil {
		return vfs.Info{}, err
	}
	info, err := stat(mounts, uri)
	if errors.Is(err, fs.ErrNotExist) && path.IsAbs(name) {
		info, err = stat(mounts, name)
	}
	if errors.Is(err, fs.ErrNotExist) {
		err = missingError{name, name}
	}
	return info, err
}

func localURI(mounts vfs.FS, name string) (string, error) {
	if workflow.IsAbsolute(name) && !path.IsAbs(name) {
		return name, nil
	}
	if !path.IsAbs(name) {
		name = filepath.Join(mounts.WorkDir, name)
	}
	absolute, err := filepath.Abs(name)
	return "file://" + absolute, err
}

func readLocal(mounts vfs.FS, name string) ([]byte, error) {
	info, err := find(mounts, name)
	if err != nil {
		return nil, err
	}
	return read(info)
}

func openPath(info vfs.Info) (*workflow.Snapshot, error) {
	if info.IsDir {
		var err error
		if info, err = definitionIn(info); err != nil {
			return nil, err
		}
	}
	data, err := read(info)
	if err != nil {
		return nil, err
	}
	files := map[string]workflow.File{info.Name(): {Data: data}}
	return &workflow.Snapshot{AppPath: info.Parent().URI, Definition: info.Name(), Files: files}, nil
}

func definitionIn(folder vfs.Info) (vfs.Info, error) {
	var found []vfs.Info
	for _, name := range definitionNames {
		info, err := folder.Join(name).Stat()
		if err == nil {
			found = append(found, info)
		} else if !errors.Is(err, fs.ErrNotExist) {
			return info, err
		}
	}
	shown := strings.TrimPrefix(folder.URI, "file://")
	switch len(found) {
	case 0:
		return folder, fmt.Errorf("%s holds none of %s; name the definition file", shown, strings.Join(definitionNames, ", "))
	case 1:
		return found[0], nil
	}
	return folder, fmt.Errorf("%s holds both %s and %s; name the one to use", shown, found[0].Name(), found[1].Name())
}

func openText(definition string, files map[string]string) (*workflow.Snapshot, error) {
	snapshot := &workflow.Snapshot{Definition: "workflow.yaml", Files: map[string]workflow.File{}}
	if oozie.IsXML("", []byte(definition)) {
		snapshot.Definition = "workflow.xml"
	}
	if len(definition) > MaxFileSize {
		return nil, tooLarge("the definition")
	}
	snapshot.Files[snapshot.Definition] = workflow.File{Data: []byte(definition)}
	for name, text := range files {
		key := workflow.FileKey(name)
		if _, taken := snapshot.Files[key]; taken {
			return nil, fmt.Errorf("the file %s is given twice", key)
		}
		if !filepath.IsLocal(name) || workflow.IsAbsolute(name) || key == "." {
			return nil, fmt.Errorf("%q cannot be the name of a file: it must be a relative path without ..", name)
		}
		if len(text) > MaxFileSize {
			return nil, tooLarge(name)
		}
		snapshot.Files[key] = workflow.File{Data: []byte(text)}
	}
	return snapshot, nil
}

// openChild opens an application that a parent names.
func openChild(mounts vfs.FS, parent *workflow.Snapshot, name string) (*workflow.Snapshot, error) {
	if parent.AppPath != "" || workflow.IsAbsolute(name) {
		_, info, err := Locate(mounts, &workflow.Snapshot{AppPath: parent.AppPath}, name)
		if err != nil {
			return nil, err
		}
		return openPath(info)
	}
	// The parent was submitted as text, so the child is among its files.
	for _, inside := range append([]string{""}, definitionNames...) {
		key := path.Join(name, inside)
		if _, found := parent.Files[key]; !found {
			continue
		}
		folder, definition := path.Split(key)
		child := &workflow.Snapshot{Definition: definition, Files: map[string]workflow.File{}}
		for key, file := range parent.Files {
			if relative, err := filepath.Rel(path.Clean(folder), key); err == nil {
				child.Files[relative] = file
			}
		}
		return child, nil
	}
	return nil, fmt.Errorf("%s: %w", name, workflow.ErrNotInSnapshot)
}
