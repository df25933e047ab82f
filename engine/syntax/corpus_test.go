package syntax

import (
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"flowd/internal/testenv"
	"flowd/internal/textfile"
)

var reference = regexp.MustCompile(`\$\{[^}$ ]+\}|\$[a-z_]+`)

// parsesFilled reports whether a statement parses with each variable taken for one of the things that
// variables stand for. It fixes them from the left, keeping the filler that gets the parser furthest.
func parsesFilled(text string) error {
	fillers := []string{"x", "1", "'x'", "", "x=1", "WHERE x", "x INT"}
	for {
		at := reference.FindStringIndex(text)
		if at == nil {
			_, err := Parse(text)
			return err
		}
		best, furthest := "", -1
		for _, filler := range fillers {
			candidate := text[:at[0]] + filler + text[at[1]:]
			reached := len(text)
			if _, err := Parse(reference.ReplaceAllString(candidate, "x")); err != nil {
				reached = max(0, int(asDiag(err).Pos)-len(filler))
			}
			if reached > furthest {
				best, furthest = candidate, reached
			}
			if reached == len(text) {
				break
			}
		}
		text = best
	}
}

// scriptError is the first syntax error of a script. What the engine refuses by name has parsed.
func scriptError(t *testing.T, path string) error {
	data, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	script, err := textfile.Decode(data)
	if err != nil {
		t.Fatal(err)
	}
	for piece := range Split(script) {
		if word, _ := Command(piece.Text); word != "" {
			continue
		}
		if err := parsesFilled(piece.Text); err != nil && !strings.Contains(err.Error(), "is not supported") {
			return fmt.Errorf("%s:%d: %w", path, piece.Line, err)
		}
	}
	return nil
}

// notHiveQL are the scripts that Hive refuses too.
var notHiveQL = map[string]string{
	"views_sqlserver.hql":             "a mock stands where a column should",
	"incremental_views_sqlserver.hql": "a mock stands where a column should",
	"create_hbase_table.sql":          "a semicolon is missing",
}

func TestRealScriptsParse(t *testing.T) {
	var scripts int
	err := filepath.WalkDir(testenv.Shared(t, "corpus"), func(path string, _ fs.DirEntry, err error) error {
		if !slices.Contains([]string{".hql", ".q", ".sql"}, filepath.Ext(path)) {
			return err
		}
		scripts++
		switch problem, flaw := scriptError(t, path), notHiveQL[filepath.Base(path)]; {
		case problem != nil && flaw == "":
			t.Error(problem)
		case problem == nil && flaw != "":
			t.Errorf("%s parses, though %s", path, flaw)
		}
		return err
	})
	if err != nil || scripts == 0 {
		t.Fatalf("%d scripts: %v", scripts, err)
	}
}
