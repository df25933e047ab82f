package service

import (
	"context"
	"errors"
	"sync"

	"flowd/internal/auth"
	"flowd/workflow"
	"flowd/workflow/scheduler"
)

// maxBacklog is how many changes may wait for one subscriber.
const maxBacklog = 4096

// ErrFellBehind ends a stream of events whose reader is slower than the server.
var ErrFellBehind = errors.New("events came faster than they were read, so some are lost; list the runs, and connect again")

// Event is a saved change: a run's own record, and those of its steps that changed.
type Event struct {
	Run   workflow.Run          `json:"run"`
	Steps []workflow.StepRecord `json:"steps,omitempty"`
}

// subscribers holds a queue for each caller of Events, with the workflow that it is for.
type subscribers struct {
	mu     sync.Mutex
	queues map[chan Event]string
}

func (all *subscribers) add(name string) chan Event {
	all.mu.Lock()
	defer all.mu.Unlock()
	if all.queues == nil {
		all.queues = map[chan Event]string{}
	}
	queue := make(chan Event, maxBacklog)
	all.queues[queue] = name
	return queue
}

func (all *subscribers) remove(queue chan Event) {
	all.mu.Lock()
	defer all.mu.Unlock()
	delete(all.queues, queue)
}

// publish never waits: it closes a full queue instead.
func (all *subscribers) publish(wf *workflow.Workflow, change scheduler.Change) {
	all.mu.Lock()
	defer all.mu.Unlock()
	if len(all.queues) == 0 || !change.RunChanged && len(change.Steps) == 0 {
		return
	}
	event, secrets := Event{Run: change.Run}, wf.Secrets()
	for _, record := range change.Steps {
		event.Steps = append(event.Steps, shown(record, secrets))
	}
	for queue, name := range all.queues {
		if name != "" && name != change.Run.Workflow {
			continue
		}
		select {
		case queue <- event:
		default:
			close(queue)
			delete(all.queues, queue)
		}
	}
}

// Events reports the changes from now on of all runs, or of those of one workflow, until ctx ends. It calls
// listening once no change can be missed.
func (s *Service) Events(ctx context.Context, name string, listening func(), report func(Event)) error {
	if err := auth.Need(ctx, auth.Viewer); err != nil {
		return err
	}
	queue := s.events.add(name)
	defer s.events.remove(queue)
	for listening(); ; {
		select {
		case event, open := <-queue:
			if !open {
				return ErrFellBehind
			}
			report(event)
		case <-ctx.Done():
			return context.Cause(ctx)
		case <-s.closing.Done():
			return ErrShutdown
		}
	}
}
