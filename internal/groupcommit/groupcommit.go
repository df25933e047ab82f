// Package groupcommit lets the changes that arrive during one commit share the next.
package groupcommit

import "sync"

// Writer groups changes. The first caller in a group commits for all, so a lone change is saved without a
// hand-over between goroutines.
type Writer[Change any] struct {
	// Commit puts changes on disk in one transaction: all of them, or none.
	Commit func([]Change) error
	// committing is held by the caller whose group is being saved.
	committing sync.Mutex

	mu   sync.Mutex
	next *group[Change]
}

type group[Change any] struct {
	changes []Change
	errs    []error
	saved   chan struct{}
}

// Save returns once the change is on disk, or has been refused.
func (w *Writer[Change]) Save(change Change) error {
	w.mu.Lock()
	if w.next == nil {
		w.next = &group[Change]{saved: make(chan struct{})}
	}
	g := w.next
	place := len(g.changes)
	g.changes = append(g.changes, change)
	w.mu.Unlock()

	if place == 0 {
		w.commit(g)
	}
	<-g.saved
	return g.errs[place]
}

func (w *Writer[Change]) commit(g *group[Change]) {
	w.committing.Lock()
	defer w.committing.Unlock()
	defer close(g.saved)
	w.mu.Lock()
	w.next = nil
	w.mu.Unlock()

	g.errs = make([]error, len(g.changes))
	g.errs[0] = w.Commit(g.changes)
	if g.errs[0] != nil && len(g.changes) > 1 {
		// One refused change must not fail its neighbours.
		for i := range g.changes {
			g.errs[i] = w.Commit(g.changes[i : i+1])
		}
	}
}
