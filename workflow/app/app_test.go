package app_test

import (
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"
	"time"

	"github.com/rogpeppe/go-internal/txtar"

	"flowd/internal/vfs"
	"flowd/workflow"
	"flowd/workflow/app"
	"flowd/workflow/el"
)

type texts = map[string]string

// nominal is already 2 March in Berlin.
var nominal = time.Date(2024, 3, 1, 23, 30, 0, 0, time.UTC)

// application writes files into a folder, which is also mounted as hdfs://nn, and gives a request for it.
// As on a server, the mounts allow no local files.
func application(t *testing.T, files texts) app.Request {
	t.Helper()
	dir := filepath.Join(t.TempDir(), "my app #1")
	for name, text := range files {
		write(t, filepath.Join(dir, name), text)
	}
	mounts, err := vfs.New(t.TempDir(), []string{"hdfs://nn=" + dir})
	if err != nil {
		t.Fatal(err)
	}
	return app.Request{Path: dir, Mounts: mounts, User: "ana", NominalTime: nominal}
}

func write(t *testing.T, path, text string) {
	t.Helper()
	if err := errors.Join(os.MkdirAll(filepath.Dir(path), 0o755), os.WriteFile(path, []byte(text), 0o644)); err != nil {
		t.Fatal(err)
	}
}

// load gives the workflow as it comes back from the store.
func load(t *testing.T, request app.Request) *workflow.Workflow {
	t.Helper()
	w, err := app.Load(t.Context(), request)
	if err != nil {
		t.Fatal(err)
	}
	data, err := json.Marshal(w)
	if err != nil {
		t.Fatal(err)
	}
	var stored workflow.Workflow
	if err := json.Unmarshal(data, &stored); err != nil {
		t.Fatal(err)
	}
	return &stored
}

func step(w *workflow.Workflow, name string) *workflow.Step { return &w.Steps[w.Index()[name]] }

func evaluated(t *testing.T, w *workflow.Workflow, name string) *workflow.Action {
	t.Helper()
	action, err := w.Scope(el.Job{ID: "run-1", NominalTime: nominal}).Action(step(w, name))
	if err != nil {
		t.Fatal(err)
	}
	return action
}

func same[T any](t *testing.T, what string, got, want T) {
	t.Helper()
	if !reflect.DeepEqual(got, want) {
		t.Errorf("%s:\n got %+v\nwant %+v", what, got, want)
	}
}

func refused(t *testing.T, err error, pieces ...string) {
	t.Helper()
	if !errors.Is(err, workflow.ErrInvalid) {
		t.Fatalf("got %v, want a refusal", err)
	}
	for _, piece := range pieces {
		if !strings.Contains(err.Error(), piece) {
			t.Errorf("%q is missing from:\n%v", piece, err)
		}
	}
}

func TestRefusedDefinitions(t *testing.T) {
	archive, err := txtar.ParseFile("testdata/refused.txtar")
	if err != nil {
		t.Fatal(err)
	}
	for i := 0; i < len(archive.Files); i += 2 {
		definition, says := archive.Files[i], archive.Files[i+1]
		t.Run(definition.Name, func(t *testing.T) {
			files := texts{"workflow" + filepath.Ext(definition.Name): string(definition.Data), "a.hql": ""}
			_, err := app.Load(t.Context(), application(t, files))
			refused(t, err, strings.Split(strings.TrimSpace(string(says.Data)), "\n")...)
		})
	}
}

const oneScript = "name: w\nsteps: {a: {hive: {script: sql/a.hql, files: [big.bin]}}}"

func TestARunKeepsItsScripts(t *testing.T) {
	request := application(t, texts{"workflow.yaml": oneScript, "sql/a.hql": "SELECT 1", "big.bin": strings.Repeat("x", 2<<20)})
	w := load(t, request)
	write(t, filepath.Join(request.Path, "sql/a.hql"), "SELECT 2")
	script, err := app.ReadFile(t.Context(), request.Mounts, &w.Snapshot, "./sql/a.hql")
	if err != nil || string(script) != "SELECT 1" {
		t.Errorf("got %q, %v", script, err)
	}
	if kept, info, err := app.Locate(request.Mounts, &w.Snapshot, "big.bin"); kept != nil || info.Size != 2<<20 || err != nil {
		t.Errorf("a large file must stay in its folder; got %v, %v", info, err)
	}
	if _, err := app.ReadFile(t.Context(), request.Mounts, &w.Snapshot, "gone.hql"); !errors.Is(err, fs.ErrNotExist) {
		t.Errorf("got %v", err)
	}
}

func TestWaysToNameAnApplication(t *testing.T) {
	const definition = `<workflow-app xmlns="uri:oozie:workflow:1.0" name="w-${n}"><start to="e"/><end name="e"/></workflow-app>`
	base := application(t, texts{
		"x/workflow.xml": definition,
		"job.properties": "\ufeffroot = hdfs://nn\r\nn: 1 \r\noozie.wf.application.path=${root}/x\r\n",
		"job.xml":        "<configuration><property><name>n</name><value>1</value></property></configuration>",
	})
	local, properties := filepath.Join(base.Path, "x"), filepath.Join(base.Path, "job.properties")
	for _, c := range []struct {
		request app.Request
		appPath string
	}{
		{app.Request{Path: local, PropertiesFile: properties}, "file://" + local},
		{app.Request{Path: local + "/workflow.xml", PropertiesFile: filepath.Join(base.Path, "job.xml")}, "file://" + local},
		{app.Request{Path: "hdfs://nn/x/", Params: texts{"n": "1"}}, "hdfs://nn/x"},
		{app.Request{PropertiesFile: properties}, "hdfs://nn/x"},
		{app.Request{Definition: definition, Params: texts{"n": "1"}}, ""},
	} {
		c.request.Mounts = base.Mounts
		w := load(t, c.request)
		same(t, fmt.Sprint(c.request), []string{w.Name, w.Snapshot.AppPath, w.Properties["oozie.wf.application.path"]}, []string{"w-1", c.appPath, c.appPath})
	}
}

func TestRefusedRequests(t *testing.T) {
	base := application(t, texts{
		"workflow.xml": "", "workflow.yaml": "", "empty/x": "", "bad.properties": "a=1\nb=C:\\users",
		"latin.properties": "# caf\xe9\ncity=K\xf6ln",
	})
	for says, request := range map[string]app.Request{
		"holds both workflow.yaml and workflow.xml": {Path: base.Path},
		"holds none of":               {Path: base.Path + "/empty"},
		"gone does not exist":         {Path: base.Path + "/gone"},
		"--mount hdfs://other":        {Path: "hdfs://other/app"},
		"bad.properties:2: \\u":       {Path: base.Path, PropertiesFile: base.Path + "/bad.properties"},
		"property city is not UTF-8":  {Path: base.Path, PropertiesFile: base.Path + "/latin.properties"},
		":2: this value is not UTF-8": {Definition: "# caf\xe9\nname: K\xf6ln"},
		"no-break space":              {Definition: "name:\u00a0w\nsteps: {}"},
		":1: name has no value":       {Definition: "name:\ndescription:"},
		"no application is named":     {},
		"not both":                    {Path: base.Path, Definition: oneScript},
		"relative path without ..":    {Definition: oneScript, Files: texts{"../a.hql": ""}},
		"among those submitted":       {Definition: oneScript},
		"E0736":                       {Definition: strings.Repeat(" ", app.MaxFileSize+1)},
		"${concat(root, '/x')} is not resolved: in a property only ${name} is replaced": {
			Params: texts{"root": "/apps", "oozie.wf.application.path": "${concat(root, '/x')}"},
		},
	} {
		request.Mounts = base.Mounts
		_, err := app.Load(t.Context(), request)
		refused(t, err, says)
	}
}

func TestFileFunctions(t *testing.T) {
	request := application(t, texts{"d/a.txt": "123", "d/b.txt": "45", "d/below/c.txt": "6789"})
	job := el.Job{Files: app.Files(request.Mounts)}
	for expression, want := range (texts{
		"${fs:exists('hdfs://nn/d/*.txt')} ${fs:exists('/d/*.csv')}":           "true false",
		"${fs:isDir('/d')} ${fs:isDir('/d/a.txt')} ${fs:isDir('/none')}":       "true false false",
		"${fs:fileSize('/d/a.txt')} ${fs:fileSize('/none')}":                   "3 -1",
		"${fs:dirSize('/d')} ${fs:dirSize('/d/a.txt')} ${fs:dirSize('/none')}": "5 -1 -1",
		"${fs:blockSize('/d/a.txt') eq 128 * MB} ${fs:blockSize('/none')}":     "true -1",
		"${fs:exists('/d/a.txt/x')} ${fs:fileSize('/d/a.txt/x')}":              "false -1",
	}) {
		if got, err := el.Evaluate(expression, job.Scope()); err != nil || got != want {
			t.Errorf("%s: got %q, %v; want %q", expression, got, err, want)
		}
	}
	if _, err := el.Evaluate("${fs:exists('hdfs://other/d')}", job.Scope()); !errors.Is(err, vfs.ErrNotMounted) {
		t.Errorf("a path that no mount covers must be an error, not false; got %v", err)
	}
}
