package hive

import (
	"errors"
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"

	"flowd/engine"
	"flowd/internal/vfs"
	"flowd/workflow"
	"flowd/workflow/scheduler"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// statements keeps what an attempt reports.
type statements struct {
	scheduler.Reporter
	seen []workflow.Statement
}

func (s *statements) Statement(statement workflow.Statement) { s.seen = append(s.seen, statement) }

func newAttempt(t *testing.T, dataDir, query string) *scheduler.Attempt {
	files, err := vfs.New(dataDir, nil)
	must(t, err)
	log := &scheduler.Log{Path: filepath.Join(t.TempDir(), "log"), Limit: 4000}
	t.Cleanup(func() { must(t, log.Close()) })
	return &scheduler.Attempt{
		Key: workflow.StepKey{Name: t.Name()}, Workflow: &workflow.Workflow{},
		Step:  &workflow.Step{Position: workflow.Position{File: "workflow.xml", Line: 3}},
		Spec:  &workflow.Action{Hive: &workflow.Hive{Query: workflow.Text{Value: query, Line: 10}}},
		Files: files, Log: log, Reporter: &statements{},
	}
}

func newAction(t *testing.T, dataDir string) *Action {
	action := New(Config{DataDir: dataDir})
	t.Cleanup(func() { must(t, action.Close()) })
	return action
}

func TestPrepareRunsOnlyWhenTheScriptStartsAtTheTop(t *testing.T) {
	dataDir := t.TempDir()
	attempt := newAttempt(t, dataDir, `CREATE EXTERNAL TABLE IF NOT EXISTS t (n INT) LOCATION '/out';
		INSERT INTO t VALUES (1); SELECT * FROM t; USE nowhere`)
	attempt.Spec.Launcher.Prepare = []workflow.FSCommand{{Operation: workflow.FSDelete, Path: workflow.Plain("/out")}}
	stale := filepath.Join(dataDir, "fs", "out", "stale")
	action := newAction(t, dataDir)
	for _, c := range []struct {
		name     string
		try      func() (scheduler.Result, error)
		prepares bool
	}{
		{"a crash before the first statement", func() (scheduler.Result, error) { return action.Recover(t.Context(), attempt) }, true},
		{"a crash later", func() (scheduler.Result, error) { return action.Recover(t.Context(), attempt) }, false},
		{"a retry", func() (scheduler.Result, error) { return action.Run(t.Context(), attempt) }, true},
	} {
		must(t, errors.Join(os.MkdirAll(filepath.Dir(stale), 0o700), os.WriteFile(stale, []byte("9\n"), 0o600)))
		reported := &statements{}
		attempt.Reporter = reported
		result, err := c.try()
		failure, _ := errors.AsType[*scheduler.Failure](err)
		if failure == nil || failure.Code != "10072" || !strings.HasPrefix(err.Error(), "workflow.xml:11:") {
			t.Fatalf("%s: %v", c.name, err)
		}
		if _, err := os.Stat(stale); (err != nil) != c.prepares || result.Outputs["rows"] != "1" || len(reported.seen) != 4 {
			t.Errorf("%s: the stale file: %v; outputs %v; %d statements", c.name, err, result.Outputs, len(reported.seen))
		}
	}
	action.Release(attempt, true)
	for _, folder := range []string{"work", "catalog/journals"} {
		if left, _ := os.ReadDir(filepath.Join(dataDir, folder)); len(left) > 0 {
			t.Errorf("%s keeps %v", folder, left)
		}
	}
}

func TestALargeResultLeavesRoomInTheLog(t *testing.T) {
	dataDir := t.TempDir()
	attempt := newAttempt(t, dataDir, "SELECT explode(split(repeat('row ', 5000), ' ')); SELECT 'the end'")
	_, err := newAction(t, dataDir).Run(t.Context(), attempt)
	must(t, err)
	log, err := os.ReadFile(attempt.Log.Path)
	must(t, err)
	first := attempt.Reporter.(*statements).seen[0]
	if !strings.Contains(string(log), "\nthe end\n") || first.Rows != 5001 || !first.Result.Truncated || len(first.Result.Rows) != workflow.MaxResultRows {
		t.Errorf("%d rows; log:\n%s", first.Rows, log)
	}
}

func TestArguments(t *testing.T) {
	call := &invocation{}
	must(t, call.addURL("jdbc:hive2://a:1,b:2/sales;ssl=true?x=1;y=2#v=3"))
	must(t, call.addArguments(strings.Fields("--showHeader=false -hiveconf z=a=b --force -n me --hivevar w= -i init.hql"), true))
	want := &invocation{initFiles: []string{"init.hql"}, session: engine.SessionConfig{
		Database: "sales",
		Conf: []engine.Setting{
			{Key: "x", Value: "1"}, {Key: "y", Value: "2"}, {Key: "z", Value: "a=b"}, {Key: "hive.cli.errors.ignore", Value: "true"},
		},
		Params: []engine.Param{{Name: "v", Value: "3"}, {Name: "w"}},
	}}
	if !reflect.DeepEqual(call, want) {
		t.Errorf("got %+v", call)
	}
	for arguments, phrase := range map[string]string{
		"-e|SELECT 1": `"-e" is not supported`, "--hiveconf": "needs a value", "--hivevar|a": "NAME=VALUE", "a=b": "follows no option",
		"--hiveconf a=b": "two arguments",
	} {
		if err := call.addArguments(strings.Split(arguments, "|"), false); err == nil || !strings.Contains(err.Error(), phrase) {
			t.Errorf("%s: %v", arguments, err)
		}
	}
}
