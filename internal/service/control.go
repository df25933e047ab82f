package service

import (
	"context"
	"errors"
	"fmt"

	"flowd/internal/auth"
	"flowd/workflow"
	"flowd/workflow/run"
	"flowd/workflow/scheduler"
)

// Kill stops a run, and waits until its steps have stopped or ctx ends. A run that has ended stays as it is.
func (s *Service) Kill(ctx context.Context, id string) (*workflow.Run, error) {
	if err := s.permit(ctx, auth.Operator, "run.kill", id); err != nil {
		return nil, err
	}
	if err := s.send(ctx, id, run.Abort{Status: workflow.RunKilled, Reason: "killed on request"}); err != nil {
		return nil, err
	}
	return s.Wait(ctx, id)
}

// kill stops a run on behalf of something other than a user, and waits for its end.
func (s *Service) kill(ctx context.Context, id, reason string) error {
	if err := s.send(ctx, id, run.Abort{Status: workflow.RunKilled, Reason: reason}); err != nil {
		return err
	}
	_, err := s.awaitEnd(ctx, id)
	return err
}

// Start begins a run that was submitted with Hold. Any other stays as it is.
func (s *Service) Start(ctx context.Context, id string) (*workflow.Run, error) {
	if err := s.permit(ctx, auth.Operator, "run.start", id); err != nil {
		return nil, err
	}
	return s.sendAndGet(ctx, id, run.Release{})
}

// Suspend lets a run's running steps go on, and starts no others. A run that is not running stays as it is.
func (s *Service) Suspend(ctx context.Context, id string) (*workflow.Run, error) {
	if err := s.permit(ctx, auth.Operator, "run.suspend", id); err != nil {
		return nil, err
	}
	return s.sendAndGet(ctx, id, run.Suspend{})
}

// Resume continues a suspended run. Any other stays as it is.
func (s *Service) Resume(ctx context.Context, id string) (*workflow.Run, error) {
	if err := s.permit(ctx, auth.Operator, "run.resume", id); err != nil {
		return nil, err
	}
	return s.sendAndGet(ctx, id, run.Resume{})
}

func (s *Service) sendAndGet(ctx context.Context, id string, event run.Event) (*workflow.Run, error) {
	if err := s.send(ctx, id, event); err != nil {
		return nil, err
	}
	return s.Get(ctx, id)
}

func (s *Service) send(ctx context.Context, id string, event run.Event) error {
	if err := s.scheduler.Send(ctx, id, event); !errors.Is(err, scheduler.ErrNotDriven) {
		return err
	}
	record, err := s.store.Run(ctx, id)
	if err != nil || record.Status.Ended() {
		return err
	}
	return fmt.Errorf("%w: run %s belongs to another flowd process; interrupt the command that started it, or ask its server", ErrConflict, id)
}
