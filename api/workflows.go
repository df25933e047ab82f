package api

import (
	"context"
	"net/http"

	"flowd/internal/service"
	"flowd/workflow"
)

// Workflows lists the deployed workflows.
type Workflows struct {
	Workflows []workflow.Deployment `json:"workflows"`
}

// DeployRequest gives an application to deploy.
type DeployRequest struct {
	Source
	Force bool `json:"force,omitempty" doc:"Deploy even if the check finds errors"`
}

func (r DeployRequest) forService() service.Source {
	source := r.Source.forService()
	source.Force = r.Force
	return source
}

func (s *server) addWorkflows() {
	operation(s, http.MethodPost, "/workflows", http.StatusCreated, "Deploy a workflow or a schedule", s.deploy)
	operation(s, http.MethodGet, "/workflows", http.StatusOK, "List workflows", s.workflows)
}

func (s *server) deploy(ctx context.Context, in *struct{ Body DeployRequest }) (*workflow.Deployment, error) {
	return s.service.Deploy(ctx, in.Body.forService())
}

func (s *server) workflows(ctx context.Context, _ *struct{}) (Workflows, error) {
	deployed, err := s.service.Workflows(ctx)
	return Workflows{append([]workflow.Deployment{}, deployed...)}, err
}
