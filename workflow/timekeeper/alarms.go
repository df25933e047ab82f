package timekeeper

import (
	"container/heap"
	"sync"
	"time"

	"github.com/jonboulle/clockwork"
)

// longestSleep bounds how late an alarm notices that the wall clock was set or the machine was asleep.
const longestSleep = 10 * time.Second

// alarms ring by the wall clock. However many there are, they take one timer.
type alarms struct {
	clock clockwork.Clock

	mu      sync.Mutex
	queue   alarmQueue
	timer   clockwork.Timer
	stopped bool
}

type alarm struct {
	at time.Time
	// ring must not block.
	ring func()
	// place is in the queue, from 1, and 0 if the alarm is not set.
	place int
}

// set moves an alarm to a time, or turns it off if that is zero.
func (all *alarms) set(a *alarm, at time.Time, ring func()) {
	all.mu.Lock()
	defer all.mu.Unlock()
	if a.place > 0 {
		heap.Remove(&all.queue, a.place-1)
	}
	if a.at, a.ring = at, ring; !at.IsZero() {
		heap.Push(&all.queue, a)
	}
	if a.place == 1 {
		all.ringDue()
	}
}

// ringDue rings the alarms whose time has come, and sets the timer for the next.
func (all *alarms) ringDue() {
	for !all.stopped && len(all.queue) > 0 {
		if all.timer != nil {
			all.timer.Stop()
		}
		first := all.queue[0]
		if wait := all.clock.Until(first.at); wait > 0 {
			all.timer = all.clock.AfterFunc(min(wait, longestSleep), func() {
				all.mu.Lock()
				defer all.mu.Unlock()
				all.ringDue()
			})
		}
		// The clock may have jumped while the timer was being set.
		if all.clock.Until(first.at) > 0 {
			return
		}
		heap.Pop(&all.queue)
		first.ring()
	}
}

func (all *alarms) stop() {
	all.mu.Lock()
	defer all.mu.Unlock()
	if all.stopped = true; all.timer != nil {
		all.timer.Stop()
	}
}

// alarmQueue is a heap.Interface.
type alarmQueue []*alarm

func (q alarmQueue) Len() int { return len(q) }

func (q alarmQueue) Less(i, j int) bool { return q[i].at.Before(q[j].at) }

func (q alarmQueue) Swap(i, j int) {
	q[i], q[j] = q[j], q[i]
	q[i].place, q[j].place = i+1, j+1
}

func (q *alarmQueue) Push(element any) {
	*q = append(*q, element.(*alarm))
	element.(*alarm).place = len(*q)
}

func (q *alarmQueue) Pop() any {
	last := (*q)[len(*q)-1]
	*q, last.place = (*q)[:len(*q)-1], 0
	return last
}
