package service

import (
	"context"
	"errors"
	"sync"
	"time"

	"flowd/internal/auth"
	"flowd/workflow"
	"flowd/workflow/app"
	"flowd/workflow/calendar"
	"flowd/workflow/scheduler"
)

// Deploy registers an application as the next version of the workflow that it names. On a server, its schedule
// takes effect at once.
func (s *Service) Deploy(ctx context.Context, source Source) (*workflow.Deployment, error) {
	if err := s.permitUnnamed(ctx, auth.Admin, "workflow.deploy"); err != nil {
		return nil, err
	}
	request := s.request(source)
	request.Deploy = true
	wf, err := app.Load(ctx, request)
	if err != nil {
		return nil, err
	}
	if wf.Schedule != nil && wf.Schedule.OnPartition == "" {
		// A schedule supplies no parameters, so one that is missing would fail every run.
		if _, err := app.Reload(ctx, wf, s.request(Source{})); err != nil {
			return nil, err
		}
	}
	if s.config.Server {
		if err := s.scheduler.CheckPools(wf); err != nil {
			return nil, err
		}
	}
	s.schedules.mu.Lock()
	defer s.schedules.mu.Unlock()
	s.audit(ctx, "workflow.deploy", wf.Name)
	err = s.store.Deploy(workflow.Deployment{
		Name: wf.Name, Description: wf.Description, AppPath: wf.Snapshot.AppPath, Schedule: wf.Schedule,
		User: wf.Properties[workflow.UserProperty], Deployed: s.now(),
	}, wf)
	if err != nil {
		return nil, err
	}
	deployment, _, err := s.store.Deployed(context.WithoutCancel(ctx), wf.Name)
	if err != nil {
		return nil, err
	}
	if s.config.Server {
		if err := s.schedule(deployment); err != nil {
			return nil, err
		}
	}
	deployment.Warnings = wf.Warnings
	return &deployment, s.setNextRun(&deployment)
}

// Workflows gives the latest version of each deployed workflow, in the order of their names.
func (s *Service) Workflows(ctx context.Context) ([]workflow.Deployment, error) {
	if err := auth.Need(ctx, auth.Viewer); err != nil {
		return nil, err
	}
	deployments, err := s.store.Deployments(ctx)
	for i := range deployments {
		err = errors.Join(err, s.setNextRun(&deployments[i]))
	}
	return deployments, err
}

func (s *Service) setNextRun(deployment *workflow.Deployment) error {
	if deployment.Schedule == nil {
		deployment.ScheduledThrough = time.Time{}
		return nil
	}
	cron, err := calendar.Parse(deployment.Schedule.Cron, deployment.Schedule.Timezone)
	if err == nil {
		deployment.NextRun = cron.Next(s.now()).UTC()
	}
	return err
}

// schedules are the timers of a server, by the name of their workflow.
type schedules struct {
	mu     sync.Mutex
	timers map[string]*scheduler.Timer
}

func (all *schedules) stop() {
	all.mu.Lock()
	defer all.mu.Unlock()
	for _, timer := range all.timers {
		timer.Stop()
	}
}

func (s *Service) startSchedules(ctx context.Context) error {
	deployments, err := s.store.Deployments(ctx)
	if err != nil {
		return err
	}
	s.schedules.mu.Lock()
	defer s.schedules.mu.Unlock()
	s.schedules.timers = map[string]*scheduler.Timer{}
	for _, deployment := range deployments {
		if err := s.schedule(deployment); err != nil {
			return err
		}
	}
	return nil
}

// schedule replaces the timer of a workflow. The caller holds the mutex of the schedules.
func (s *Service) schedule(deployment workflow.Deployment) error {
	if old := s.schedules.timers[deployment.Name]; old != nil {
		old.Stop()
		delete(s.schedules.timers, deployment.Name)
	}
	if deployment.Schedule == nil {
		return nil
	}
	cron, err := calendar.Parse(deployment.Schedule.Cron, deployment.Schedule.Timezone)
	if err != nil {
		return err
	}
	s.schedules.timers[deployment.Name] = s.scheduler.Every(cron, deployment.ScheduledThrough, func(nominal time.Time) error {
		return s.fire(&scheduler.Tick{Workflow: deployment.Name, Time: nominal})
	})
	return nil
}

// fire starts the run that a schedule owes. If the workflow is refused, it records a failed run that says why,
// because nobody is there to be told.
func (s *Service) fire(tick *scheduler.Tick) error {
	record := workflow.Run{ID: s.newID(), NominalTime: tick.Time, Created: s.now()}
	wf, version, err := s.loadDeployed(s.closing, tick.Workflow, app.Request{NominalTime: tick.Time, Mounts: s.mounts, Settings: s.settings})
	if err == nil {
		record.Version = version
		_, err = s.start(wf, record, tick)
	}
	if !errors.Is(err, workflow.ErrInvalid) {
		return err
	}
	deployment, deployed, readErr := s.store.Deployed(s.closing, tick.Workflow)
	if readErr != nil {
		return readErr
	}
	record.Version, record.Ending, record.Error = deployment.Version, workflow.RunFailed, deployed.Secrets().Mask(err.Error())
	_, err = s.start(deployed, record, tick)
	return err
}
