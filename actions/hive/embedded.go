package hive

import (
	"context"
	"os"
	"sync"

	"flowd/engine"
)

// embedded is the built-in engine, opened on first use.
type embedded struct {
	config Config

	mu     sync.Mutex
	engine *engine.Engine
	pool   *engine.Pool // nil without workers
}

func (e *embedded) open(ctx context.Context) (*engine.Engine, error) {
	e.mu.Lock()
	defer e.mu.Unlock()
	if e.engine != nil {
		return e.engine, nil
	}
	opened, err := engine.Open(ctx, engine.Config{
		DataDir: e.config.DataDir, ConfDir: os.Getenv(engine.ConfDirVariable), MemoryLimit: e.config.MemoryLimit, JobSlots: e.config.JobSlots,
	})
	if err != nil {
		return nil, err
	}
	if e.engine = opened; e.config.Workers {
		e.pool = opened.NewPool(e.config.Env)
	}
	return opened, nil
}

func (e *embedded) newSession(ctx context.Context, config engine.SessionConfig) (Session, error) {
	opened, err := e.open(ctx)
	switch {
	case err != nil:
		return nil, err
	case e.config.Workers:
		return e.pool.NewSession(ctx, config)
	}
	return opened.NewSession(ctx, config)
}

func (e *embedded) close() error {
	e.mu.Lock()
	defer e.mu.Unlock()
	opened, pool := e.engine, e.pool
	e.engine, e.pool = nil, nil
	if pool != nil {
		pool.Close()
	}
	if opened == nil {
		return nil
	}
	return opened.Close()
}
