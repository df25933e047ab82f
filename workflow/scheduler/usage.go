package scheduler

import (
	"maps"
	"slices"
)

// PoolUse is the state of a pool.
type PoolUse struct {
	Name    string `json:"name"`
	Slots   int    `json:"slots"`
	Running int    `json:"running"`
	Waiting int    `json:"waiting"`
}

// Pools gives the state of each pool, in the order of their names.
func (s *Scheduler) Pools() []PoolUse {
	var all []PoolUse
	for _, name := range slices.Sorted(maps.Keys(s.pools)) {
		p := s.pools[name]
		p.mu.Lock()
		all = append(all, PoolUse{Name: name, Slots: p.slots, Running: p.slots - p.free, Waiting: len(p.queue)})
		p.mu.Unlock()
	}
	return all
}

// Active counts the runs that this scheduler drives.
func (s *Scheduler) Active() int {
	s.mu.Lock()
	defer s.mu.Unlock()
	return len(s.drivers)
}
