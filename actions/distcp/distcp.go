// Package distcp is the action that copies files between mounts, by the rules of Hadoop's DistCp.
package distcp

import (
	"context"
	"errors"
	"io/fs"

	"flowd/actions/launch"
	"flowd/workflow/scheduler"
)

// The external id keeps what an attempt found, so that a restart does not take a half-made target for an old one.
const (
	markNewTarget = "new target"
	markOldTarget = "existing target"
)

// Action is the scheduler's action. Its attempts survive a restart.
type Action struct{}

// Run makes an attempt.
func (Action) Run(ctx context.Context, attempt *scheduler.Attempt) (scheduler.Result, error) {
	return scheduler.Result{}, failure(attempt, run(ctx, attempt, ""))
}

// Recover copies what is still missing.
func (Action) Recover(ctx context.Context, attempt *scheduler.Attempt) (scheduler.Result, error) {
	return scheduler.Result{}, failure(attempt, run(ctx, attempt, attempt.ExternalID))
}

func run(ctx context.Context, attempt *scheduler.Attempt, mark string) error {
	qualify := func(path string) string { return launch.Qualify(attempt, path) }
	c, err := New(attempt.Spec.DistCp.Args.Strings(), attempt.Files, qualify, attempt.Log)
	if err != nil {
		return err
	}
	if c.newTarget = mark == markNewTarget; mark != "" {
		return c.resume(ctx)
	}
	if err := launch.Prepare(ctx, attempt); err != nil {
		return err
	}
	if err := c.inspectTarget(); err != nil {
		return err
	}
	if mark = markOldTarget; c.newTarget {
		mark = markNewTarget
	}
	if err := attempt.SetExternalID(mark); err != nil {
		return err
	}
	return c.resume(ctx)
}

func failure(attempt *scheduler.Attempt, err error) error {
	if _, coded := errors.AsType[*scheduler.Failure](err); coded || err == nil {
		return err
	}
	code := launch.CodeException
	if errors.Is(err, fs.ErrNotExist) {
		code = launch.CodeNotFound
	}
	return scheduler.Failf(code, "%s: distcp: %w", attempt.Step.Position, err)
}
