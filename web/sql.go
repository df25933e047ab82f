package web

import (
	"html/template"
	"regexp"
	"strings"
	"sync"
	"unicode/utf8"

	"flowd/workflow"
)

// maxShownSQL is how many bytes of a statement a page shows.
const maxShownSQL = 64 << 10

// statementView is a statement with its texts marked up.
type statementView struct {
	workflow.Statement
	Summary string
	Written template.HTML
	// Substituted is empty if substitution changed nothing.
	Substituted template.HTML
	// Notable statements are shown unfolded.
	Notable bool
	// CSV is the address of the result as a file.
	CSV string
}

func newStatementView(s workflow.Statement) statementView {
	view := statementView{
		Statement: s,
		Summary:   s.Summary(),
		Written:   highlight(s.Text, s.Line, s.Column, s.Strict),
		Notable:   s.Error != "" || len(s.Strict) > 0 || len(s.Warnings) > 0 || s.Result != nil && len(s.Result.Rows) > 0,
	}
	if s.Expanded != "" && s.Expanded != s.Text {
		view.Substituted = highlight(s.Expanded, 1, 1, nil)
	}
	return view
}

// sqlToken matches, in the order of tokenClasses: a comment, a literal, a variable, a number, or anything else.
// It only chooses colours; what a statement means is the engine's business.
var sqlToken = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`(?s)(--[^\n]*)|('(?:\\.|[^'\\])*'|"(?:\\.|[^"\\])*")|(\$\{[^}\s]*\})|(\d[\w.]*)|` + "`[^`]*`" + `|\w+|\s+|.`)
})

var tokenClasses = []string{"comment", "literal", "variable", "literal"}

var keywords = sync.OnceValue(func() map[string]bool {
	set := map[string]bool{}
	for word := range strings.FieldsSeq(`ADD ALL ALTER AND AS ASC BETWEEN BY CASE CAST CLUSTER CLUSTERED CREATE CROSS DATA
		DATABASE DELIMITED DESC DESCRIBE DIRECTORY DISTINCT DISTRIBUTE DROP ELSE END EXISTS EXPLAIN EXTERNAL FALSE FIELDS
		FORMAT FROM FULL GROUP HAVING IF IN INNER INPATH INSERT INTO IS JOIN LATERAL LEFT LIKE LIMIT LOAD LOCAL LOCATION
		NOT NULL ON OR ORDER OUTER OVER OVERWRITE PARTITION PARTITIONED RIGHT RLIKE ROW SELECT SEMI SET SHOW SORT STORED
		TABLE TERMINATED THEN TRUE TRUNCATE UNION USE VALUES VIEW WHEN WHERE WITH`) {
		set[word] = true
	}
	return set
})

// highlight escapes and colours SQL that begins at a line and column of its script, and marks the
// token at which each finding points.
func highlight(sql string, line, column int, findings []workflow.StrictFinding) template.HTML {
	if len(sql) > maxShownSQL {
		sql = strings.ToValidUTF8(sql[:maxShownSQL], "") + "\n-- cut here; the API has the whole statement"
	}
	type place struct{ line, column int }
	marks := map[place]workflow.StrictFinding{}
	for _, f := range findings {
		marks[place{f.Line, f.Column}] = f
	}
	var html strings.Builder
	at := place{max(line, 1), max(column, 1)}
	for _, match := range sqlToken().FindAllStringSubmatchIndex(sql, -1) {
		token := sql[match[0]:match[1]]
		markup := template.HTMLEscapeString(token)
		if class := tokenClass(token, match); class != "" {
			markup = `<span class="` + class + `">` + markup + `</span>`
		}
		if finding, marked := marks[at]; marked {
			markup = `<mark title="` + template.HTMLEscapeString(string(finding.Rule)) + `">` + markup + `</mark>`
		}
		html.WriteString(markup)
		if last := strings.LastIndexByte(token, '\n'); last >= 0 {
			at, token = place{at.line + strings.Count(token, "\n"), 1}, token[last+1:]
		}
		at.column += utf8.RuneCountInString(token)
	}
	return template.HTML(html.String())
}

func tokenClass(token string, match []int) string {
	for i, class := range tokenClasses {
		if match[2*i+2] >= 0 {
			return class
		}
	}
	if keywords()[strings.ToUpper(token)] {
		return "keyword"
	}
	return ""
}
