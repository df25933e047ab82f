package launch

import (
	"bytes"

	"flowd/internal/archive"
)

// What one archive may unpack to.
const (
	maxArchiveBytes   = 16 << 30
	maxArchiveEntries = 500_000
)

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
func (f folder) unpack(content archive.File, source, name string) error {
	format := archive.FormatOfName(source)
	if format == archive.Unknown {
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
	return archive.Unpack(content, format, archive.Target{
		Root: root, Write: f.write, MaxBytes: maxArchiveBytes, MaxEntries: maxArchiveEntries, Symlinks: true,
	})
}
