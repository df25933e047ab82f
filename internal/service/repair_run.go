package service

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"flowd/internal/auth"
	"flowd/internal/display"
	"flowd/workflow"
	"flowd/workflow/repair"
)

// repairRun carries out a repair with the rights of the one who asked for it.
type repairRun struct {
	*Service
	record *repair.Repair
	caller auth.Caller
	// failed holds the jobs whose output cannot be trusted.
	failed map[string]bool
}

// driveRepair takes over a record. The caller holds the mutex of s.repairing, or is Open.
func (s *Service) driveRepair(record *repair.Repair, caller auth.Caller) {
	ctx, cancel := context.WithCancelCause(auth.WithCaller(s.closing, caller))
	done := make(chan struct{})
	s.repairing.id, s.repairing.cancel, s.repairing.done = record.ID, cancel, done
	r := &repairRun{Service: s, record: record, caller: caller, failed: map[string]bool{}}
	s.background.Go(func() {
		defer close(done)
		defer cancel(nil)
		err := r.run(ctx)
		if err != nil {
			err = cmp.Or(context.Cause(ctx), err)
		}
		if s.config.Server && errors.Is(err, ErrShutdown) {
			return // the next server goes on
		}
		if err := r.end(err); err != nil {
			s.config.Logger.Error("cannot save the end of a repair", "repair", record.ID, "error", err)
		}
	})
}

func (r *repairRun) run(ctx context.Context) error {
	for place := 0; place < len(r.record.Reruns); place++ { //nolint:intrange // a step can add to the list
		if !r.record.Reruns[place].Status.Ended() {
			if err := r.step(ctx, place); err != nil {
				return err
			}
		}
		rerun := &r.record.Reruns[place]
		r.failed[rerun.Job] = rerun.Status != workflow.StepSucceeded
	}
	return nil
}

func (r *repairRun) save(from, to int) error { return r.store.SaveRepair(r.record, r.caller, from, to) }

// end saves the outcome; cause is why the repair did not get through its list.
func (r *repairRun) end(cause error) error {
	record, counts := r.record, map[workflow.StepStatus]int{}
	for i := range record.Reruns {
		rerun := &record.Reruns[i]
		if rerun.Status == workflow.StepRunning {
			rerun.Status, rerun.Error = workflow.StepSkipped, "the repair did not wait for its end"
		} else if !rerun.Status.Ended() {
			rerun.Status, rerun.Error = workflow.StepSkipped, "the repair ended first"
		}
		counts[rerun.Status]++
	}
	switch record.Status, record.Ended = workflow.RunSucceeded, r.now(); {
	case cause != nil:
		record.Status, record.Error = workflow.RunKilled, cause.Error()
	case counts[workflow.StepFailed] > 0:
		record.Status = workflow.RunFailed
		record.Error = fmt.Sprintf("%s failed, and %d did not run", display.Count(counts[workflow.StepFailed], "rerun"), counts[workflow.StepSkipped])
	}
	return r.save(0, len(record.Reruns))
}

// step brings one rerun to its end. Its error ends the repair.
func (r *repairRun) step(ctx context.Context, place int) error {
	rerun := &r.record.Reruns[place]
	if at := slices.IndexFunc(rerun.Needs, func(job string) bool { return r.failed[job] }); at >= 0 {
		rerun.Status, rerun.Error = workflow.StepSkipped, "it needs "+rerun.Needs[at]+", which did not succeed"
		return r.save(place, place+1)
	}
	state, err := r.awaitJob(ctx, rerun.Job)
	if err == nil && rerun.Status == workflow.StepWaiting {
		rerun.Status, rerun.Earlier = workflow.StepRunning, state.reruns
		err = r.save(place, place+1)
	}
	if err == nil && state.reruns == rerun.Earlier {
		if refusal := r.startAgain(ctx, rerun); ctx.Err() != nil || errors.Is(refusal, ErrShutdown) {
			return cmp.Or(ctx.Err(), refusal)
		} else if refusal != nil {
			rerun.Status, rerun.Error = workflow.StepFailed, refusal.Error()
			return r.save(place, place+1)
		}
		state, err = r.awaitJob(ctx, rerun.Job)
	}
	if err != nil {
		return err
	}
	if rerun.Status, rerun.RunID = workflow.StepSucceeded, cmp.Or(state.runID, rerun.RunID); !state.succeeded {
		rerun.Status, rerun.Error = workflow.StepFailed, state.outcome
	}
	if wider, err := r.reachedFurther(ctx, rerun.Job); err != nil {
		return err
	} else if wider {
		return r.replan(ctx, place)
	}
	return r.save(place, place+1)
}

func (r *repairRun) startAgain(ctx context.Context, rerun *repair.Entry) error {
	err := cmp.Or(ctx.Err(), r.checkRerun(ctx, rerun, r.record.AllowAppends))
	if err != nil {
		return err
	}
	if schedule, number, scheduled := workflow.SplitOccurrenceID(rerun.Job); scheduled {
		_, err = r.RerunOccurrences(ctx, schedule, OccurrenceRerun{Selection: Selection{Numbers: fmt.Sprint(number)}})
	} else {
		_, err = r.Rerun(ctx, rerun.Job, RerunRequest{})
	}
	return err
}

// jobState is how a run or an occurrence has ended.
type jobState struct {
	runID     string
	reruns    int
	succeeded bool
	outcome   string
}

// awaitJob waits until a run or an occurrence has ended.
func (s *Service) awaitJob(ctx context.Context, job string) (jobState, error) {
	schedule, number, scheduled := workflow.SplitOccurrenceID(job)
	if !scheduled {
		run, err := s.awaitEnd(ctx, job)
		return jobState{run.ID, run.Rerun, run.Status == workflow.RunSucceeded, cmp.Or(run.Error, string(run.Status))}, err
	}
	w := s.watchers.add(job, false)
	defer s.watchers.remove(job, w)
	for {
		o, err := s.store.Occurrence(ctx, schedule, number)
		if err != nil || o.Status.Ended() {
			return jobState{o.RunID, o.Reruns, o.Status == workflow.OccurrenceSucceeded, cmp.Or(o.Error, o.Reason, string(o.Status))}, err
		}
		if _, err := s.next(ctx, job, w); err != nil {
			return jobState{}, err
		}
	}
}

// reachedFurther reports whether a job's rerun has written a place that is new for it, and that others have read:
// a dynamic partition, or the output of a run that had failed.
func (r *repairRun) reachedFurther(ctx context.Context, job string) (bool, error) {
	touches, err := r.store.Footprint(ctx, job)
	if err != nil {
		return false, err
	}
	for _, write := range repair.NewOutputs(touches) {
		readers, err := r.store.Touches(ctx, repair.Search{
			Table: write.Table, Region: write.Region, Limit: 1, Keep: func(t *repair.Touch) bool { return t.Job != job },
		})
		if err != nil || len(readers) > 0 {
			return true, err
		}
	}
	return false, nil
}

// replan works out again what follows the rerun at a place.
func (r *repairRun) replan(ctx context.Context, place int) error {
	plan, err := r.Downstream(ctx, r.record.Target)
	if err != nil {
		return err
	}
	r.record.Reruns = repair.Revise(r.record.Reruns, place+1, plan.Reruns)
	return r.save(place, len(r.record.Reruns))
}
