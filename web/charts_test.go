package web

import (
	"net/url"
	"slices"
	"testing"
	"time"

	"flowd/workflow"
)

func TestTimelineSeparatesWaitingFromRunning(t *testing.T) {
	at := func(second int64) time.Time { return time.Unix(1000+second, 0) }
	step := &workflow.StepRun{
		Earlier: []workflow.StepRecord{
			{Status: workflow.StepFailed, Reached: at(-9), Started: at(-8), Ended: at(-7)}, // of the rerun before
			{Status: workflow.StepFailed, Reached: at(0), Started: at(0), Ended: at(2)},
		},
		StepRecord: workflow.StepRecord{Status: workflow.StepSucceeded, Reached: at(2), Started: at(7), Ended: at(10)},
	}
	got := newTimeline(&workflow.Run{Started: at(0), Ended: at(10)}).spans(step)
	want := []span{{0, 20, workflow.StepFailed, "ran 2.0 s"}, {20, 50, workflow.StepWaiting, "waited 5.0 s"}, {70, 30, workflow.StepSucceeded, "ran 3.0 s"}}
	if !slices.Equal(got, want) {
		t.Errorf("spans = %v", got)
	}
}

func TestCalendarDaysAreThoseOfTheSchedule(t *testing.T) {
	m, err := chooseMonth(frame{Query: url.Values{"from": {"2024-03-31"}, "to": {"2024-03-30"}}}, &workflow.ScheduleJob{Timezone: "Europe/Berlin"}, time.Now())
	if err != nil {
		t.Fatal(err)
	}
	// The clocks go forward on the 31st.
	days := m.span(m.From, m.To)
	if from, to := days.From.UTC().Format(time.DateTime), days.To.UTC().Format(time.DateTime); from != "2024-03-29 23:00:00" || to != "2024-03-31 21:59:59" {
		t.Errorf("the range is %s to %s", from, to)
	}
	if m.First.Format(time.DateOnly) != "2024-03-01" {
		t.Errorf("the month is %s", m.First)
	}
}
