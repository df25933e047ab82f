package dfs

import (
	"bufio"
	"bytes"
	"compress/bzip2"
	"compress/gzip"
	"compress/zlib"
	"errors"
	"fmt"
	"io"
	"path"
	"slices"
	"syscall"

	"flowd/internal/vfs"
)

// excerptSize is how much -head and -tail print.
const excerptSize = 1024

// copyOut writes a file, or the part of it that view selects.
func copyOut(to io.Writer, o operand, view func(operand, vfs.Reader) (io.Reader, error)) error {
	if o.IsDir {
		return fault(o, syscall.EISDIR)
	}
	file, err := o.Open()
	if err != nil {
		return fault(o, err)
	}
	defer file.Close()
	content, err := view(o, file)
	if err == nil {
		_, err = io.Copy(to, content)
	}
	return fault(o, err)
}

func whole(_ operand, file vfs.Reader) (io.Reader, error) { return file, nil }

func (s *shell) show(operands []string, view func(operand, vfs.Reader) (io.Reader, error)) error {
	return s.each(operands, func(o operand) error { return copyOut(s.stdout, o, view) })
}

func (s *shell) cat(operands []string) error { return s.show(operands, whole) }

func (s *shell) text(operands []string) error { return s.show(operands, decompressed) }

func (s *shell) head(operands []string) error {
	return s.show(operands, func(_ operand, file vfs.Reader) (io.Reader, error) { return io.LimitReader(file, excerptSize), nil })
}

func (s *shell) tail(operands []string) error {
	return s.show(operands, func(o operand, file vfs.Reader) (io.Reader, error) {
		return io.NewSectionReader(file, max(0, o.Size-excerptSize), excerptSize), nil
	})
}

func decompressed(o operand, file vfs.Reader) (io.Reader, error) {
	content := bufio.NewReader(file)
	start, _ := content.Peek(4) // a shorter file has no magic number
	switch ending := path.Ext(o.Name()); {
	case len(start) == 0:
	case bytes.HasPrefix(start, []byte("\x1f\x8b")):
		return gzip.NewReader(content)
	case ending == ".bz2":
		return bzip2.NewReader(content), nil
	case ending == ".deflate":
		return zlib.NewReader(content)
	case string(start) == "SEQ\x06", string(start) == "Obj\x01":
		return nil, errors.New("flowd's stand-in does not decode sequence or Avro files")
	case slices.Contains([]string{".snappy", ".lz4", ".lzo", ".zst"}, ending):
		return nil, fmt.Errorf("flowd's stand-in does not decode %s files; read it through a Hive table", ending)
	}
	return content, nil
}

func (s *shell) getMerge(operands []string) error {
	last := len(operands) - 1
	var sources []operand
	for _, o := range s.expandAll(operands[:last], mounted) {
		parts := []operand{o}
		if o.IsDir {
			var err error
			parts, err = o.children()
			s.report(err)
		}
		sources = append(sources, slices.DeleteFunc(parts, func(part operand) bool { return part.IsDir })...)
	}
	target, err := s.locate(operands[last], local)
	switch {
	case err != nil || s.failed:
		return err
	case target.IsDir:
		return fault(target, syscall.EISDIR)
	}
	merged, writer := io.Pipe()
	defer merged.Close()
	go func() { writer.CloseWithError(s.merge(writer, sources)) }()
	return s.write(target, merged)
}

func (s *shell) merge(to io.Writer, sources []operand) error {
	for _, source := range sources {
		if err := copyOut(to, source, whole); err != nil {
			return err
		}
		if s.flags["nl"] && (source.Size > 0 || !s.flags["skip-empty-file"]) {
			if _, err := io.WriteString(to, "\n"); err != nil {
				return err
			}
		}
	}
	return nil
}
