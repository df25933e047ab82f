package engine

import (
	"context"
	"os"
	"strings"
	"testing"

	"flowd/internal/vfs"
)

func TestMain(m *testing.M) {
	RunWorkerIfChild()
	if err := os.Setenv("TZ", "UTC"); err != nil {
		panic(err)
	}
	m.Run()
}

// fixture is an engine on an empty data folder.
type fixture struct {
	t      *testing.T
	engine *Engine
	config SessionConfig
}

func newFixture(t *testing.T) *fixture {
	t.Helper()
	dataDir, workDir := t.TempDir(), t.TempDir()
	engine, err := Open(t.Context(), Config{DataDir: dataDir})
	must(t, err)
	t.Cleanup(func() { must(t, engine.Close()) })
	files, err := vfs.New(dataDir, nil)
	must(t, err)
	return &fixture{t, engine, SessionConfig{
		FS: files.WithUser("tester").WithLocal(workDir).WithWorkDir(workDir), Env: []string{"TZ=UTC", "PATH=" + os.Getenv("PATH")},
	}}
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// outcome is all that a script produced.
type outcome struct {
	printed string
	records []*Record
	err     error
}

func (o outcome) last() *Record { return o.records[len(o.records)-1] }

type scriptRunner interface {
	Run(ctx context.Context, script Script, sink Sink) error
}

func runIn(ctx context.Context, session scriptRunner, text string) outcome {
	var result outcome
	var printed strings.Builder
	result.err = session.Run(ctx, Script{Name: "job.hql", Text: text}, Sink{
		Row: func(cells []string) error {
			printed.WriteString(strings.Join(cells, "\t") + "\n")
			return nil
		},
		Finished: func(record *Record) error {
			result.records = append(result.records, record)
			return nil
		},
	})
	result.printed = printed.String()
	return result
}

// run runs a script in a session of its own.
func (f *fixture) run(text string) outcome {
	f.t.Helper()
	session, err := f.engine.NewSession(f.t.Context(), f.config)
	must(f.t, err)
	defer func() { must(f.t, session.Close()) }()
	return runIn(f.t.Context(), session, text)
}

// prints checks that a script succeeds with exactly this output.
func (f *fixture) prints(text, want string) outcome {
	f.t.Helper()
	got := f.run(text)
	if got.err != nil || got.printed != want {
		f.t.Fatalf("%s\nprinted %q with error %v, want %q", text, got.printed, got.err, want)
	}
	return got
}

// fails checks that a script fails with all these phrases.
func (f *fixture) fails(text string, phrases ...string) outcome {
	f.t.Helper()
	got := f.run(text)
	checkError(f.t, got.err, phrases...)
	return got
}

func checkError(t *testing.T, err error, phrases ...string) {
	t.Helper()
	if err == nil {
		t.Fatalf("no error, want %q", phrases)
	}
	for _, phrase := range phrases {
		if !strings.Contains(err.Error(), phrase) {
			t.Errorf("the error lacks %q: %v", phrase, err)
		}
	}
}
