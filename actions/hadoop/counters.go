package hadoop

import (
	"regexp"
	"strings"

	"flowd/workflow"
)

// The end of what Hadoop's job client prints: a heading, then each group after one tab and its counters after two.
var (
	report  = regexp.MustCompile(`Counters: \d+\n((?:\t.*\n)+)`)
	counter = regexp.MustCompile(`^\t\t(.+)=(-?\d+)$`)
)

// taskTitle is what the group of Hadoop's own counters is printed as.
const taskTitle = "Map-Reduce Framework"

// counters reads the last report in a job's log, as outputs.
func counters(log string) map[string]string {
	reports := report.FindAllStringSubmatch(log, -1)
	if reports == nil {
		return nil
	}
	outputs, title := map[string]string{}, ""
	for line := range strings.SplitSeq(reports[len(reports)-1][1], "\n") {
		switch match := counter.FindStringSubmatch(line); {
		case match == nil:
			title = strings.TrimSpace(line)
		case title == taskTitle: // "Map input records" is MAP_INPUT_RECORDS
			outputs[workflow.CounterOutput(workflow.TaskCounters, strings.ToUpper(strings.ReplaceAll(match[1], " ", "_")))] = match[2]
		default:
			outputs[workflow.CounterOutput(title, match[1])] = match[2]
		}
	}
	return outputs
}
