package sqoop

import (
	"context"
	"crypto/rand"
	"errors"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/google/shlex"

	"flowd/actions/launch"
	"flowd/engine"
	"flowd/internal/config"
	"flowd/internal/supervisor"
	"flowd/internal/testdb"
	"flowd/internal/testenv"
	"flowd/internal/vfs"
	"flowd/workflow"
	"flowd/workflow/scheduler"
)

var (
	postgres = sync.OnceValues(testdb.StartPostgres)
	mariaDB  = sync.OnceValues(testdb.StartMariaDB)
)

func TestMain(m *testing.M) {
	supervisor.RunIfChild()
	// A zone that is not UTC shows where one is forgotten.
	tokyo, err := time.LoadLocation("Asia/Tokyo")
	if err != nil {
		panic(err)
	}
	time.Local = tokyo
	go mariaDB() //nolint:errcheck // the tests that need it get the same error
	m.Run()
	for _, start := range []func() (*testdb.Server, error){postgres, mariaDB} {
		if server, err := start(); err == nil {
			server.Stop()
		}
	}
}

// site is a data folder and, mostly, a database of its own.
type site struct {
	*testing.T
	data     string
	files    vfs.FS
	settings *config.Settings
	action   *Action
	server   *testdb.Server
	database string
}

func newSite(t *testing.T) *site {
	s := &site{T: t, data: t.TempDir(), settings: &config.Settings{Path: "/conf/flowd.yaml"}}
	files, err := vfs.New(s.data, nil)
	s.check(err)
	s.files, s.action = files.WithUser("ann"), New(s.data, launch.Environment{"PATH=/nowhere"}, s.settings)
	t.Cleanup(func() { s.check(s.action.Close()) })
	return s
}

func withDatabase(t *testing.T, start func() (*testdb.Server, error), setUp string) *site {
	t.Parallel()
	server, err := start()
	if errors.Is(err, testdb.ErrNotInstalled) {
		testenv.Missing(t, err.Error())
	}
	s := newSite(t)
	s.check(err)
	s.server = server
	name := "db_" + strings.ToLower(rand.Text())
	s.sql("CREATE DATABASE " + name)
	s.database = name
	s.sql(setUp)
	return s
}

// onBoth runs a test against each server.
func onBoth(t *testing.T, setUp string, test func(*site)) {
	t.Parallel()
	t.Run("PostgreSQL", func(t *testing.T) { test(withDatabase(t, postgres, setUp)) })
	t.Run("MariaDB", func(t *testing.T) { test(withDatabase(t, mariaDB, setUp)) })
}

func (s *site) check(err error) {
	s.Helper()
	if err != nil {
		s.Fatal(err)
	}
}

func (s *site) equal(got, want string) {
	s.Helper()
	if got != want {
		s.Errorf("got\n%s\nwant\n%s", got, want)
	}
}

func (s *site) contains(text string, parts ...string) {
	s.Helper()
	for _, part := range parts {
		if !strings.Contains(text, part) {
			s.Errorf("%q is not in\n%s", part, text)
		}
	}
}

func (s *site) sql(sql string) string {
	s.Helper()
	rows, err := s.server.Run(s.database, sql)
	s.check(err)
	return rows
}

type silent struct{ scheduler.Reporter }

func (silent) WaitingFor(string) {}

// attempt has the words of a line as its arguments. DB stands for the options that log in, and URL for the address alone.
func (s *site) attempt(line string) *scheduler.Attempt {
	if s.server != nil {
		line = strings.ReplaceAll(line, " DB", " --connect URL --username "+testdb.User+" --password "+testdb.Password)
		line = strings.ReplaceAll(line, "URL", s.server.URL(s.database))
	}
	words, err := shlex.Split(line)
	s.check(err)
	spec, id := &workflow.Sqoop{}, rand.Text()
	for _, word := range words {
		spec.Args = append(spec.Args, workflow.Plain(word))
	}
	return &scheduler.Attempt{
		ID: id, Run: workflow.Run{ID: "run", Created: time.Now()}, Workflow: &workflow.Workflow{},
		Step: &workflow.Step{Position: workflow.Position{File: "workflow.xml", Line: 3}}, Spec: &workflow.Action{Sqoop: spec},
		Files: s.files, Log: &scheduler.Log{Path: filepath.Join(s.data, "logs", id), Limit: scheduler.DefaultLogLimit}, Reporter: silent{},
	}
}

// outcome is how an attempt ended.
type outcome struct {
	outputs map[string]string
	log     string
	err     error
}

func (s *site) make(ctx context.Context, attempt *scheduler.Attempt) outcome {
	result, err := s.action.Run(ctx, attempt)
	_ = attempt.Log.Close()
	log, _ := os.ReadFile(attempt.Log.Path)
	if strings.Contains(string(log), testdb.Password) || err != nil && strings.Contains(err.Error(), testdb.Password) {
		s.Errorf("the password shows in %s or %v", log, err)
	}
	return outcome{result.Outputs, string(log), err}
}

func (s *site) run(line string) outcome {
	s.Helper()
	ended := s.make(s.Context(), s.attempt(line))
	s.check(ended.err)
	return ended
}

func (s *site) fails(line string, parts ...string) outcome {
	s.Helper()
	ended := s.make(s.Context(), s.attempt(line))
	if ended.err == nil {
		s.Fatalf("%s succeeded", line)
	}
	s.contains(ended.err.Error(), parts...)
	return ended
}

func (s *site) local(path string) string { return filepath.Join(s.data, "fs", path) }

func (s *site) write(path, text string) {
	s.Helper()
	s.check(errors.Join(os.MkdirAll(filepath.Dir(s.local(path)), 0o700), os.WriteFile(s.local(path), []byte(text), 0o600)))
}

func (s *site) read(path string) string {
	s.Helper()
	data, err := os.ReadFile(s.local(path))
	s.check(err)
	return string(data)
}

// names lists a folder, hidden entries too.
func (s *site) names(path string) string {
	var names []string
	entries, _ := os.ReadDir(s.local(path))
	for _, entry := range entries {
		names = append(names, entry.Name())
	}
	return strings.Join(names, " ")
}

func (s *site) hive(script string) string {
	s.Helper()
	var rows []string
	s.check(state{s.data}.withEngine(s.Context(), func(hive *engine.Engine) error {
		session, err := hive.NewSession(s.Context(), engine.SessionConfig{FS: s.files})
		if err != nil {
			return err
		}
		defer session.Close()
		return session.Run(s.Context(), engine.Script{Text: script}, engine.Sink{Row: func(cells []string) error {
			rows = append(rows, strings.Join(cells, "\t"))
			return nil
		}})
	}))
	return strings.Join(rows, "\n")
}

const pets = `CREATE TABLE pets (id INT PRIMARY KEY, name VARCHAR(40), weight DECIMAL(5, 2));
	INSERT INTO pets VALUES (1, 'Rex', 12.5), (2, NULL, NULL), (3, '', 0.1)`

const petsText = "1,Rex,12.50\n2,null,null\n3,,0.10\n"
