package workflow

import (
	"cmp"
	"time"

	"flowd/workflow/calendar"
)

// ProcessingZoneProperty names the zone in which an Oozie job writes its times. The operator's setting supplies it.
const ProcessingZoneProperty = "oozie.processing.timezone"

// Schedule says when a workflow starts by itself, and what it waits for. It is an Oozie coordinator or
// the schedule of a YAML workflow. Package schedule computes what it means for one nominal time.
type Schedule struct {
	Name     string   `json:"name,omitempty"`
	Position Position `json:"position,omitzero"`

	// Exactly one of Cron, Quartz, Every and OnPartition is set.

	// Cron is a standard expression or a descriptor such as @daily, matched in Timezone.
	Cron string `json:"cron,omitempty"`
	// Quartz is a coordinator's cron expression, matched in the processing zone.
	Quartz string `json:"quartz,omitempty"`
	// Every is a frequency that counts from Start.
	Every calendar.Period `json:"every,omitzero"`
	// OnPartition names a table, as database.table, each of whose new partitions makes a run.
	OnPartition string `json:"on_partition,omitempty"`

	// Timezone is empty for UTC.
	Timezone string `json:"timezone,omitempty"`
	// Start is included and End is not. Only a coordinator must have them.
	Start    time.Time `json:"start,omitzero"`
	End      time.Time `json:"end,omitzero"`
	Controls Controls  `json:"controls,omitzero"`

	// WaitFor is what a YAML workflow awaits.
	WaitFor []Wait `json:"wait_for,omitempty"`
	// Inputs are what a coordinator awaits: all of them, unless Logic says otherwise.
	Inputs  []DataEvent `json:"inputs,omitempty"`
	Logic   *InputLogic `json:"logic,omitempty"`
	Outputs []DataEvent `json:"outputs,omitempty"`
	// SLA holds for each nominal time, whether or not its workflow ever starts.
	SLA *SLA `json:"sla,omitempty"`

	// AppPath names the application that a coordinator starts, and Configuration is what it hands over.
	AppPath       Text       `json:"app_path,omitzero"`
	Configuration Properties `json:"configuration,omitempty"`
	// Params are those of a YAML workflow.
	Params []Param `json:"params,omitempty"`

	// Properties are a coordinator's resolved job properties, and Submitted are the properties as they were given.
	Properties map[string]string `json:"properties,omitempty"`
	Submitted  map[string]string `json:"submitted,omitempty"`
	// Snapshot holds a coordinator's definition and the files that it includes.
	Snapshot Snapshot  `json:"snapshot,omitzero"`
	Warnings []Problem `json:"warnings,omitempty"`
}

// IsCoordinator reports whether the schedule starts another application, not the workflow that declares it.
func (s *Schedule) IsCoordinator() bool { return !s.AppPath.IsZero() }

// Frequency says in a few words when the schedule fires.
func (s *Schedule) Frequency() string {
	if s.OnPartition != "" {
		return "each new partition of " + s.OnPartition
	}
	return cmp.Or(s.Cron, s.Quartz, s.Every.String())
}

// FullSchedule gives the workflow's schedule, if it has one, with all that it needs of the workflow.
// Unlike Workflow.Schedule it holds the values of parameters, which may be secret.
func (w *Workflow) FullSchedule() *Schedule {
	if w.Schedule == nil {
		return nil
	}
	s := *w.Schedule
	s.Name, s.SLA, s.Params, s.Submitted, s.Warnings = w.Name, w.SLA, w.Params, w.Submitted, w.Warnings
	s.Snapshot = Snapshot{AppPath: w.Snapshot.AppPath, Definition: w.Snapshot.Definition}
	return &s
}

// Bind gives as much of a YAML workflow as its full schedule knows, with the parameters of one run.
func (s *Schedule) Bind(submitted map[string]string, nominal time.Time) (*Workflow, error) {
	w := Workflow{Name: s.Name, Schedule: s, Params: s.Params, Objects: true, Snapshot: s.Snapshot}
	return w.Bind(submitted, nominal, false)
}

// Unlimited is the Timeout or the Concurrency that sets no limit.
const Unlimited = -1

// Controls say how a schedule's runs wait and queue.
type Controls struct {
	// Timeout limits the wait for data.
	Timeout time.Duration `json:"timeout"`
	// Concurrency limits the workflows that run at once.
	Concurrency int `json:"concurrency"`
	// Throttle limits the runs that wait for data at once.
	Throttle  int       `json:"throttle"`
	Execution Execution `json:"execution"`
	CatchUp   CatchUp   `json:"catch_up"`
}

// MaxThrottle is the highest Throttle.
const MaxThrottle = 500

// Execution is the order in which ready runs start.
type Execution string

// The orders.
const (
	FIFO Execution = "FIFO"
	LIFO Execution = "LIFO"
	// LastOnly skips a run that has not started by the next nominal time.
	LastOnly Execution = "LAST_ONLY"
	// OnTimeOnly skips a run that is over a minute late.
	OnTimeOnly Execution = "NONE"
)

// CatchUp says which of the nominal times that were missed are made up. The others are skipped.
type CatchUp string

// The choices. A coordinator makes up all.
const (
	CatchUpAll    CatchUp = "all"
	CatchUpLatest CatchUp = "latest"
	CatchUpNone   CatchUp = "none"
)

// Wait is a path, or else a partition of a table, that a YAML workflow awaits.
type Wait struct {
	Path      Text       `json:"path,omitzero"`
	Table     Text       `json:"table,omitzero"`
	Partition Properties `json:"partition,omitempty"`
}

// Dataset is data that appears at a frequency.
type Dataset struct {
	Name     string          `json:"name"`
	Position Position        `json:"position,omitzero"`
	Every    calendar.Period `json:"every"`
	Initial  time.Time       `json:"initial"`
	Timezone string          `json:"timezone"`
	// URITemplate has had its first evaluation; the second fills in ${YEAR} and its kin.
	URITemplate string `json:"uri_template"`
	// DoneFlag names the file that marks an instance as complete. If it is empty, the URI itself does.
	DoneFlag string `json:"done_flag,omitempty"`
}

// DataEvent names instances of a dataset: those listed, or else the range From to To.
type DataEvent struct {
	Name      string  `json:"name"`
	Dataset   Dataset `json:"dataset"`
	Instances Texts   `json:"instances,omitempty"`
	From      Text    `json:"from,omitzero"`
	To        Text    `json:"to,omitzero"`
	// NoCleanup keeps an output when its run is repeated.
	NoCleanup bool `json:"no_cleanup,omitempty"`
}

// Operator is the kind of a node of InputLogic.
type Operator string

// The operators.
const (
	DataIn Operator = "data-in"
	And    Operator = "and"
	// Or takes the first of its children that is satisfied.
	Or Operator = "or"
	// Combine takes each instance from the first of its children that has it.
	Combine Operator = "combine"
)

// InputLogic says which of a coordinator's inputs suffice.
type InputLogic struct {
	Operator Operator `json:"operator"`
	Name     string   `json:"name,omitempty"`
	Line     int      `json:"line,omitempty"`
	// Input names the event of a DataIn.
	Input    string       `json:"input,omitempty"`
	Children []InputLogic `json:"children,omitempty"`
	// Min, unless it is nil, is the number of instances that suffices, and Wait is how long to hold out
	// for all of them. A node has inherited both.
	Min  *int          `json:"min,omitempty"`
	Wait time.Duration `json:"wait,omitempty"`
}

// Bundle is a set of coordinators that are started and stopped together.
type Bundle struct {
	Name string `json:"name"`
	// KickOff is zero if the bundle starts when it is submitted.
	KickOff time.Time `json:"kick_off,omitzero"`
	// Members are the coordinators that are enabled.
	Members []Member `json:"members"`

	Properties map[string]string `json:"properties,omitempty"`
	Submitted  map[string]string `json:"submitted,omitempty"`
	Snapshot   Snapshot          `json:"snapshot"`
}

// Member is a coordinator of a bundle.
type Member struct {
	Name     string   `json:"name"`
	Position Position `json:"position,omitzero"`
	AppPath  string   `json:"app_path"`
	// Configuration is laid over the bundle's properties.
	Configuration map[string]string `json:"configuration,omitempty"`
}
