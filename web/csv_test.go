package web

import (
	"encoding/csv"
	"slices"
	"strings"
	"testing"

	"flowd/workflow"
)

func TestFormulasStayTextInCSV(t *testing.T) {
	for cell, want := range map[string]string{
		"=1+1": "'=1+1", "+A1": "'+A1", "-A1": "'-A1", "@SUM(A1)": "'@SUM(A1)", "-1+1": "'-1+1", "＝1": "'＝1",
		"\t=1": "\t'=1", "  =1": "  '=1", "a;=1": "a;'=1", "a\n=1": "a\n'=1", `"=1"`: `"'=1"`,
		"-1": "-1", "-1.5E-3": "-1.5E-3", "2024-03-01": "2024-03-01", "a=b": "a=b", `<b>"x",y</b>`: `<b>"x",y</b>`,
	} {
		var text strings.Builder
		writeCSV(&text, &workflow.ResultRows{Columns: []string{cell}, Rows: [][]string{{cell}}})
		rows, err := csv.NewReader(strings.NewReader(text.String())).ReadAll()
		if err != nil || !slices.Equal(slices.Concat(rows...), []string{want, want}) {
			t.Errorf("%q gives %q, %v", cell, rows, err)
		}
	}
}
