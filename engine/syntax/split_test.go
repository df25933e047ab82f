package syntax

import (
	"fmt"
	"strings"
	"testing"
)

func TestSplit(t *testing.T) {
	for script, want := range map[string]string{
		"":                         "",
		"-- only; a comment\n ;; ": "",
		"a; b;;\n  c":              "1:1 a|1:4 b|2:3 c",
		"'é';b":                    "1:1 'é'|1:5 b",
		`a ';' ";" '\';' '\\';b`:   `1:1 a ';' ";" '\';' '\\'|1:22 b`,
		"a `;` '\"'; b":            "1:1 a `;` '\"'|1:12 b",
		"a /* ; ' */ b /* c */; d": "1:1 a /* ; ' */ b|1:24 d",
		"a 'x\n-- it's\ny'; b":     "1:1 a 'x\n-- it's\ny'|3:5 b",
		"a 'never; closed":         "1:1 a 'never; closed",
		"/* never; closed":         "1:1 /* never; closed",
		"SELECT 'a;b' -- the owner's tag; keep\n;\nSELECT '--' AS dash": "1:1 SELECT 'a;b'|3:1 SELECT '--' AS dash",

		"-- why\nSET a=1 -- it's; so\n;b":  "2:1 SET a=1|3:2 b",
		"SET a=1 -- ends here;\nb":         "1:1 SET a=1|2:1 b",
		"set a=x--y --flag /*; b":          "1:1 set a=x--y --flag /*|1:23 b",
		"set a=it's;\nset b=';';":          "1:1 set a=it's|2:1 set b=';'",
		`set a=x\;y; b`:                    "1:1 set a=x;y|1:13 b",
		"set a=1,\n--2,\n3;":               "1:1 set a=1,\n\n3",
		"!connect url\nb":                  "1:1 !connect url|2:1 b",
		"DELETE FROM t --it's; a note\n;b": "1:1 DELETE FROM t|2:2 b",
	} {
		var got []string
		for piece := range Split(script) {
			got = append(got, fmt.Sprintf("%d:%d %s", piece.Line, piece.Column, piece.Text))
		}
		if strings.Join(got, "|") != want {
			t.Errorf("%q: got %q, want %q", script, got, want)
		}
	}
}

func TestComplete(t *testing.T) {
	for script, want := range map[string]bool{"\n": true, "a; -- b\n": true, "a; b\n": false, "a ';\n": false, "a -- ;\n": false} {
		if Complete(script) != want {
			t.Errorf("Complete(%q) is not %v", script, want)
		}
	}
}
