package workflow

import (
	"hash/crc32"
	"slices"
	"time"
)

const (
	// trendLength is how many durations a trend keeps.
	trendLength = 12
	// A statement has got slower when it takes slowerBy times its usual time, and noticeableMS more.
	slowerBy     = 1.5
	noticeableMS = 100
)

// Trend follows one statement of a step from run to run.
type Trend struct {
	Workflow string `json:"workflow"`
	// RunID, Step, Index, Seen, Summary, Plan and Strict are those of its latest execution.
	RunID   string          `json:"run_id"`
	Step    StepKey         `json:"step"`
	Index   int             `json:"index"`
	Seen    time.Time       `json:"seen"`
	Summary string          `json:"summary"`
	Plan    Plan            `json:"plan"`
	Strict  []StrictFinding `json:"strict,omitempty"`

	// Checksum is that of the text as written. Another text starts the durations anew.
	Checksum uint32 `json:"checksum"`
	// Millis are the durations of its latest successes, oldest first.
	Millis []float64 `json:"millis,omitempty"`
}

// Add makes an execution the latest.
func (t *Trend) Add(run *Run, executed *StepStatement) {
	s := &executed.Statement
	checksum := crc32.ChecksumIEEE([]byte(s.Text))
	var millis []float64
	if checksum == t.Checksum {
		millis = t.Millis
	}
	if s.Error == "" {
		millis = append(millis, s.DurationMS)
	}
	*t = Trend{
		Workflow: run.Workflow, RunID: run.ID, Step: executed.Step, Index: s.Index, Seen: s.Started,
		Summary: s.Summary(), Plan: s.Plan, Strict: s.Strict,
		Checksum: checksum, Millis: millis[max(len(millis)-trendLength, 0):],
	}
	if t.Seen.IsZero() {
		t.Seen = run.Created
	}
}

// Latest is the duration of the last success in milliseconds, or zero.
func (t Trend) Latest() float64 {
	if len(t.Millis) == 0 {
		return 0
	}
	return t.Millis[len(t.Millis)-1]
}

// Usual is the median of the durations before the latest, or zero until there are two.
func (t Trend) Usual() float64 {
	if len(t.Millis) < 3 {
		return 0
	}
	earlier := slices.Sorted(slices.Values(t.Millis[:len(t.Millis)-1]))
	return earlier[(len(earlier)-1)/2]
}

// Slowdown is the milliseconds that the statement has lost, or zero if that is too little to tell from noise.
func (t Trend) Slowdown() float64 {
	latest, usual := t.Latest(), t.Usual()
	if usual == 0 || latest < usual*slowerBy || latest < usual+noticeableMS {
		return 0
	}
	return latest - usual
}
