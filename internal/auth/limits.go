package auth

import (
	"cmp"
	"errors"
	"fmt"
	"sync"

	"golang.org/x/time/rate"
)

// ErrTooMany matches the error for a request that must be repeated later.
var ErrTooMany = errors.New("too many requests")

// The defaults of Limits. They stop a script that has run wild, and no ordinary use.
const (
	DefaultPerSecond = 20_000
	DefaultAtOnce    = 1024
)

// Limits bound the requests of each caller, so that one cannot starve the others. Zero means the default.
type Limits struct {
	PerSecond int
	// AtOnce counts waits and event streams too.
	AtOnce int
}

type quotas struct {
	limits Limits

	mu       sync.Mutex
	byCaller map[quotaKey]*quota
}

// quotaKey keeps a person's quota apart from that of a token with the same name.
type quotaKey struct{ name, via string }

type quota struct {
	rate *rate.Limiter
	open int
}

func newQuotas(limits Limits) quotas {
	return quotas{
		limits:   Limits{PerSecond: cmp.Or(limits.PerSecond, DefaultPerSecond), AtOnce: cmp.Or(limits.AtOnce, DefaultAtOnce)},
		byCaller: map[quotaKey]*quota{},
	}
}

// enter counts a request until leave is called.
func (qs *quotas) enter(caller Caller) (leave func(), err error) {
	qs.mu.Lock()
	defer qs.mu.Unlock()
	key := quotaKey{caller.Name, caller.Via}
	q := qs.byCaller[key]
	if q == nil {
		q = &quota{rate: rate.NewLimiter(rate.Limit(qs.limits.PerSecond), qs.limits.PerSecond)}
		qs.byCaller[key] = q
	}
	switch {
	case q.open >= qs.limits.AtOnce:
		return nil, fmt.Errorf("%w: %s has %d open, which is the limit", ErrTooMany, caller.Name, q.open)
	case !q.rate.Allow():
		return nil, fmt.Errorf("%w: the limit for %s is %d a second", ErrTooMany, caller.Name, qs.limits.PerSecond)
	}
	q.open++
	return func() {
		qs.mu.Lock()
		defer qs.mu.Unlock()
		q.open--
	}, nil
}
