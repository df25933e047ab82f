package check

import (
	"cmp"
	"fmt"
	"strings"
)

// Text gives the report as a compiler prints one: the findings of each file, and then its plans if they are wanted.
func (r *Report) Text(plans bool) string {
	var out strings.Builder
	for _, file := range r.Files {
		for _, finding := range file.Findings {
			out.WriteString(Located{file.Path, finding}.String() + "\n")
			if finding.Source != "" {
				fmt.Fprintf(&out, "%6d | %s\n%6s | %s\n", finding.Line, finding.Source, "", finding.Caret())
			}
		}
		for _, s := range file.Statements {
			if plans {
				fmt.Fprintf(&out, "%s:%d: plan: %-7s %s\n", file.Path, s.Line, cmp.Or(s.Plan, "unknown"), s.Summary)
			}
		}
	}
	return out.String() + r.Summary() + "\n"
}

// String gives the finding on one line.
func (l Located) String() string {
	position := fmt.Sprintf("%s:%d", l.Path, l.Line)
	if l.Column > 0 {
		position += fmt.Sprintf(":%d", l.Column)
	}
	return fmt.Sprintf("%s: %s: %s [%s]", position, l.Severity, l.Message, l.Code)
}

// Caret gives the line that goes under Source. Without a column, it points at the start of the text.
func (f Finding) Caret() string {
	var caret []byte
	for i, r := range []rune(f.Source) {
		if i == f.Column-1 || f.Column == 0 && r != ' ' && r != '\t' {
			break
		}
		if r != '\t' {
			r = ' '
		}
		caret = append(caret, byte(r))
	}
	return string(caret) + "^"
}

// Summary counts the files and the findings.
func (r *Report) Summary() string {
	return fmt.Sprintf("Checked %s: %s, %s, %s.", count(len(r.Files), "file"),
		count(len(r.Findings(Error)), "error"), count(len(r.Findings(Needs)), "need"), count(len(r.Findings(Warning)), "warning"))
}

func count(n int, noun string) string {
	if n == 1 {
		return "1 " + noun
	}
	return fmt.Sprintf("%d %ss", n, noun)
}
