package schedule

import (
	"fmt"
	"slices"
	"strings"

	"flowd/workflow"
	"flowd/workflow/el"
)

var inputFunctions = el.Table[*context]{
	"coord:dataIn":     textFunction(1, func(a *arguments) string { return strings.Join(a.input(), ",") }),
	"coord:databaseIn": textFunction(1, func(a *arguments) string { return a.partition(a.input()).Database }),
	"coord:tableIn":    textFunction(1, func(a *arguments) string { return a.partition(a.input()).Table }),
	"coord:dataInPartitionFilter": textFunction(2, func(a *arguments) string {
		format := "%s='%s'"
		if strings.EqualFold(a.text(1), "pig") {
			format = "%s=='%s'"
		}
		var alternatives []string
		for _, partition := range a.partitions(a.input()) {
			alternatives = append(alternatives, "("+partition.join(" AND ", format)+")")
		}
		return strings.Join(alternatives, " OR ")
	}),
	"coord:dataInPartitionMin": textFunction(2, func(a *arguments) string { return a.keyValue(a.input(), slices.Min) }),
	"coord:dataInPartitionMax": textFunction(2, func(a *arguments) string { return a.keyValue(a.input(), slices.Max) }),
	"coord:dataInPartitions": textFunction(2, func(a *arguments) string {
		input := a.input()
		if a.text(1) != "hive-export" || len(input) > 1 {
			a.fail(fmt.Errorf("it takes the type 'hive-export' and an input of one instance, not %q and %d", a.text(1), len(input)))
		}
		return a.partition(input).join(",", "%s='%s'")
	}),
}

var outputFunctions = el.Table[*context]{
	"coord:dataOut":               textFunction(1, func(a *arguments) string { return strings.Join(a.output(), ",") }),
	"coord:databaseOut":           textFunction(1, func(a *arguments) string { return a.partition(a.output()).Database }),
	"coord:tableOut":              textFunction(1, func(a *arguments) string { return a.partition(a.output()).Table }),
	"coord:dataOutPartitionValue": textFunction(2, func(a *arguments) string { return a.keyValue(a.output(), slices.Min) }),
	"coord:dataOutPartitions": textFunction(1, func(a *arguments) string {
		return "'" + a.partition(a.output()).join(",", "%s=%s") + "'"
	}),
}

// input gives the URIs of the input, or of the node of the logic, that the first argument names.
func (a *arguments) input() []string {
	if chosen, found := a.chosen[a.text(0)]; found {
		return chosen
	}
	return a.urisOf(a.plan.definition.Inputs)
}

func (a *arguments) output() []string { return a.urisOf(a.plan.definition.Outputs) }

// urisOf gives nothing for a node of the logic that was not chosen.
func (a *arguments) urisOf(events []workflow.DataEvent) []string {
	event := eventNamed(events, a.text(0))
	if event == nil {
		return nil
	}
	data, err := a.plan.resolve(a.Occurrence, event)
	a.fail(err)
	return uris(data.Instances)
}

func (a *arguments) partitions(uris []string) []Partition {
	partitions := make([]Partition, len(uris))
	for i, uri := range uris {
		var err error
		partitions[i], err = ParsePartition(uri)
		a.fail(err)
	}
	return partitions
}

// partition gives the first of some URIs, or the zero Partition.
func (a *arguments) partition(uris []string) Partition {
	if len(uris) == 0 {
		return Partition{}
	}
	return a.partitions(uris[:1])[0]
}

// keyValue picks one of the values that partitions have for the key in the second argument.
func (a *arguments) keyValue(uris []string, pick func([]string) string) string {
	var values []string
	for _, partition := range a.partitions(uris) {
		i := slices.IndexFunc(partition.Values, func(pair KeyValue) bool { return pair.Key == a.text(1) })
		if i < 0 {
			a.fail(fmt.Errorf("the partitions of %q have no key %q", a.text(0), a.text(1)))
			return ""
		}
		values = append(values, partition.Values[i].Value)
	}
	if len(values) == 0 {
		return ""
	}
	return pick(values)
}
