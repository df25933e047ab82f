package engine

import (
	"context"
	"fmt"

	"golang.org/x/sync/semaphore"
)

// Slots grants the right to run a JOB.
type Slots interface {
	// Acquire waits for a free slot, which the caller gives back with release.
	Acquire(ctx context.Context) (release func(), err error)
}

func newSlots(count int) Slots { return newQueue("a job slot", count) }

// queue lets a limited number hold something at once, in order of arrival.
type queue struct {
	what string
	free *semaphore.Weighted
}

func newQueue(what string, count int) queue { return queue{what, semaphore.NewWeighted(int64(count))} }

func (q queue) Acquire(ctx context.Context) (func(), error) {
	if !q.free.TryAcquire(1) {
		if notify, ok := ctx.Value(waitingKey{}).(func(string)); ok {
			notify(q.what)
			defer notify("")
		}
		if err := q.free.Acquire(ctx, 1); err != nil {
			return nil, fmt.Errorf("wait for %s: %w", q.what, context.Cause(ctx))
		}
	}
	return func() { q.free.Release(1) }, nil
}

type waitingKey struct{}

// WithWaiting makes the calls that get the context tell notify what they wait for, such as "a job slot",
// and call it with the empty string when the wait is over. The calls may come from any goroutine.
func WithWaiting(ctx context.Context, notify func(what string)) context.Context {
	return context.WithValue(ctx, waitingKey{}, notify)
}
