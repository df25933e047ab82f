package check_test

import (
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"flowd/internal/check"
	"flowd/internal/testenv"
)

// fault is a way to break an application: one match of a pattern in one of its files is replaced.
type fault struct {
	name, files, pattern, replacement string
	// found is the severity and the code of the finding, and below how many lines under the match it is.
	found string
	below int
}

// A statement is planted at the end of one that comes after the tables are made.
const afterTables = `(?m)(INTO TABLE \w+|FROM raw_orders|LIMIT 5);$`

var faults = []fault{
	{"syntax", "*.hql", `(?m)^(LOAD|CREATE|GROUP|ORDER) `, "$1 ) ", "error syntax", 0},
	{"unknown type", "load.hql", `\b(STRING|INT),`, "STRNG,", "error syntax", 0},
	{"unknown column", "report.hql", `\b([sp])\.(\w+)`, "$1.no_$2", "error column", 0},
	{"unknown function", "report.hql", `\b(count|sum)\(`, "${1}z(", "error function", 0},
	{"type", "*.hql", afterTables, "$0\nSELECT 1,\n  size(amount) FROM shop.sales WHERE dt = 'x';", "error semantic", 2},
	{"too few columns", "*.hql", afterTables, "$0\nINSERT INTO shop.products SELECT 'a';", "error semantic", 1},
	{"unknown table", "report.hql", `shop\.(\w+)`, "shop.${1}x", "needs table", 0},
	{"dropped table", "*.hql", afterTables, "$0 DROP TABLE old;\nSELECT * FROM old;", "error table", 1},
	{"undefined variable", "load.hql", `\$\{day\}`, "$${dya}", "error variable", 0},
	{"nested variables", "*.hql", afterTables, "$0 SET hivevar:a=$${b}; SET hivevar:b=$${a};\nSELECT\n$${a};", "error variable", 2},
	{"substitution", "*.hql", afterTables, "$0\nSELECT\n'$$day';", "warning substitution", 2},
	{"strict, enforced", "report.hql", `(ORDER BY .*)\nLIMIT 5`, "$1", "error order_by_without_limit", 0},
	{"strict, not enforced", "load.hql", afterTables, "$0\nSELECT *\nFROM sales;", "warning no_partition_predicate", 2},
	{"reserved word", "*.hql", afterTables, "$0\nSELECT 1 AS a,\n2 AS rows;", "warning reserved_word", 2},
	{"missing script", "workflow.*", `(load|report)\.hql`, "$1-all.hql", "error (file|definition)", 0},
	{"misspelt file", "workflow.*", `data/(orders|products)`, "data/${1}x", "error (file|definition)", 0},
	{"expression", "workflow.*", `(<argument>|notify.sh, ")\$\{day\}`, "$1$${trim(day, 1)}", "error (EL_ERROR|definition)", 0},
	{"undefined property", "workflow.*", `(<argument>|notify.sh, ")\$\{day\}`, "$1$${dya}", "(needs property|error definition)", 0},
	{"unknown step", "workflow.*", `(<ok to="|needs: \[)(both|load)`, "${1}nowhere", "error (E0708|definition)", 0},
	{"inline query", "workflow.*", `SELECT order_id, (\w+)`, "SELECT order_id, ${1}x", "error column", 0},
	{"parallel writes", "workflow.*", `SELECT order_id.*LIMIT 3`, "TRUNCATE TABLE shop.raw_orders", "warning parallel_write", 0},
}

func TestPlantedFaults(t *testing.T) {
	const seeds = 2
	for _, example := range []string{"daily-sales", "daily-sales-oozie"} {
		original := filepath.Join(testenv.Root(), "examples", example)
		if found := listed(run(t, original), original, check.Error, check.Needs, check.Warning); found != nil {
			t.Fatalf("%s has the findings %q", example, found)
		}
		for i, f := range faults {
			t.Run(example+"/"+f.name, func(t *testing.T) {
				t.Parallel()
				for seed := range uint64(seeds) {
					root := t.TempDir()
					if err := os.CopyFS(root, os.DirFS(original)); err != nil {
						t.Fatal(err)
					}
					want := f.plant(t, root, rand.New(rand.NewPCG(seed, uint64(i))))
					report := run(t, root)
					if !slices.ContainsFunc(listed(report, root, check.Error, check.Needs, check.Warning), want.MatchString) {
						t.Errorf("seed %d: want %s, got\n%s", seed, want, report.Text(false))
					}
				}
			})
		}
	}
}

// plant breaks a file at a random place, which it also moves down by some lines, and tells what must be found.
func (f fault) plant(t *testing.T, root string, random *rand.Rand) *regexp.Regexp {
	write := func(name, text string) {
		if err := os.WriteFile(name, []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	names := must(filepath.Glob(filepath.Join(root, f.files)))
	name := names[random.IntN(len(names))]
	text := strings.Repeat("\n", random.IntN(9)) + string(must(os.ReadFile(name)))
	pattern := regexp.MustCompile(f.pattern)
	matches := pattern.FindAllStringSubmatchIndex(text, -1)
	at := matches[random.IntN(len(matches))]
	line := 1 + strings.Count(text[:at[0]], "\n") + f.below
	text = text[:at[0]] + string(pattern.ExpandString(nil, f.replacement, text, at)) + text[at[1]:]
	if random.IntN(2) == 0 {
		text = "\uFEFF" + strings.ReplaceAll(text, "\n", "\r\n")
	}
	write(name, text)
	place := fmt.Sprintf("%s:%d", filepath.Base(name), line)
	if f.name == "parallel writes" { // Either of the two writers may be the one that is marked.
		write(filepath.Join(root, "report.hql"), "\nTRUNCATE TABLE shop.raw_orders;")
		place = "(" + place + "|report.hql:2)"
	}
	return regexp.MustCompile("^" + place + ": " + f.found + "$")
}
