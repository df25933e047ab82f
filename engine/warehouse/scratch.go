package warehouse

import (
	"context"
	"errors"
	"io/fs"
	"os"

	"flowd/engine/catalog"
)

// Scratch is a warehouse that keeps definitions only: no change makes, moves or deletes a file of a table.
type Scratch struct{ *Warehouse }

// OpenScratch creates a scratch warehouse in an empty folder, whose path is absolute.
func OpenScratch(ctx context.Context, folder string) (Scratch, error) {
	w := &Warehouse{dataDir: folder, checkpoint: func() {}, definitionsOnly: true}
	err := os.MkdirAll(w.ownersDir(), 0o700)
	if err == nil {
		w.catalog, err = catalog.OpenScratch(ctx, w.catalogFile())
	}
	return Scratch{w}, err
}

// Peek lets read look at the catalog of a data folder, if one is named and has one. It makes and changes nothing.
func Peek(ctx context.Context, dataDir string, read func(*catalog.Catalog) error) error {
	if dataDir == "" {
		return nil
	}
	opened, err := catalog.OpenReadOnly(ctx, (&Warehouse{dataDir: dataDir}).catalogFile())
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	} else if err != nil {
		return err
	}
	return errors.Join(read(opened), opened.Close())
}

// Empty forgets all definitions.
func (s Scratch) Empty(ctx context.Context) error { return s.catalog.Empty(ctx) }
