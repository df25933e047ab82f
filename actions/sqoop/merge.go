package sqoop

import (
	"context"
	"crypto/sha256"
	"fmt"

	"flowd/actions/sqoop/command"
	"flowd/actions/sqoop/database"
	"flowd/engine"
	"flowd/internal/vfs"
)

// keyDigest stands for a key of any length, so that each changed row costs little memory.
type keyDigest [16]byte

// merging adds to the new rows those of the target's files whose keys are not among them.
func (t *task) merging(ctx context.Context, out *output, fresh engine.RowSource, target vfs.Path) (engine.RowSource, error) {
	key, err := database.Find(columnsOf(out.fields), out.options.Import.MergeKey)
	if err != nil {
		return nil, fmt.Errorf("--merge-key: %w", err)
	}
	files, err := dataFiles(vfs.Info{Path: target, IsDir: true})
	if err != nil {
		return nil, err
	}
	return func(write engine.RowFunc) error {
		changed := map[keyDigest]struct{}{}
		digest := func(cells [][]byte) keyDigest {
			sum := sha256.Sum256(cells[key])
			return keyDigest(sum[:])
		}
		err := fresh(func(cells [][]byte) error {
			if cells[key] == nil {
				return fmt.Errorf("Cannot join values on null key: %s is NULL in a row", out.fields[key].Name)
			}
			changed[digest(cells)] = struct{}{}
			return write(cells)
		})
		for i := 0; err == nil && i < len(files); i++ {
			err = t.readEarlier(ctx, out, files[i], func(cells [][]byte) error {
				if _, replaced := changed[digest(cells)]; replaced && cells[key] != nil {
					return nil
				}
				return write(cells)
			})
		}
		return err
	}, nil
}

// readEarlier reads a file of an earlier import, which must have the same form as this one.
func (t *task) readEarlier(ctx context.Context, out *output, file vfs.Info, take engine.RowFunc) error {
	layout, err := layoutOf(file)
	switch {
	case err != nil:
		return err
	case layout != out.options.Import.Layout:
		return fmt.Errorf("%s is in another format than this import, so they cannot be merged", file.URI)
	case layout == command.Text:
		return t.readRecords(ctx, file, out.options.Output, out.fields, refuseExtra, take)
	}
	stored, err := t.typedColumns(ctx, file, layout)
	if err != nil {
		return err
	}
	places := make([]int, len(out.fields))
	for i, f := range out.fields {
		if places[i] = findStored(stored, f.Name); places[i] < 0 || stored[places[i]].Type != f.stored || len(stored) != len(places) {
			return fmt.Errorf("%s has other columns than this import, so they cannot be merged", file.URI)
		}
	}
	return t.readTypedRows(ctx, file, layout, places, take)
}
