package service

import (
	"context"
	"fmt"

	"flowd/internal/auth"
	"flowd/workflow"
)

func isAdmin(ctx context.Context) bool { return auth.CallerOf(ctx).Role.Includes(auth.Admin) }

// maySubmit lets an operator start only what an admin has deployed.
func (s *Service) maySubmit(ctx context.Context, r SubmitRequest) error {
	if r.Workflow == "" || r.App != "" || r.Definition != "" || len(r.Files) > 0 || r.PropertiesFile != "" || r.User != "" {
		return auth.Need(ctx, auth.Admin)
	}
	return s.mayPass(ctx, r.Workflow, r.Params)
}

// mayRerun keeps an operator to runs of deployed workflows, since any other is read again from its folder.
func (s *Service) mayRerun(ctx context.Context, id string, r RerunRequest) error {
	if err := auth.Need(ctx, auth.Operator); err != nil || isAdmin(ctx) {
		return err
	}
	record, err := s.store.Run(ctx, id)
	if err != nil {
		return err
	}
	if record.Version == 0 && record.Occurrence != "" && len(r.Params) == 0 {
		return nil // an admin has deployed the coordinator that names the folder
	}
	if record.Version == 0 {
		return fmt.Errorf("%w; run %s is not of a deployed workflow", auth.Need(ctx, auth.Admin), id)
	}
	params := map[string]string{}
	for name, value := range r.Params {
		if name != failNodesProperty && name != skipNodesProperty {
			params[name] = value
		}
	}
	return s.mayPass(ctx, record.Workflow, params)
}

// mayPass lets an operator give a deployed workflow some values.
func (s *Service) mayPass(ctx context.Context, name string, params map[string]string) error {
	if err := auth.Need(ctx, auth.Operator); err != nil || isAdmin(ctx) || len(params) == 0 {
		return err
	}
	_, deployed, err := s.store.Deployed(ctx, name)
	if err != nil {
		return err
	}
	return checkParams(deployed, params)
}

// checkParams refuses the values that only an admin may give a workflow.
func checkParams(deployed *workflow.Workflow, params map[string]string) error {
	if err := deployed.CheckOperatorValues(params); err != nil {
		return fmt.Errorf("%w to an operator: %w", auth.ErrForbidden, err)
	}
	return nil
}
