package api

import (
	"context"
	"fmt"
	"io"
	"net/http"
	"path/filepath"
	"strings"
	"time"

	"github.com/danielgtaylor/huma/v2"
	"github.com/danielgtaylor/huma/v2/adapters/humachi"

	"flowd/internal/service"
	"flowd/workflow"
)

// uploadTimeout is how long an archive may take to arrive.
const uploadTimeout = 15 * time.Minute

// Archive is the body of a request, which is read as it arrives and only once the caller's role is known.
type Archive struct{ content io.Reader }

// Resolve implements huma.Resolver.
func (a *Archive) Resolve(ctx huma.Context) []error {
	r, w := humachi.Unwrap(ctx)
	if r.ContentLength != 0 {
		_ = http.NewResponseController(w).SetReadDeadline(time.Now().Add(uploadTimeout)) // else the usual one holds
	}
	a.content = r.Body
	return nil
}

// WorkflowPath is the part of a request that names a deployed workflow.
type WorkflowPath struct {
	Name string `path:"name"`
}

type versionsInput struct {
	WorkflowPath
	PageQuery
}

type versionInput struct {
	WorkflowPath
	Version int `path:"version" minimum:"1"`
}

func (s *server) addApplications() {
	operation(s, http.MethodPost, "/archives", http.StatusCreated, "Upload an application", s.upload)
	operation(s, http.MethodPost, "/archives/deploy", http.StatusCreated, "Deploy an archive", s.deployArchive)
	for _, path := range []string{"/archives", "/archives/deploy"} {
		s.api.OpenAPI().Paths[path].Post.RequestBody = &huma.RequestBody{
			Description: "A zip, tar or tar.gz file of the application's folder", Required: true,
			Content: map[string]*huma.MediaType{"application/octet-stream": {}},
		}
	}
	operation(s, http.MethodGet, "/workflows/{name}", http.StatusOK, "Get a workflow",
		func(ctx context.Context, in *WorkflowPath) (service.WorkflowVersion, error) {
			return s.service.Workflow(ctx, in.Name, 0)
		})
	operation(s, http.MethodGet, "/workflows/{name}/versions", http.StatusOK, "List versions",
		func(ctx context.Context, in *versionsInput) (service.VersionPage, error) {
			return s.service.Versions(ctx, in.Name, in.paging())
		})
	operation(s, http.MethodGet, "/workflows/{name}/versions/{version}", http.StatusOK, "Get a version",
		func(ctx context.Context, in *versionInput) (service.WorkflowVersion, error) {
			return s.service.Workflow(ctx, in.Name, in.Version)
		})
	operation(s, http.MethodGet, "/runs/{id}/definition", http.StatusOK, "Get the definition of a run",
		func(ctx context.Context, in *RunPath) (service.Application, error) {
			return s.service.Application(ctx, in.ID)
		})
}

func (s *server) upload(ctx context.Context, in *struct{ Archive }) (service.Upload, error) {
	return s.service.Upload(ctx, in.content)
}

type deployArchiveInput struct {
	Archive
	Definition     string   `query:"definition" doc:"The definition's file or folder in the archive, if it is not at the top"`
	PropertiesFile string   `query:"properties_file" doc:"A job.properties in the archive"`
	Params         []string `query:"param,explode" doc:"A parameter or job property, as NAME=VALUE"`
	Force          bool     `query:"force" doc:"Deploy in spite of errors that the check finds"`
}

func (s *server) deployArchive(ctx context.Context, in *deployArchiveInput) (*workflow.Deployment, error) {
	source := service.Source{Params: map[string]string{}, Force: in.Force}
	for _, param := range in.Params {
		name, value, found := strings.Cut(param, "=")
		if !found || name == "" {
			return nil, &workflow.Problem{Message: "write each param as NAME=VALUE"}
		}
		source.Params[name] = value
	}
	for _, name := range []string{in.Definition, in.PropertiesFile} {
		if name != "" && !filepath.IsLocal(name) {
			return nil, &workflow.Problem{Message: fmt.Sprintf("%q is not a path inside the archive", name)}
		}
	}
	upload, err := s.service.Upload(ctx, in.content)
	if err != nil {
		return nil, err
	}
	if source.App = filepath.Join(upload.App, in.Definition); in.PropertiesFile != "" {
		source.PropertiesFile = filepath.Join(upload.App, in.PropertiesFile)
	}
	return s.service.Deploy(ctx, source)
}
