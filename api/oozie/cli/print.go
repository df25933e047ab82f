package cli

import (
	"cmp"
	"fmt"
	"strings"
	"sync"

	"flowd/api/oozie/wire"
	"flowd/internal/java/dates"
)

// Scripts cut this output by column and by label, so both are the oozie command's to the byte.

const rulerWidth = 132

var datePatterns = sync.OnceValue(func() (patterns struct{ minutes, seconds, java *dates.Pattern }) {
	// Constant patterns cannot fail.
	patterns.minutes, _ = dates.Compile("yyyy-MM-dd HH:mm zzz")
	patterns.seconds, _ = dates.Compile("yyyy-MM-dd HH:mm:ss zzz")
	patterns.java, _ = dates.Compile("EEE MMM dd HH:mm:ss zzz yyyy")
	return patterns
})

func (s *session) println(parts ...string) { fmt.Fprintln(s.Stdout, strings.Join(parts, "")) }

func (s *session) ruler() { s.println(strings.Repeat("-", rulerWidth)) }

// minute writes a date to the minute.
func (s *session) minute(date wire.Date) string { return s.date(date, datePatterns().minutes) }

// moment writes a date to the second with -verbose, and otherwise to the minute.
func (s *session) moment(date wire.Date) string {
	if s.has("verbose") {
		return s.date(date, datePatterns().seconds)
	}
	return s.minute(date)
}

func (s *session) date(date wire.Date, pattern *dates.Pattern) string {
	if date.IsZero() {
		return ""
	}
	return strings.NewReplacer(" GMT+", " +", " GMT-", " -").Replace(pattern.Format(date.In(s.zone)))
}

// cell is a value as a table or a label shows it.
func cell(value any) string { return cmp.Or(fmt.Sprint(value), "-") }

// labelled prints labels, padded to a width, and their values in turn.
func (s *session) labelled(width int, pairs ...any) {
	for i := 0; i < len(pairs); i += 2 {
		fmt.Fprintf(s.Stdout, "%-*s: %s\n", width, pairs[i], cell(pairs[i+1]))
	}
}

// column is one of a table. Without a width it is followed by a tab, unless it is the last.
type column struct {
	title string
	width int
	value any
}

func (s *session) row(columns []column, text func(column) string) {
	var line strings.Builder
	for i, c := range columns {
		fmt.Fprintf(&line, "%-*s", c.width, text(c))
		if c.width == 0 && i < len(columns)-1 {
			line.WriteByte('\t')
		}
	}
	s.println(line.String())
}

func (s *session) titles(columns []column) { s.row(columns, func(c column) string { return c.title }) }

func (s *session) values(columns []column) {
	s.row(columns, func(c column) string { return cell(c.value) })
}

// table prints titles and rows, each with a ruler below it.
func table[T any](s *session, rows []T, columns func(T) []column) {
	var none T
	s.titles(columns(none))
	s.ruler()
	ruledRows(s, rows, columns)
}

func ruledRows[T any](s *session, rows []T, columns func(T) []column) {
	for _, row := range rows {
		s.values(columns(row))
		s.ruler()
	}
}

func (s *session) printJobs(jobs wire.Jobs) {
	switch {
	case len(jobs.Workflows) > 0:
		table(s, jobs.Workflows, s.workflowColumns)
	case len(jobs.Coordinators) > 0:
		table(s, jobs.Coordinators, s.coordinatorColumns)
	case len(jobs.Bundles) > 0:
		table(s, jobs.Bundles, s.bundleColumns)
	default:
		s.println("No Jobs match your criteria!")
	}
}

func (s *session) printDryRun(answer wire.Submitted) {
	switch text := answer.ID; {
	case text == wire.DryRunOK:
		s.println(text)
	case strings.Contains(text, "<bundle-app"):
		s.println("***Bundle job after parsing: ***\n", text)
	default:
		parts := strings.Split(text, wire.DryRunAction)
		s.println("***coordJob after parsing: ***\n", parts[0])
		fmt.Fprintf(s.Stdout, "***total coord actions is %d ***\n", len(parts)-1)
		for i, action := range parts[1:] {
			s.ruler()
			fmt.Fprintf(s.Stdout, "coordAction instance: %d:\n%s\n", i+1, action)
		}
	}
}
