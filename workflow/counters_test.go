package workflow

import "testing"

func TestSqoopsRowsAreCounters(t *testing.T) {
	record := StepRecord{Action: "sqoop", Outputs: map[string]string{"rows": "42"}}
	for _, group := range []string{"org.apache.hadoop.mapreduce.TaskCounter", "org.apache.hadoop.mapred.Task$Counter"} {
		if got := record.Counters()[group]; got["MAP_INPUT_RECORDS"] != 42 || got["MAP_OUTPUT_RECORDS"] != 42 {
			t.Errorf("%s holds %v", group, got)
		}
	}
	if record.Action = "shell"; len(record.Counters()) > 0 {
		t.Errorf("a shell step has the counters %v", record.Counters())
	}
}
