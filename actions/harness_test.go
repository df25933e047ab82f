// Package actions_test runs definitions through the service, against real servers and programs.
package actions_test

import (
	"context"
	"io/fs"
	"log/slog"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"flowd/internal/auth"
	"flowd/internal/service"
	"flowd/internal/supervisor"
	"flowd/workflow"
)

func TestMain(m *testing.M) {
	supervisor.RunIfChild()
	os.Exit(m.Run())
}

// patience bounds each wait, so that a fault fails its test instead of hanging it.
const patience = 3 * time.Minute

// site is a folder with a data folder, an application in app/, and the mounts hdfs://nn and hdfs://backup.
type site struct {
	*testing.T
	dir     string
	service *service.Service
}

// newSite opens a service with the operator's settings. Files are given as name and text in turn.
func newSite(t *testing.T, settings string, files ...string) *site {
	t.Helper()
	s := &site{T: t, dir: t.TempDir()}
	s.write(append(files, "data/conf/flowd.yaml", settings)...)
	var err error
	s.service, err = service.Open(t.Context(), service.Config{
		DataDir: s.path("data"), Mounts: []string{"hdfs://nn=" + s.path("nn"), "hdfs://backup=" + s.path("backup")},
		Logger: slog.New(slog.NewTextHandler(t.Output(), nil)),
	})
	check(t, err)
	t.Cleanup(func() { check(t, s.service.Close()) })
	return s
}

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// Context is that of a local user, who may do anything.
func (s *site) Context() context.Context { return auth.WithCaller(s.T.Context(), auth.Local()) }

func (s *site) path(name string) string { return filepath.Join(s.dir, name) }

func (s *site) write(files ...string) {
	s.Helper()
	for i := 0; i < len(files); i += 2 {
		check(s.T, os.MkdirAll(filepath.Dir(s.path(files[i])), 0o755))
		check(s.T, os.WriteFile(s.path(files[i]), []byte(files[i+1]), 0o755))
	}
}

// start submits a workflow of one step, whose action is given as XML or as YAML.
func (s *site) start(action string) string {
	s.Helper()
	file, definition := "app/workflow.yaml", "name: test\nsteps:\n  a: {"+action+"}\n"
	if strings.HasPrefix(action, "<") {
		file, definition = "app/workflow.xml", `<workflow-app xmlns="uri:oozie:workflow:1.0" name="test"><start to="a"/><action name="a">`+
			action+`<ok to="end"/><error to="fail"/></action><kill name="fail"><message>failed</message></kill><end name="end"/></workflow-app>`
	}
	s.write(file, definition)
	run, err := s.service.Submit(s.Context(), service.SubmitRequest{Source: service.Source{App: s.path(file)}})
	check(s.T, err)
	return run.ID
}

func (s *site) await(id string) workflow.StepRun {
	s.Helper()
	ctx, cancel := context.WithTimeout(s.Context(), patience)
	defer cancel()
	run, err := s.service.Wait(ctx, id)
	check(s.T, err)
	for _, step := range run.Steps {
		if step.Name == "a" {
			return step
		}
	}
	s.Fatalf("the step did not start: %s", run.Error)
	return workflow.StepRun{}
}

// succeeds runs an action and returns its outputs.
func (s *site) succeeds(action string) map[string]string {
	s.Helper()
	step := s.await(s.start(action))
	if step.Status != workflow.StepSucceeded {
		s.Fatalf("%s: %s %s: %s", action, step.Status, step.ErrorCode, step.Error)
	}
	return step.Outputs
}

func (s *site) fails(action, code string, phrases ...string) workflow.StepRun {
	s.Helper()
	step := s.await(s.start(action))
	if step.Status != workflow.StepFailed || step.ErrorCode != code {
		s.Errorf("%s: got %s %s, want %s: %s", action, step.Status, step.ErrorCode, code, step.Error)
	}
	s.contains(step.Error, phrases...)
	return step
}

func (s *site) contains(text string, parts ...string) {
	s.Helper()
	for _, part := range parts {
		if !strings.Contains(text, part) {
			s.Errorf("%q lacks %q", text, part)
		}
	}
}

func (s *site) equal(got, want string) {
	s.Helper()
	if got != want {
		s.Errorf("\n got %s\nwant %s", got, want)
	}
}

func (s *site) read(name string) string {
	s.Helper()
	data, err := os.ReadFile(s.path(name))
	check(s.T, err)
	return string(data)
}

// holds compares the files under a folder, written as name=text between spaces.
func (s *site) holds(folder, want string) {
	s.Helper()
	var files []string
	check(s.T, fs.WalkDir(os.DirFS(s.path(folder)), ".", func(name string, entry fs.DirEntry, err error) error {
		if err == nil && !entry.IsDir() {
			files = append(files, name+"="+s.read(filepath.Join(folder, name)))
		}
		return err
	}))
	s.equal(strings.Join(files, " "), want)
}
