package warehouse

import (
	"context"
	"os"
	"path/filepath"

	"flowd/engine/catalog"
)

// Scratch is a warehouse that keeps definitions only: no change makes, moves or deletes a file of a table.
type Scratch struct{ *Warehouse }

// OpenScratch creates a scratch warehouse in an empty folder, whose path is absolute.
func OpenScratch(ctx context.Context, folder string) (Scratch, error) {
	w := &Warehouse{dataDir: folder, checkpoint: func() {}, definitionsOnly: true}
	err := os.MkdirAll(w.ownersDir(), 0o700)
	if err == nil {
		w.catalog, err = catalog.OpenScratch(ctx, filepath.Join(w.stateDir(), "catalog.db"))
	}
	return Scratch{w}, err
}

// Empty forgets all definitions.
func (s Scratch) Empty(ctx context.Context) error { return s.catalog.Empty(ctx) }
