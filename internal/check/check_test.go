package check_test

import (
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/txtar"

	"flowd/internal/check"
	"flowd/internal/testenv"
	"flowd/internal/vfs"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func run(t testing.TB, paths ...string) *check.Report {
	t.Helper()
	return runOn(t, "", paths...)
}

func runOn(t testing.TB, dataDir string, paths ...string) *check.Report {
	t.Helper()
	mounts := must(vfs.New(t.TempDir(), nil)).WithUser("ann").WithLocal("/")
	report, err := check.Paths(t.Context(), paths, check.Options{Mounts: mounts, DataDir: dataDir})
	if err != nil {
		t.Fatal(err)
	}
	return report
}

// listed gives findings as "file:line: severity code", with paths from a folder.
func listed(report *check.Report, root string, severities ...check.Severity) []string {
	var lines []string
	for _, f := range report.Findings(severities...) {
		lines = append(lines, fmt.Sprintf("%s:%d: %s %s", must(filepath.Rel(root, f.Path)), f.Line, f.Severity, f.Code))
	}
	slices.Sort(lines)
	return lines
}

// mark is how a case says, on a line of a file, what is found there.
var mark = regexp.MustCompile(`!(error|needs|warning) (\w+)`)

// TestCases checks each archive as a repository, and wants exactly the findings that its files are marked with.
// What follows "Catalog:" in its comment has been run before.
func TestCases(t *testing.T) {
	for _, name := range must(filepath.Glob("testdata/*.txtar")) {
		t.Run(filepath.Base(name), func(t *testing.T) {
			t.Parallel()
			root, archive := t.TempDir(), must(txtar.ParseFile(name))
			var want []string
			for i, file := range archive.Files {
				for number, line := range strings.Split(string(file.Data), "\n") {
					for _, match := range mark.FindAllStringSubmatch(line, -1) {
						want = append(want, fmt.Sprintf("%s:%d: %s %s", file.Name, number+1, match[1], match[2]))
					}
				}
				archive.Files[i].Data = mark.ReplaceAll(file.Data, nil)
			}
			if err := txtar.Write(archive, root); err != nil {
				t.Fatal(err)
			}
			slices.Sort(want)
			data := t.TempDir()
			if _, statements, found := strings.Cut(string(archive.Comment), "Catalog:"); found {
				execute(t, data, statements)
			}
			before := contents(t, data)
			report := runOn(t, data, root)
			if !maps.Equal(before, contents(t, data)) {
				t.Error("the check changed the data folder")
			}
			if got := listed(report, root, check.Error, check.Needs, check.Warning); !slices.Equal(got, want) {
				t.Errorf("got\n%s\nwant\n%s\n%s", strings.Join(got, "\n"), strings.Join(want, "\n"), report.Text(false))
			}
		})
	}
}

// TestCorpus holds every error in the real applications. Each has been read, and its cause is beside it in the list.
func TestCorpus(t *testing.T) {
	t.Parallel()
	corpus := testenv.Shared(t, "corpus")
	var want []string
	for line := range strings.Lines(string(must(os.ReadFile("testdata/corpus-errors.txt")))) {
		finding, _, _ := strings.Cut(line, " # ")
		want = append(want, finding)
	}
	slices.Sort(want)
	report := run(t, corpus)
	if got := listed(report, corpus, check.Error); !slices.Equal(got, want) {
		t.Errorf("the errors are\n%s", strings.Join(got, "\n"))
	}
	if text := report.Text(true); strings.Contains(text, "internal error") || strings.Contains(text, "zq0unknown") {
		t.Error("the report tells of an internal error, or shows a stand-in")
	}
}

func TestPageKeepsTextAsText(t *testing.T) {
	t.Parallel()
	root := t.TempDir()
	const markup = "<img src=x onerror=alert(1)>"
	if err := os.WriteFile(filepath.Join(root, markup+".hql"), []byte("SELECT `"+markup+"`;"), 0o600); err != nil {
		t.Fatal(err)
	}
	var page strings.Builder
	if err := run(t, root).WriteHTML(&page); err != nil {
		t.Fatal(err)
	}
	// It stands in the path, twice, and in the message and the source line.
	if text := page.String(); strings.Contains(text, "<img") || strings.Count(text, "&lt;img src=x") < 4 {
		t.Error(text)
	}
}

// TestNoErrorInWhatHiveRuns checks the scripts that real Hive ran to their end.
func TestNoErrorInWhatHiveRuns(t *testing.T) {
	t.Parallel()
	scripts := must(filepath.Glob(filepath.Join(testenv.Root(), "engine", "testdata", "hive-cases", "*", "*.out")))
	for i, answer := range scripts {
		scripts[i] = strings.TrimSuffix(answer, ".out") + ".hql"
	}
	for _, finding := range run(t, scripts...).Findings(check.Error) {
		t.Error(finding)
	}
}
