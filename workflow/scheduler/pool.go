package scheduler

import (
	"container/heap"
	"sync"

	"flowd/workflow"
)

// A step takes a slot in the pool that it names; else in the pool named like its kind of action, if there is one;
// else in DefaultPool, which has DefaultSlots unless it is configured.
const (
	DefaultPool  = "default"
	DefaultSlots = 64
)

type pools map[string]*pool

func newPools(slots map[string]int) pools {
	all := pools{DefaultPool: {name: DefaultPool, slots: DefaultSlots, free: DefaultSlots}}
	for name, count := range slots {
		all[name] = &pool{name: name, slots: count, free: count}
	}
	return all
}

// of gives the pool of an action step, or nil for one that only waits: were parents to hold slots, their
// sub-workflows could be left without any.
func (all pools) of(step *workflow.Step) *pool {
	kind := step.Action.Kind()
	switch {
	case kind == workflow.SubWorkflowAction:
		return nil
	case all[step.Pool] != nil:
		return all[step.Pool]
	case all[string(kind)] != nil:
		return all[string(kind)]
	}
	return all[DefaultPool]
}

// CheckPools refuses a workflow that names a pool which does not exist, or that its step cannot use.
func (s *Scheduler) CheckPools(wf *workflow.Workflow) error {
	for i := range wf.Steps {
		switch step := &wf.Steps[i]; {
		case step.Pool == "" || step.Action == nil:
		case s.pools.of(step) == nil:
			return step.Position.Problemf("", "step %q only waits for its sub-workflow and takes no slot; name the pool in that workflow's steps", step.Name)
		case s.pools[step.Pool] == nil:
			return step.Position.Problemf("", "step %q: there is no pool %q; make one with --pool %s=SLOTS", step.Name, step.Pool, step.Pool)
		}
	}
	return nil
}

// pool hands out slots by priority, and among equals in the order of asking. A backfill's steps come after
// all others and leave a slot free, unless there is only one, so that they never starve a current run.
type pool struct {
	name  string
	slots int

	mu      sync.Mutex
	free    int
	queue   ticketQueue
	tickets int64
}

// ticket is a place in a pool's queue, and later the slot itself. A nil ticket needs no slot.
type ticket struct {
	pool     *pool
	backfill bool
	priority int
	number   int64
	// granted is called, without blocking, when a ticket that had to queue gets its slot.
	granted func()

	place   int // in the queue, or -1
	holding bool
}

func (p *pool) request(priority int, backfill bool, granted func()) *ticket {
	if p == nil {
		return nil
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	p.tickets++
	t := &ticket{pool: p, backfill: backfill, priority: priority, number: p.tickets, granted: granted, place: -1}
	if p.admits(t) {
		p.free--
		t.holding = true
	} else {
		heap.Push(&p.queue, t)
	}
	return t
}

func (p *pool) admits(t *ticket) bool {
	return p.free > 1 || p.free == 1 && (!t.backfill || p.slots == 1)
}

// seize takes a slot at once, overdrawing the pool if it has none free.
func (p *pool) seize() *ticket {
	if p == nil {
		return nil
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	p.free--
	return &ticket{pool: p, place: -1, holding: true}
}

func (t *ticket) holds() bool {
	if t == nil {
		return true
	}
	t.pool.mu.Lock()
	defer t.pool.mu.Unlock()
	return t.holding
}

// release leaves the queue, or passes the slot on.
func (t *ticket) release() {
	if t == nil {
		return
	}
	p := t.pool
	p.mu.Lock()
	defer p.mu.Unlock()
	switch {
	case t.place >= 0:
		heap.Remove(&p.queue, t.place)
	case t.holding:
		p.free++
	}
	t.holding = false
	for len(p.queue) > 0 && p.admits(p.queue[0]) {
		next := heap.Pop(&p.queue).(*ticket)
		p.free--
		next.holding = true
		next.granted()
	}
}

// ticketQueue is a heap.Interface.
type ticketQueue []*ticket

func (q ticketQueue) Len() int { return len(q) }

func (q ticketQueue) Less(i, j int) bool {
	if q[i].backfill != q[j].backfill {
		return q[j].backfill
	}
	if q[i].priority != q[j].priority {
		return q[i].priority > q[j].priority
	}
	return q[i].number < q[j].number
}

func (q ticketQueue) Swap(i, j int) {
	q[i], q[j] = q[j], q[i]
	q[i].place, q[j].place = i, j
}

func (q *ticketQueue) Push(element any) {
	t := element.(*ticket)
	t.place = len(*q)
	*q = append(*q, t)
}

func (q *ticketQueue) Pop() any {
	last := len(*q) - 1
	t := (*q)[last]
	(*q)[last], *q, t.place = nil, (*q)[:last], -1
	return t
}
