package hive

import (
	"bufio"
	"fmt"
	"slices"
	"strings"
	"unicode/utf8"

	"flowd/engine"
)

// display holds the options that change what a client prints.
type display struct {
	format, delimiter string
	header, silent    bool
}

func newDisplay() display { return display{format: "table", delimiter: "|", header: true} }

// set takes an option, and reports whether it is one of the display's.
func (d *display) set(option string, beeline bool) (known bool, err error) {
	written, value, hasValue := strings.Cut(option, "=")
	on := !hasValue || strings.EqualFold(value, "true")
	switch name := strings.ToLower(written); {
	case written == "-S", name == "--silent":
		d.silent = on
	case !beeline:
		return false, nil
	case name == "--showheader":
		d.header = on
	case name == "--delimiterfordsv" && value != "":
		d.delimiter = value
	case name == "--outputformat":
		formats := []string{"table", "vertical", "csv", "tsv", "csv2", "tsv2", "dsv"}
		if d.format = strings.ToLower(value); !slices.Contains(formats, d.format) {
			return true, fmt.Errorf("the output format %q is not supported; use one of %s", value, strings.Join(formats, ", "))
		}
	case (name == "--nullemptystring" || name == "--truncatetable") && on, name == "--numberformat" && value != "default":
		return true, fmt.Errorf("the option %s is not supported", option)
	default:
		return false, nil
	}
	return true, nil
}

const (
	// tableRows is how many rows of a table are held back to find the widths of its columns.
	tableRows = 1000
	// maxColumnWidth is the width beyond which a cell no longer widens its column.
	maxColumnWidth = 50
)

// results prints each statement's rows as the hive command or Beeline does. The writer keeps its first error.
type results struct {
	display
	out     *bufio.Writer
	beeline bool

	record  *engine.Record
	begun   bool
	pending [][]string
	widths  []int
}

func (r *results) start(record *engine.Record) {
	r.record, r.begun, r.pending, r.widths = record, false, nil, nil
}

// columns names the result's columns. A command such as SET names none.
func (r *results) columns(count int) []string {
	if len(r.record.Columns) == count {
		return r.record.Columns
	}
	return slices.Repeat([]string{"set"}, count)
}

func (r *results) row(cells []string) error {
	switch {
	case !r.beeline:
		r.line(cells, "", "\t", "")
	case r.record.Rows == 0: // the header of hive.cli.print.header, which Beeline does not heed
	case r.format == "table":
		if r.pending = append(r.pending, r.own(cells)); len(r.pending) == tableRows {
			r.printTable()
		}
	case r.format == "vertical":
		r.printVertical(r.own(cells))
	default:
		r.printHeader(r.columns(len(cells)))
		r.separated(r.own(cells))
	}
	_, err := r.out.Write(nil)
	return err
}

// own copies cells, whose memory the engine reuses, without the padding that the hive command gives DESCRIBE.
func (r *results) own(cells []string) []string {
	copied := make([]string, len(cells))
	for i, cell := range cells {
		if r.record.Plan == engine.PlanDDL && len(cells) > 1 {
			cell = strings.TrimRight(cell, " ")
		}
		copied[i] = strings.Clone(cell)
	}
	return copied
}

func (r *results) finish() {
	switch {
	case !r.beeline || r.format == "vertical":
	case r.record.Rows == 0 && (r.record.Error != "" || r.record.Columns == nil):
	case r.format != "table":
		r.printHeader(r.record.Columns)
	case r.begun || r.pending != nil || r.record.Columns != nil:
		r.printTable()
		r.printRule()
	}
}

func (r *results) line(cells []string, before, between, after string) {
	_, _ = r.out.WriteString(before)
	for i, cell := range cells {
		if i > 0 {
			_, _ = r.out.WriteString(between)
		}
		_, _ = r.out.WriteString(cell)
	}
	_, _ = r.out.WriteString(after + "\n")
}

func (r *results) separated(cells []string) {
	switch r.format {
	case "csv":
		r.line(cells, "'", "','", "'")
	case "tsv":
		r.line(cells, "'", "'\t'", "'")
	case "csv2":
		r.line(cells, "", ",", "")
	case "tsv2":
		r.line(cells, "", "\t", "")
	default:
		r.line(cells, "", r.delimiter, "")
	}
}

func (r *results) printHeader(names []string) {
	if !r.begun && r.header && names != nil {
		r.separated(names)
	}
	r.begun = true
}

func (r *results) printVertical(cells []string) {
	names, width := r.columns(len(cells)), 0
	for _, name := range names {
		width = max(width, utf8.RuneCountInString(name))
	}
	for i, cell := range cells {
		fmt.Fprintf(r.out, "%-*s  %s\n", width, names[i], cell)
	}
	fmt.Fprintln(r.out)
}

func (r *results) printTable() {
	names := r.record.Columns
	if names == nil && r.pending != nil {
		names = r.columns(len(r.pending[0]))
	}
	for _, row := range append(r.pending, names) {
		for i, cell := range row {
			if i == len(r.widths) {
				r.widths = append(r.widths, 0)
			}
			r.widths[i] = max(r.widths[i], min(utf8.RuneCountInString(cell)+1, maxColumnWidth))
		}
	}
	if !r.begun {
		if r.printRule(); r.header {
			r.printCells(names, true)
			r.printRule()
		}
	}
	for _, row := range r.pending {
		r.printCells(row, false)
	}
	r.begun, r.pending = true, nil
}

func (r *results) printCells(cells []string, centred bool) {
	padded := make([]string, len(cells))
	for i, cell := range cells {
		room, left := max(0, r.widths[i]-utf8.RuneCountInString(cell)), 0
		if centred {
			left = room / 2
		}
		padded[i] = strings.Repeat(" ", left) + cell + strings.Repeat(" ", room-left)
	}
	r.line(padded, "| ", " | ", " |")
}

func (r *results) printRule() {
	dashes := make([]string, len(r.widths))
	for i, width := range r.widths {
		dashes[i] = strings.Repeat("-", width)
	}
	r.line(dashes, "+-", "-+-", "-+")
}
