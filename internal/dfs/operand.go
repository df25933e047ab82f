package dfs

import (
	"errors"
	"io/fs"
	"path"
	"path/filepath"
	"strings"
	"syscall"

	"flowd/internal/vfs"
)

// side says what a path without a scheme means.
type side bool

const (
	mounted side = false
	local   side = true
)

// operand is a path, under the name that output gives it: relative if it was written so.
type operand struct {
	vfs.Info
	shown  string
	exists bool
}

func (o operand) child(entry vfs.Info) operand {
	shown := strings.TrimSuffix(o.shown, "/") + "/" + entry.Name()
	if o.shown == "." {
		shown = entry.Name()
	}
	return operand{Info: entry, shown: shown, exists: true}
}

// join names something in a folder, which need not exist.
func (o operand) join(name string) (operand, error) {
	return o.child(vfs.Info{Path: o.Join(name)}).look()
}

func (o operand) look() (operand, error) {
	info, err := o.Stat()
	if o.exists = err == nil; o.exists {
		o.Info = info
	} else if errors.Is(err, fs.ErrNotExist) {
		err = nil
	}
	return o, fault(o, err)
}

func (o operand) children() ([]operand, error) {
	entries, err := o.List(nil)
	children := make([]operand, len(entries))
	for i, entry := range entries {
		children[i] = o.child(entry)
	}
	return children, fault(o, err)
}

// length is the size by HDFS's count, in which a folder has none.
func (o operand) length() int64 {
	if o.IsDir {
		return 0
	}
	return o.Size
}

func (s *shell) qualify(written string) string {
	if strings.HasPrefix(written, "/") {
		return s.defaultFS + written
	}
	if origin, _ := vfs.Origin(written); origin == "" && s.defaultFS != "" {
		return s.defaultFS + path.Join("/user", s.files.User, written)
	}
	return written
}

func (s *shell) uri(written string, where side) string {
	if where == local {
		return s.files.LocalURI(written)
	}
	return s.qualify(written)
}

// locate finds one path, which need not exist.
func (s *shell) locate(written string, where side) (operand, error) {
	p, err := s.files.Resolve(s.uri(written, where))
	if err != nil {
		return operand{}, err
	}
	origin, rest := vfs.Origin(written)
	if origin != "" && rest == "" {
		rest = "/"
	}
	return operand{Info: vfs.Info{Path: p}, shown: origin + path.Clean(rest)}.look()
}

func isGlob(written string) bool { return strings.ContainsAny(written, `*?[{\`) }

// expand finds what a path or a glob names. It fails with noMatch if there is nothing.
func (s *shell) expand(written string, where side) ([]operand, error) {
	if o, err := s.locate(written, where); !isGlob(written) || where == local && o.exists {
		if err == nil && !o.exists {
			err = noMatch{written}
		}
		return []operand{o}, err
	}
	matches, err := s.files.Glob(s.uri(written, where))
	if err == nil && len(matches) == 0 {
		err = noMatch{written}
	}
	if err != nil {
		return nil, err
	}
	origin, _ := vfs.Origin(written)
	start, _ := s.locate(".", where)
	operands := make([]operand, len(matches))
	for i, match := range matches {
		_, shown := vfs.Origin(match.URI)
		if origin == "" && !strings.HasPrefix(written, "/") {
			shown, _ = filepath.Rel(start.File, match.File)
		}
		operands[i] = operand{Info: match, shown: origin + shown, exists: true}
	}
	return operands, nil
}

// noMatch is the error for a path or glob that names nothing.
type noMatch struct{ written string }

func (e noMatch) Error() string { return fault(operand{shown: e.written}, fs.ErrNotExist).Error() }

// expandAll reports the operands that name nothing, and goes on.
func (s *shell) expandAll(operands []string, where side) (all []operand) {
	for _, written := range operands {
		if found, err := s.expand(written, where); err == nil {
			all = append(all, found...)
		} else {
			s.report(err)
		}
	}
	return all
}

// each does something to all that the operands name.
func (s *shell) each(operands []string, do func(operand) error) error {
	for _, o := range s.expandAll(operands, mounted) {
		s.report(do(o))
	}
	return nil
}

// walk visits a path and then all that is under it.
func (s *shell) walk(o operand, visit func(operand) error) error {
	return o.Walk(s.ctx, func(entry vfs.Info) error {
		below, _ := entry.Below(o.Path)
		next := operand{Info: entry, shown: o.shown, exists: true}
		if below != "" {
			next.shown = strings.TrimPrefix(strings.TrimSuffix(o.shown, "/")+"/"+below, "./")
		}
		return visit(next)
	})
}

// isStandard holds for the folders that every cluster has, which are made here at the first write.
func (s *shell) isStandard(p vfs.Path) bool {
	origin, place := vfs.Origin(p.URI)
	return origin != "file:" && (p.IsRoot() || place == "/tmp" || place == "/user/"+s.files.User)
}

// needParent fails unless the folder of a new path exists.
func (s *shell) needParent(o operand) error {
	parent := o.Parent()
	info, err := parent.Stat()
	switch {
	case err == nil && !info.IsDir:
		err = syscall.ENOTDIR
	case errors.Is(err, fs.ErrNotExist) && s.isStandard(parent):
		err = parent.MkdirAll()
	}
	return fault(o, err)
}
