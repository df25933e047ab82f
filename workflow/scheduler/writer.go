package scheduler

import (
	"sync"
	"time"

	"flowd/workflow"
)

// Store keeps the records of runs.
type Store interface {
	// Save puts changes on disk in one transaction: all of them, or none.
	Save(changes []Change) error
}

// Change is one transition of one run.
type Change struct {
	workflow.Progress
	// RunChanged says that Run differs from the stored record.
	RunChanged bool

	// Workflow is set in the first change of a run and of each rerun. Saving the latter fails with ErrConflict
	// unless the stored run has ended and is the rerun before.
	Workflow *workflow.Workflow
	// Kept are the earlier records that count in a rerun.
	Kept []workflow.StepRecord
	// Tick is set in the first change of a scheduled run.
	Tick *Tick
}

// Tick is a time at which a schedule fires. Saving it fails with ErrConflict unless it is later than the
// schedule's last one, which is what makes each time fire exactly once.
type Tick struct {
	Workflow string
	Time     time.Time
}

// writer groups changes: those that arrive during one commit share the next. The first caller in a group
// commits for all, so a lone change is saved without a hand-over between goroutines.
type writer struct {
	store Store
	// committing is held by the caller whose group is being saved.
	committing sync.Mutex

	mu   sync.Mutex
	next *group
}

type group struct {
	changes []Change
	errs    []error
	saved   chan struct{}
}

func (w *writer) save(change Change) error {
	w.mu.Lock()
	if w.next == nil {
		w.next = &group{saved: make(chan struct{})}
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

func (w *writer) commit(g *group) {
	w.committing.Lock()
	defer w.committing.Unlock()
	defer close(g.saved)
	w.mu.Lock()
	w.next = nil
	w.mu.Unlock()

	g.errs = make([]error, len(g.changes))
	g.errs[0] = w.store.Save(g.changes)
	if g.errs[0] != nil && len(g.changes) > 1 {
		// One refused change must not fail its neighbours.
		for i := range g.changes {
			g.errs[i] = w.store.Save(g.changes[i : i+1])
		}
	}
}
