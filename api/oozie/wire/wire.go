// Package wire holds the objects of Oozie's REST API, for both the server and the command line.
package wire

import (
	"encoding/json"
	"sync"
	"time"

	"flowd/internal/java/dates"
)

// Version is the release of Oozie whose API this is, since clients choose their requests by it.
const Version = "5.2.1-flowd"

// The headers that carry an error. Clients do not read the body.
const (
	ErrorCodeHeader    = "oozie-error-code"
	ErrorMessageHeader = "oozie-error-message"
)

// The marks in the answer to a dry run.
const (
	DryRunOK     = "OK"
	DryRunAction = "action for new instance"
)

// The job properties of a Hive script that is submitted without a workflow.
const (
	HiveScript  = "oozie.hive.script"
	HiveParams  = "oozie.hive.script.params"
	HiveOptions = "oozie.hive.options"
)

// Text is a string that is null when it is empty.
type Text string

// MarshalJSON implements json.Marshaler.
func (t Text) MarshalJSON() ([]byte, error) {
	if t == "" {
		return []byte("null"), nil
	}
	return json.Marshal(string(t))
}

// Date is a time that is written in its own zone, and is null when it is zero.
type Date struct{ time.Time }

var datePattern = sync.OnceValues(func() (*dates.Pattern, error) { return dates.Compile("EEE, dd MMM yyyy HH:mm:ss zzz") })

// MarshalJSON implements json.Marshaler.
func (d Date) MarshalJSON() ([]byte, error) {
	pattern, err := datePattern()
	if err != nil || d.IsZero() {
		return []byte("null"), err
	}
	return json.Marshal(pattern.Format(d.Time))
}

// UnmarshalJSON reads a date in GMT, which is what a request without a zone gets.
func (d *Date) UnmarshalJSON(data []byte) (err error) {
	var text string
	if err = json.Unmarshal(data, &text); err == nil && text != "" {
		d.Time, err = time.Parse(time.RFC1123, text)
	}
	return err
}

// Submitted answers a submission.
type Submitted struct {
	ID string `json:"id"`
}

// Status answers show=status.
type Status struct {
	Status string `json:"status"`
}

// Validated answers a validation.
type Validated struct {
	Validate string `json:"validate"`
}

// SystemStatus answers admin/status.
type SystemStatus struct {
	SystemMode string `json:"systemMode"`
}

// Build answers admin/build-version. Clients of Oozie 4 read the version, and later ones the info.
type Build struct {
	Version string            `json:"buildVersion"`
	Info    map[string]string `json:"buildInfo"`
}

// Jobs is a page of jobs. Only the list of the kind that was asked for is present.
type Jobs struct {
	Total        int            `json:"total"`
	Offset       int            `json:"offset"`
	Len          int            `json:"len"`
	Workflows    []Workflow     `json:"workflows,omitzero"`
	Coordinators []Coordinator  `json:"coordinatorjobs,omitzero"`
	Bundles      []Bundle       `json:"bundlejobs,omitzero"`
	Bulk         []BulkResponse `json:"bulkresponses,omitzero"`
}
