package functions

import (
	"flag"
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"
)

var update = flag.Bool("update", false, "rewrite the list in docs/functions.md")

func TestTableHasAllOfHivesFunctions(t *testing.T) {
	recorded, err := os.ReadFile("testdata/show-functions.txt")
	if err != nil || len(recorded) == 0 {
		t.Fatal("no record of SHOW FUNCTIONS: ", err)
	}
	for name := range strings.FieldsSeq(string(recorded)) {
		if _, ok := Lookup(name); !ok && name != "grouping" { // the analyzer computes that one
			t.Errorf("%s is missing", name)
		}
	}
}

func TestNamesAreUnique(t *testing.T) {
	count := 0
	for _, f := range slices.Concat(groups()...) {
		count += 1 + len(f.Aliases)
	}
	if count != len(Names()) {
		t.Errorf("%d entries and aliases have only %d names", count, len(Names()))
	}
}

var chapters = []struct {
	title  string
	groups [][]Function
}{
	{"Operators", [][]Function{arithmeticOperators(), predicates(), accessors()}},
	{"Casts", [][]Function{casts()}},
	{"Conditions", [][]Function{conditionals()}},
	{"Numbers", [][]Function{roundingFunctions(), mathFunctions()}},
	{"Strings", [][]Function{stringFunctions(), searchFunctions(), formatFunctions()}},
	{"Patterns", [][]Function{patternFunctions()}},
	{"Dates and times", [][]Function{dateFunctions(), epochFunctions()}},
	{"Arrays, maps and structs", [][]Function{constructors(), collectionFunctions()}},
	{"JSON, XML and URLs", [][]Function{jsonFunctions(), xmlFunctions(), urlFunctions()}},
	{"Encodings, hashes and masks", [][]Function{encodingFunctions(), hashFunctions(), maskFunctions()}},
	{"The session", [][]Function{sessionFunctions()}},
	{"Table functions", [][]Function{generators()}},
	{"Aggregates", [][]Function{aggregates(), statistics(), distributions()}},
	{"Window functions", [][]Function{windowFunctions()}},
	{"Not supported", [][]Function{unavailableFunctions()}},
}

func TestManualListsTheTable(t *testing.T) {
	const page = "../../docs/functions.md"
	const marker = "<!-- The rest is written by: go test ./engine/functions -run Manual -update -->\n"
	current, err := os.ReadFile(page)
	if err != nil {
		t.Fatal(err)
	}
	introduction, _, _ := strings.Cut(string(current), marker)
	text, listed := introduction+marker, 0
	for _, chapter := range chapters {
		text += "\n## " + chapter.title + "\n\n| Call | Gives |\n|---|---|\n"
		for _, f := range slices.Concat(chapter.groups...) {
			at := strings.Index(strings.Replace(f.Usage, "a - b -", "a + b -", 1), " - ") // past the minus operator
			call, meaning := "`"+f.Usage[:at]+"`", f.Usage[at+len(" - "):]
			for _, alias := range f.Aliases {
				call += ", `" + alias + "`"
			}
			text += fmt.Sprintf("| %s | %s |\n", strings.ReplaceAll(call, "|", `\|`), meaning)
			listed++
		}
	}
	if listed != len(slices.Concat(groups()...)) {
		t.Fatal("a group of the table is in no chapter")
	}
	if *update {
		current, err = []byte(text), os.WriteFile(page, []byte(text), 0o644)
	}
	if err != nil || string(current) != text {
		t.Errorf("docs/functions.md is out of date (%v); run this test with -update", err)
	}
}
