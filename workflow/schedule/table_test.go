package schedule

import (
	"os"
	"strings"
	"testing"
	"time"

	"flowd/workflow"
	"flowd/workflow/calendar"
)

// The table's values come from the tests and the manual of Apache Oozie (Apache License 2.0), and from
// running its classes at commit 8bdac8be. Its last column says which.
func TestOoziesCoordinatorExpressions(t *testing.T) {
	data, err := os.ReadFile("testdata/coord-el.tsv")
	if err != nil {
		t.Fatal(err)
	}
	rows := strings.Split(strings.TrimSpace(string(data)), "\n")[1:]
	for i, row := range rows {
		f := strings.Split(row, "\t")
		got, err := evaluateRow(t, f[0], f[1], f[2], f[3], f[4], f[6])
		switch {
		case err != nil:
			got = "ERROR"
		case got == "":
			got = "(empty)"
		}
		if got != f[5] {
			t.Errorf("line %d: %s\ngot %s, %v", i+2, row, got, err)
		}
	}
	t.Logf("%d rows", len(rows))
}

func evaluateRow(t *testing.T, frequency, initial, zone, nominal, expression, coordinatorZone string) (string, error) {
	t.Helper()
	at := func(text string) time.Time {
		parsed, err := calendar.UTC.Parse(text)
		if err != nil {
			t.Fatal(err)
		}
		return parsed
	}
	s := &workflow.Schedule{Timezone: coordinatorZone}
	_, period, err := Submission{Schedule: s}.Frequency(workflow.Template(frequency, 1))
	if err != nil {
		t.Fatal(err)
	}
	plan, err := New(s)
	if err != nil {
		t.Fatal(err)
	}
	o := Occurrence{Nominal: at(nominal)}
	event := workflow.DataEvent{Dataset: workflow.Dataset{
		Every: period, Initial: at(initial), Timezone: zone, URITemplate: "${YEAR}-${MONTH}-${DAY}T${HOUR}:${MINUTE}Z",
	}}
	if from, to, isRange := strings.Cut(expression, " .. "); isRange {
		event.From, event.To = workflow.Template(from, 1), workflow.Template(to, 1)
		data, err := plan.resolve(o, &event)
		return strings.Join(uris(data.Instances), ","), err
	}
	d, err := plan.open(&event.Dataset, o)
	if err != nil {
		t.Fatal(err)
	}
	c := &context{plan: plan, Occurrence: o, dataset: d}
	return c.evaluate(workflow.Template(expression, 1), c.instanceScope())
}
