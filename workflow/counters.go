package workflow

import (
	"strconv"
	"strings"
)

// counterPrefix begins the outputs that hold counters, which are named counter:GROUP:NAME.
const counterPrefix = "counter:"

// TaskCounters is the group of Hadoop's own counters, such as MAP_OUTPUT_RECORDS.
const TaskCounters = "org.apache.hadoop.mapreduce.TaskCounter"

// oldTaskCounters is that group's name in Hadoop 1, and the value of the constant RECORDS.
const oldTaskCounters = "org.apache.hadoop.mapred.Task$Counter"

// CounterOutput is the name of the output that holds a counter.
func CounterOutput(group, name string) string { return counterPrefix + group + ":" + name }

// Counters gives Hadoop's counters by group and name: those among the outputs, or the rows that Sqoop has moved.
func (r *StepRecord) Counters() map[string]map[string]int64 {
	groups := map[string]map[string]int64{}
	if rows, err := strconv.ParseInt(r.Outputs["rows"], 10, 64); err == nil && r.Action == string(SqoopAction) {
		groups[TaskCounters] = map[string]int64{"MAP_INPUT_RECORDS": rows, "MAP_OUTPUT_RECORDS": rows}
	}
	for key, value := range r.Outputs {
		key, isCounter := strings.CutPrefix(key, counterPrefix)
		if !isCounter {
			continue
		}
		group, name, _ := strings.Cut(key, ":")
		if groups[group] == nil {
			groups[group] = map[string]int64{}
		}
		if count, err := strconv.ParseInt(value, 10, 64); err == nil {
			groups[group][name] = count
		}
	}
	if task, found := groups[TaskCounters]; found {
		groups[oldTaskCounters] = task
	}
	return groups
}
