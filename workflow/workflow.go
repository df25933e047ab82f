// Package workflow is the model of a workflow and of its runs. Both definition formats are read into
// it, and what differs between them is a field here, so no later stage asks which format was used.
package workflow

import (
	"slices"
	"time"
)

// Workflow is a validated definition with the properties of one submission. It is not changed once
// it is loaded, so runs may share it, and it survives a round trip through JSON.
type Workflow struct {
	Name        string    `json:"name"`
	Description string    `json:"description,omitempty"`
	Schedule    *Schedule `json:"schedule,omitempty"`
	Params      []Param   `json:"params,omitempty"`
	SLA         *SLA      `json:"sla,omitempty"`

	// Steps are in the order of the definition.
	Steps []Step `json:"steps"`
	// Start names the steps that fire when a run begins. A run ends at an end or kill step, or when
	// nothing is left to do; it has then failed if any step has.
	Start []string `json:"start"`
	// OnFailure names the steps that fire once a run has failed and its other steps have ended.
	// The run stays failed whatever they do.
	OnFailure []string `json:"on_failure,omitempty"`

	// AbortOnExpressionError makes a text that cannot be evaluated fail the run at once, without
	// taking the step's error edges. Otherwise it is a failure of the step like any other.
	AbortOnExpressionError bool `json:"abort_on_expression_error,omitempty"`
	// Objects lets expressions use schedule, run, steps and item.
	Objects bool `json:"objects,omitempty"`
	// PlainOutputs takes what a step prints as key=value lines, without the escapes of Java's properties.
	PlainOutputs bool `json:"plain_outputs,omitempty"`
	// GuardDeletes refuses to delete a path in which an expression has left a part empty.
	GuardDeletes bool `json:"guard_deletes,omitempty"`
	// HashExpressions makes #{ begin an expression, as ${ does.
	HashExpressions bool `json:"hash_expressions,omitempty"`
	// DropEmptyProperties leaves a property whose value is empty out of an action's configuration.
	DropEmptyProperties bool `json:"drop_empty_properties,omitempty"`

	// Properties are the resolved job properties and parameter values.
	Properties map[string]string `json:"properties,omitempty"`
	// Submitted are the properties as they were given, before defaults and expansion.
	Submitted map[string]string `json:"submitted,omitempty"`

	Snapshot Snapshot `json:"snapshot"`
	// Credentials are the passwords that are written in the definition and its files.
	Credentials Secrets `json:"credentials,omitempty"`
	// Warnings tell of what is accepted but may not do what its author meant.
	Warnings []Problem `json:"warnings,omitempty"`
}

// StepKind says what a step does when it fires.
type StepKind string

// The kinds of step. Start, fork and join steps do nothing but take their edges.
const (
	ActionStep   StepKind = "action"
	StartStep    StepKind = "start"
	ForkStep     StepKind = "fork"
	JoinStep     StepKind = "join"
	DecisionStep StepKind = "decision"
	// KillStep stops the running steps and ends the run as killed, with the step's Message.
	KillStep StepKind = "kill"
	// EndStep ends the run as succeeded, even if it was reached by an error edge.
	EndStep StepKind = "end"
)

// Firing is the rule by which arrivals over edges start a step.
type Firing string

// The firing rules.
const (
	// FireOnAny starts the step at an arrival.
	FireOnAny Firing = "any"
	// FireOnCount starts the step once, at arrival number Step.Arrivals.
	FireOnCount Firing = "count"
	// FireOnAll starts the step when all its Step.Arrivals incoming edges have been taken. When one of
	// them can no longer be taken the step is skipped, and so are those that need it.
	FireOnAll Firing = "all"
)

// Step is a node of the graph.
type Step struct {
	Name     string   `json:"name"`
	Kind     StepKind `json:"kind"`
	Position Position `json:"position,omitzero"`

	Firing   Firing `json:"firing"`
	Arrivals int    `json:"arrivals,omitempty"`
	Edges    []Edge `json:"edges,omitempty"`

	// Action is set in an action step.
	Action *Action `json:"action,omitempty"`
	// Message is a kill step's.
	Message Text `json:"message,omitzero"`

	// When, unless it is zero, is a condition; the step is skipped if it does not hold.
	When    Text     `json:"when,omitzero"`
	ForEach *ForEach `json:"for_each,omitempty"`
	// Outputs are the keys that the step promises to the steps after it.
	Outputs []string `json:"outputs,omitempty"`

	SLA   *SLA  `json:"sla,omitempty"`
	Retry Retry `json:"retry,omitzero"`
	// Timeout limits each attempt. Zero means no limit.
	Timeout time.Duration `json:"timeout,omitempty"`
	// Pool names the pool whose slot the step takes. Empty means the default for its kind.
	Pool string `json:"pool,omitempty"`
	// Priority orders the steps that wait for one pool, highest first.
	Priority int `json:"priority,omitempty"`
}

// Trigger says when an edge is taken.
type Trigger string

// The triggers. A step takes all its OnOK or all its OnError edges. A decision evaluates every
// OnCase edge and takes the first that holds; its last edge, the default, has no condition.
const (
	OnOK    Trigger = "ok"
	OnError Trigger = "error"
	OnCase  Trigger = "case"
)

// Edge leads from a step to a successor.
type Edge struct {
	To       string   `json:"to"`
	On       Trigger  `json:"on"`
	Case     Text     `json:"case,omitzero"`
	Position Position `json:"position,omitzero"`
}

// ForEach repeats a step's action, with each value in turn as ${item}.
type ForEach struct {
	// Items are written out in the definition.
	Items []Text `json:"items,omitempty"`
	// From, unless it is zero, gives the items at run time: a JSON array, or values between commas.
	From Text `json:"from,omitzero"`
	// Parallel limits how many items run at once. Zero leaves that to the pool.
	Parallel int `json:"parallel,omitempty"`
}

// RetryPolicy says how the wait between attempts grows.
type RetryPolicy string

// The retry policies. The zero value is periodic.
const (
	RetryPeriodic    RetryPolicy = "periodic"
	RetryExponential RetryPolicy = "exponential"
)

// Retry says how often a failed action is tried again.
type Retry struct {
	// Count is the number of attempts after the first.
	Count    int           `json:"count,omitempty"`
	Interval time.Duration `json:"interval,omitempty"`
	Policy   RetryPolicy   `json:"policy,omitempty"`
}

// maxBackoff is where an exponential wait stops doubling.
const maxBackoff = 30 * 24 * time.Hour

// Delay is the wait before the next attempt, given the number of retries so far.
func (r Retry) Delay(retries int) time.Duration {
	delay := r.Interval
	for ; r.Policy == RetryExponential && retries > 0 && delay > 0 && delay < maxBackoff; retries-- {
		delay *= 2
	}
	return delay
}

// Warn adds a warning while the workflow is being loaded, unless there are enough already.
func (w *Workflow) Warn(warning *Problem) {
	if len(w.Warnings) < maxProblems && !slices.Contains(w.Warnings, *warning) {
		w.Warnings = append(w.Warnings, *warning)
	}
}

// Index maps each step's name to its place in Steps.
func (w *Workflow) Index() map[string]int {
	index := make(map[string]int, len(w.Steps))
	for i := range w.Steps {
		index[w.Steps[i].Name] = i
	}
	return index
}
