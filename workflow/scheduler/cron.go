package scheduler

import (
	"errors"
	"sync"
	"time"

	"github.com/jonboulle/clockwork"

	"flowd/workflow/calendar"
)

const (
	// longestSleep bounds how late a schedule notices that the wall clock was set or the machine was asleep.
	longestSleep = time.Minute
	// fireRetry is the pause after a run could not be saved.
	fireRetry = 5 * time.Second
)

// Timer fires one schedule.
type Timer struct {
	scheduler *Scheduler
	cron      *calendar.Cron
	fire      func(time.Time) error

	mu      sync.Mutex
	next    time.Time
	timer   clockwork.Timer
	stopped bool
}

// Every calls fire for each time of a schedule that is later than through. Of several times that have passed,
// it fires only the latest. It tries again after any error but ErrConflict, which says that the time is served.
func (s *Scheduler) Every(cron *calendar.Cron, through time.Time, fire func(time.Time) error) *Timer {
	t := &Timer{scheduler: s, cron: cron, fire: fire, next: cron.Next(through)}
	t.mu.Lock()
	defer t.mu.Unlock()
	t.sleep(s.config.Clock.Until(t.next))
	return t
}

// Stop ends the firing, and waits for one that is under way.
func (t *Timer) Stop() {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.stopped = true
	if t.timer != nil {
		t.timer.Stop()
	}
}

func (t *Timer) sleep(wait time.Duration) {
	switch {
	case t.next.IsZero(): // the schedule never fires again
	case wait <= 0:
		t.scheduler.spawn(t.wake)
	default:
		t.timer = t.scheduler.config.Clock.AfterFunc(min(wait, longestSleep), func() { t.scheduler.spawn(t.wake) })
	}
}

func (t *Timer) wake() {
	t.mu.Lock()
	defer t.mu.Unlock()
	config := &t.scheduler.config
	if t.stopped || t.scheduler.closing.Err() != nil {
		return
	}
	var due time.Time
	next := t.next
	for now := config.Clock.Now(); !next.IsZero() && !next.After(now); {
		due, next = next, t.cron.Next(next)
	}
	if !due.IsZero() {
		if err := t.fire(due.UTC()); err != nil && !errors.Is(err, ErrConflict) {
			config.Logger.Error("cannot start a scheduled run; trying again", "time", due, "error", err)
			t.sleep(fireRetry)
			return
		}
	}
	t.next = next
	t.sleep(config.Clock.Until(next))
}
