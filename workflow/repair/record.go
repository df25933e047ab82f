package repair

import (
	"time"

	"flowd/workflow"
)

// Target is what has changed: some partitions of a table, or without any the whole table.
type Target struct {
	Table      string   `json:"table" doc:"database.name, or the name alone in the default database"`
	Partitions []string `json:"partitions,omitempty" doc:"Each as key=value/key=value; keys may be left out"`
}

// Entry is one job that has to run again.
type Entry struct {
	// Job is the id of an occurrence, if a schedule made the run, and else that of the run.
	Job         string    `json:"job"`
	RunID       string    `json:"run_id"`
	Workflow    string    `json:"workflow"`
	NominalTime time.Time `json:"nominal_time,omitzero"`
	Reason      string    `json:"reason"`
	// Needs are the jobs before it whose output it reads.
	Needs []string `json:"needs,omitempty"`
	// Appends are the places that it adds to or updates in place, so that a rerun could count its rows twice.
	Appends []string `json:"appends,omitempty"`
	// Warnings tell of its other inputs that are no longer what it read.
	Warnings []string `json:"warnings,omitempty"`

	// Status is WAITING, RUNNING, SUCCEEDED, FAILED or SKIPPED.
	Status workflow.StepStatus `json:"status"`
	Error  string              `json:"error,omitempty"`
	// Earlier is how often the job had been rerun when its turn came, so that no restart reruns it twice.
	Earlier int `json:"earlier,omitempty"`
}

// Plan is all that is downstream of a target.
type Plan struct {
	Target
	// Reruns are in the order in which they run.
	Reruns []Entry `json:"reruns"`
	// Notes tell of runs that read the target and are left out.
	Notes []string `json:"notes,omitempty"`
}

// Repair is the record of a plan that is being carried out.
type Repair struct {
	ID int64 `json:"id"`
	// Status is RUNNING, SUCCEEDED, FAILED or KILLED.
	Status       workflow.RunStatus `json:"status"`
	User         string             `json:"user"`
	AllowAppends bool               `json:"allow_appends,omitempty"`
	Created      time.Time          `json:"created"`
	Ended        time.Time          `json:"ended,omitzero"`
	Error        string             `json:"error,omitempty"`
	Plan
}
