// Package repair works out, from what runs have read and written, which of them must run again after some
// partitions have changed, and in which order.
package repair

import (
	"cmp"
	"strings"
	"time"

	"flowd/internal/lineage"
	"flowd/workflow"
)

// Touch is one region that one statement read or changed.
type Touch struct {
	// Job is what is rerun as a whole: the id of an occurrence, or else of the outermost run. Workflow is its name.
	Job      string `json:"job"`
	Workflow string `json:"workflow"`
	// RunID, Step and Line place the statement.
	RunID string `json:"run_id"`
	Step  string `json:"step"`
	Line  int    `json:"line"`
	// Rerun counts the reruns of the outermost run, whose id is Root.
	Root  string `json:"root"`
	Rerun int    `json:"rerun"`
	// At is when a read began or a write ended.
	At time.Time `json:"at"`

	Table  string         `json:"table"`
	Mode   lineage.Mode   `json:"mode"`
	Region lineage.Region `json:"region,omitempty"`
	// Filter and Last are those of the lineage.Access. Enclosing says that a write may have spared parts of Region.
	Filter    *lineage.Filter `json:"filter,omitempty"`
	Last      string          `json:"last,omitempty"`
	Enclosing bool            `json:"enclosing,omitempty"`
}

// Touches lists what a statement did. Each is a copy of base, which says whose statement it is.
func Touches(base Touch, statement *workflow.Statement) (touches []Touch) {
	add := func(accesses []lineage.Access, at time.Time) {
		for _, access := range accesses {
			for _, region := range access.Parts() {
				t := base
				t.Line, t.At, t.Table, t.Mode, t.Region = statement.Line, at.UTC(), access.Table, access.Mode, region
				t.Filter, t.Last, t.Enclosing = access.Filter, access.Last, access.Mode != lineage.Read && access.Regions != nil
				touches = append(touches, t)
			}
		}
	}
	add(statement.Reads, statement.Started)
	add(statement.Writes, statement.Started.Add(max(time.Duration(statement.DurationMS*float64(time.Millisecond)), 1)))
	return touches
}

// Place names the table and the region.
func (t *Touch) Place() string { return place(t.Table, t.Region) }

func place(table string, region lineage.Region) string {
	if region.Whole() {
		return table
	}
	return table + "/" + region.String()
}

// Partitions tells people which ones the touch is about.
func (t *Touch) Partitions() string {
	switch {
	case t.Filter == nil:
		return cmp.Or(t.Region.String(), "all")
	case t.Region.Whole():
		return "where " + t.Filter.Text
	}
	return "some of " + strings.ReplaceAll(t.Region.String(), lineage.AnyTime, "")
}

// Fills reports whether the touch gives its region rows. One that only removes rows has no dependants: rerunning
// the old readers of an expired partition would wipe their results.
func (t *Touch) Fills() bool {
	return t.Mode == lineage.Overwrite || t.Mode == lineage.Append || t.Mode == lineage.Attach
}

func (t *Touch) covers(table string, region lineage.Region) bool {
	return t.Table == table && !t.Enclosing && t.Region.Covers(region)
}

func (t *Touch) replaces(table string, region lineage.Region) bool {
	return t.Mode.Replaces() && t.covers(table, region)
}

// Search asks for the reads, or the writes, that overlap a region.
type Search struct {
	Table  string
	Region lineage.Region
	Writes bool
	// After and Before bound the time, unless they are zero.
	After, Before time.Time
	// Keep, if it is set, chooses among the touches.
	Keep func(*Touch) bool
	// Limit is how many to give: the oldest, or with NewestFirst the newest.
	Limit       int
	NewestFirst bool
}

// History is what runs have read and written.
type History interface {
	Find(Search) ([]Touch, error)
	// Footprint gives all the touches of a job, oldest first.
	Footprint(job string) ([]Touch, error)
	// Admits is false only if a filter keeps out every partition of a region.
	Admits(*lineage.Filter, lineage.Region) bool
}

// Link says that a workflow has read or written a table.
type Link struct {
	Table    string `json:"table"`
	Workflow string `json:"workflow"`
	Writes   bool   `json:"writes"`
}
