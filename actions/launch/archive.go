package launch

import (
	"archive/tar"
	"archive/zip"
	"bytes"
	"compress/gzip"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"path"
	"path/filepath"
	"strings"
)

// What one archive may unpack to.
const (
	maxArchiveBytes   = 16 << 30
	maxArchiveEntries = 500_000
	maxLinkLength     = 4096
)

type archiveFile interface {
	io.ReadSeeker
	io.ReaderAt
}

func (f folder) placeArchive(source, name string) error {
	kept, file, err := Locate(f.attempt, source)
	if err != nil {
		return err
	}
	if kept != nil {
		return f.unpack(bytes.NewReader(kept.Data), source, name)
	}
	content, err := file.Open()
	if err != nil {
		return err
	}
	defer content.Close()
	return f.unpack(content, source, name)
}

// unpack tells the format by the file's ending and, like YARN, places any other file as it is.
func (f folder) unpack(content archiveFile, source, name string) error {
	var read func(*unpacker, archiveFile) error
	switch ending := strings.ToLower(source); {
	case strings.HasSuffix(ending, ".zip"), strings.HasSuffix(ending, ".jar"):
		read = (*unpacker).zip
	case strings.HasSuffix(ending, ".tar.gz"), strings.HasSuffix(ending, ".tgz"):
		read = (*unpacker).gzippedTar
	case strings.HasSuffix(ending, ".tar"):
		read = func(u *unpacker, content archiveFile) error { return u.tar(content) }
	default:
		return f.write(name, content)
	}
	if err := f.root.MkdirAll(name, 0o700); err != nil {
		return err
	}
	root, err := f.root.OpenRoot(name)
	if err != nil {
		return err
	}
	defer root.Close()
	f.root = root
	return read(&unpacker{folder: f}, content)
}

// unpacker writes the entries of one archive into its folder.
type unpacker struct {
	folder
	entries int
	bytes   int64
}

func (u *unpacker) zip(content archiveFile) error {
	size, err := content.Seek(0, io.SeekEnd)
	if err != nil {
		return err
	}
	archive, err := zip.NewReader(content, size)
	if err != nil {
		return err
	}
	for _, file := range archive.File {
		body, err := file.Open()
		if err != nil {
			return err
		}
		if err := errors.Join(u.add(file.Name, file.FileInfo(), body), body.Close()); err != nil {
			return err
		}
	}
	return nil
}

func (u *unpacker) gzippedTar(content archiveFile) error {
	plain, err := gzip.NewReader(content)
	if err != nil {
		return err
	}
	return u.tar(plain)
}

func (u *unpacker) tar(content io.Reader) error {
	archive := tar.NewReader(content)
	for {
		header, err := archive.Next()
		if errors.Is(err, io.EOF) {
			return nil
		}
		if err != nil {
			return err
		}
		switch header.Typeflag {
		case tar.TypeXGlobalHeader:
		case tar.TypeLink:
			if err = u.admit(header.Name, 0); err == nil {
				err = u.root.Link(header.Linkname, header.Name)
			}
		case tar.TypeSymlink:
			err = u.add(header.Name, header.FileInfo(), strings.NewReader(header.Linkname))
		default:
			err = u.add(header.Name, header.FileInfo(), archive)
		}
		if err != nil {
			return err
		}
	}
}

// admit counts an entry against the limits and makes the folder that holds it.
// Both readers fail on an entry that is longer than it says.
func (u *unpacker) admit(name string, size int64) error {
	u.entries++
	switch {
	case !filepath.IsLocal(name):
		return fmt.Errorf("the entry %q leads out of the archive's folder", name)
	case u.entries > maxArchiveEntries:
		return fmt.Errorf("it has more than %d entries", maxArchiveEntries)
	case size < 0 || size > maxArchiveBytes-u.bytes:
		return fmt.Errorf("it unpacks to more than %d GiB", maxArchiveBytes>>30)
	}
	u.bytes += size
	return u.root.MkdirAll(path.Dir(name), 0o700)
}

// add writes an entry. The body of a link is its target, which may be anywhere, as in a Python environment.
func (u *unpacker) add(name string, info fs.FileInfo, body io.Reader) error {
	if err := u.admit(name, info.Size()); err != nil {
		return err
	}
	switch info.Mode().Type() {
	case 0:
		return u.write(name, body)
	case fs.ModeDir:
		return u.root.MkdirAll(name, 0o700)
	case fs.ModeSymlink:
		target, err := io.ReadAll(io.LimitReader(body, maxLinkLength))
		if err != nil {
			return err
		}
		return u.root.Symlink(string(target), name)
	}
	return fmt.Errorf("the entry %q is neither a file, a folder nor a link", name)
}
