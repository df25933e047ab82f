package app_test

import (
	"bytes"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"flowd/internal/testenv"
	"flowd/workflow/app"
)

// withoutACluster lists the definitions that Oozie refuses only for want of a name node or a job tracker.
var withoutACluster = []string{
	"definitions/core/wf-schema-invalid-global-ext-no-global.xml",
	"definitions/core/wf-schema-no-jobtracker-global.xml",
	"definitions/core/wf-schema-no-jobtracker.xml",
	"definitions/core/wf-schema-no-namenode-global.xml",
	"definitions/core/wf-schema-no-namenode.xml",
	"definitions/core/wf-schema-valid-global-ext.xml",
	"definitions/fluent-job/workflow-all-actions.xml",
}

// testAction is an action type that exists only in Oozie's own tests.
var testAction = regexp.MustCompile(`(?s)<test xmlns="uri:test">.*?</test>`)

func contents(t *testing.T, path string) []byte {
	t.Helper()
	data, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	return data
}

func TestOoziesVerdicts(t *testing.T) {
	root := testenv.Shared(t, "oozie-data")
	count := 0
	for _, row := range strings.Split(strings.TrimSpace(string(contents(t, root+"/verdicts.tsv"))), "\n")[1:] {
		fields := strings.Split(row, "\t")
		file, want := fields[0], fields[2]
		request := app.Request{Path: filepath.Join(root, file)}
		data := contents(t, request.Path)
		if !bytes.Contains(data, []byte("workflow-app")) {
			continue
		}
		if fields[1] == "accept" || slices.Contains(withoutACluster, file) {
			want = accepted
		}
		if want == accepted && testAction.Match(data) {
			request = app.Request{Definition: string(testAction.ReplaceAll(data, []byte("<fs/>")))}
		}
		if properties := filepath.Join(root, filepath.Dir(file), "job.properties"); exists(properties) {
			request.PropertiesFile = properties
		}
		if _, err := app.Load(t.Context(), request); codeOf(err) != want {
			t.Errorf("%s: got %v, want %s", file, err, want)
		}
		count++
	}
	if t.Logf("%d workflows", count); count == 0 {
		t.Error("the table has no workflow")
	}
}

func exists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}

// invalidInCorpus lists the public workflows that Oozie refuses too.
var invalidInCorpus = map[string]string{
	"Cigna__ibis/ibis/inventor/tests/expected_workflows/subworkflow.xml":                             "E0708",
	"cloudera__hue/apps/oozie/src/oozie/test_data/workflows/0.4/test-basic-global-config.xml":        "E0708",
	"cloudera__hue/apps/oozie/src/oozie/test_data/workflows/0.4/test-java-different-error-links.xml": "E0708",
	"cloudera__hue/apps/oozie/src/oozie/test_data/workflows/0.4/test-generic.xml":                    "E0701",
	"cloudera__hue/apps/oozie/src/oozie/test_data/workflows/0.4/test-sqoop.0.2.xml":                  "E0701",
}

func TestPublicWorkflowsLoad(t *testing.T) {
	root := testenv.Shared(t, "corpus")
	count := 0
	err := fs.WalkDir(os.DirFS(root), ".", func(file string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() || !bytes.Contains(contents(t, filepath.Join(root, file)), []byte("<workflow-app")) {
			return err
		}
		want, invalid := invalidInCorpus[file]
		if !invalid {
			want = accepted
		}
		if _, err := app.Load(t.Context(), app.Request{Path: filepath.Join(root, file), Deploy: true}); codeOf(err) != want {
			t.Errorf("%s: got %v, want %s", file, err, want)
		}
		count++
		return nil
	})
	if t.Logf("%d workflows", count); err != nil || count == 0 {
		t.Errorf("found %d workflows: %v", count, err)
	}
}
