package run

import (
	"time"

	"flowd/workflow"
)

// Ref points to a step by its place in the workflow, or to one of its items, counted from 1.
type Ref struct{ Step, Item int }

// Event is something that happened to a run.
type Event interface {
	apply(s *State)
}

// Begin is the first event of a State. It starts a new run, or continues one from its records.
type Begin struct{}

// Release starts a run that is held in PREP.
type Release struct{}

// Evaluated answers an Evaluate command. Only the fields that the step calls for are set.
type Evaluated struct {
	Step int
	// Choice is the step that a decision leads to.
	Choice string
	// Message is a kill step's.
	Message string
	// Skip says that the step's condition does not hold.
	Skip bool
	// Items are the values for which the step repeats.
	Items   []string
	Failure *Failure
}

// Started answers a Request: the attempt has its slot and is about to begin.
type Started struct {
	Ref
	AttemptID string
	Spec      *workflow.Action
}

// Waiting says what an attempt waits for.
type Waiting struct {
	Ref
	For string
}

// Identified gives an attempt the name that its work has elsewhere.
type Identified struct {
	Ref
	ExternalID string
}

// Ended is the outcome of an attempt, or of a Request for one that could not be started.
type Ended struct {
	Ref
	Outputs map[string]string
	// Failure is nil if the attempt succeeded.
	Failure *Failure
}

// Abort stops a run, which ends with Status once its running attempts have ended.
type Abort struct {
	Status workflow.RunStatus
	Reason string
}

// Suspend lets running attempts go on, and starts nothing more.
type Suspend struct{}

// Resume ends a suspension.
type Resume struct{}

// Severity says what follows from a failure.
type Severity int

// The severities.
const (
	// Retryable is tried again while the step has retries left, and then takes the error edges.
	Retryable Severity = iota
	// Final takes the error edges at once.
	Final
	// Fatal fails the run.
	Fatal
	// Stopped is the answer to a Stop command.
	Stopped
)

// Failure is why a step did not succeed.
type Failure struct {
	Code     string
	Message  string
	Severity Severity
}

// Command is something that a State asks its driver to do.
type Command struct {
	Verb Verb
	Ref
	// NotBefore delays a Request.
	NotBefore time.Time
}

// Verb is the kind of a command.
type Verb string

// The commands.
const (
	// Evaluate asks for a step's cases, message, condition or items. Evaluated must be its answer before
	// the changes are saved.
	Evaluate Verb = "evaluate"
	// Request asks that an attempt be started when it is due and has a slot.
	Request Verb = "request"
	// Withdraw takes a Request back.
	Withdraw Verb = "withdraw"
	// Recover asks for the outcome of an attempt that was running when the records were saved.
	Recover Verb = "recover"
	// Stop asks a running attempt to end.
	Stop Verb = "stop"
)
