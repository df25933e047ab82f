package web

import (
	"html"
	"regexp"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"flowd/workflow"
)

func TestHighlightMarksFindings(t *testing.T) {
	got := highlight("select 'é' from t\n  order by x", 3, 5, []workflow.StrictFinding{
		{Rule: "no_partition_predicate", Line: 3, Column: 21}, {Rule: "order_by_without_limit", Line: 4, Column: 3},
	})
	for _, want := range []string{
		`<mark title="no_partition_predicate">t</mark>`,
		`<mark title="order_by_without_limit"><span class="keyword">order</span></mark>`,
	} {
		if !strings.Contains(string(got), want) {
			t.Errorf("%s lacks %s", got, want)
		}
	}
}

func TestHighlightKeepsTextAsText(t *testing.T) {
	ours := regexp.MustCompile(`<span class="\w+">|</span>`)
	pieces := rapid.SampledFrom([]string{"<b>", "'", `"`, "`", "--", "\n", "${", "}", "select", " ", "&lt;", `\`, "1", "é"})
	rapid.Check(t, func(t *rapid.T) {
		sql := strings.Join(rapid.SliceOf(pieces).Draw(t, "sql"), "")
		text := ours.ReplaceAllString(string(highlight(sql, 1, 1, nil)), "")
		if strings.ContainsAny(text, "<>") || html.UnescapeString(text) != sql {
			t.Fatalf("%q became %q", sql, text)
		}
	})
}
