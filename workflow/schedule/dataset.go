package schedule

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"flowd/workflow"
	"flowd/workflow/calendar"
	"flowd/workflow/el"
)

// MaxInstances limits the instances of one range, and how many coord:latest and coord:future look at.
const MaxInstances = 100_000

var errRangeOrder = errors.New("the start-instance must not be later than the end-instance")

// dataset is a dataset as one run sees it.
type dataset struct {
	calendar.Series
	definition *workflow.Dataset
	template   *el.Template
	// pathZone is the zone of ${YEAR} and its kin.
	pathZone *time.Location
	// nominal is in the dataset's zone, and current is the index of current(0), or -1 before the first instance.
	nominal time.Time
	current int
}

func (p *Plan) open(definition *workflow.Dataset, o Occurrence) (*dataset, error) {
	zone, err := calendar.JavaZone(definition.Timezone)
	if err != nil {
		return nil, definition.Position.Problemf(CodeBadAttribute, "%v", err)
	}
	d := &dataset{Series: definition.Every.From(definition.Initial.In(zone)), definition: definition, pathZone: p.Notation.Zone, nominal: o.Nominal.In(zone)}
	d.current = d.Index(o.Nominal)
	if d.template, err = el.Parse(definition.URITemplate, el.DollarOrHash); err != nil {
		return nil, d.badTemplate(err)
	}
	return d, nil
}

func (d *dataset) badTemplate(err error) error {
	return d.definition.Position.Problemf(CodeExpression, "the uri-template of the dataset %q: %v", d.definition.Name, err)
}

// timeFields gives the layout of each variable of a URI template.
var timeFields = map[string]string{"YEAR": "2006", "MONTH": "01", "DAY": "02", "HOUR": "15", "MINUTE": "04"}

// IsTimeField reports whether a name is a variable of URI templates, such as YEAR.
func IsTimeField(name string) bool { return timeFields[name] != "" }

func (d *dataset) instance(t time.Time) (Instance, error) {
	t = t.In(d.pathZone)
	uri, err := d.template.Evaluate(&el.Scope{Variable: func(name string) (el.Value, bool) {
		return el.Numeral(t.Format(timeFields[name])), IsTimeField(name)
	}})
	target := uri
	switch {
	case err != nil:
	case strings.HasPrefix(uri, partitionScheme):
		_, err = ParsePartition(uri)
	case uri == "":
		err = errors.New("it is empty")
	case d.definition.DoneFlag != "":
		target = strings.TrimSuffix(uri, "/") + "/" + d.definition.DoneFlag
	}
	if err != nil {
		return Instance{}, d.badTemplate(err)
	}
	return Instance{URI: uri, Target: Target(target)}, nil
}

// currentRange gives current(first) to current(last), newest first. As in Oozie it steps from the
// oldest, so a clamped day or a shifted hour carries through the range.
func (d *dataset) currentRange(first, last int) ([]time.Time, error) {
	if err := checkRange(first, last); err != nil || d.current < 0 {
		return nil, err
	}
	var times []time.Time
	for n, t := first, d.At(d.current+first); n <= last; n, t = n+1, d.Step(t, 1) {
		if !t.Before(d.First) {
			times = append(times, t)
		}
	}
	slices.Reverse(times)
	return times, nil
}

func checkRange(first, last int) error {
	switch {
	case first > last:
		return errRangeOrder
	case last-first >= MaxInstances:
		return fmt.Errorf("the range has %d instances, and the limit is %d", last-first+1, MaxInstances)
	}
	return nil
}

// rangeFrom gives the instances from the one at a time to current(last).
func (d *dataset) rangeFrom(start time.Time, last int) ([]time.Time, error) {
	k := d.Index(start)
	switch {
	case k < 0 || d.current < 0:
		return nil, errors.New("the initial-instance must not be later than the start-instance or the nominal time")
	case !d.At(k).Equal(start):
		return nil, fmt.Errorf("the start-instance, %s, is not in phase with the initial-instance", start.UTC().Format(time.RFC3339))
	}
	return d.currentRange(k-d.current, last)
}

// offset gives the time n units from current(0), which need not be that of an instance.
func (d *dataset) offset(n int, unit calendar.Unit) (time.Time, error) {
	if unit == d.Unit && unit != calendar.Month {
		// Counting from the first keeps an hour that daylight saving shifted from carrying on.
		return calendar.Add(d.First, int64(d.current)*int64(d.Count)+int64(n), unit), nil
	}
	current := d.At(d.current)
	moved := calendar.Add(current, int64(n), unit)
	if d.Unit == calendar.Month && (unit == calendar.Month || unit == calendar.Year) && moved.Day() < min(d.First.Day(), calendar.DaysInMonth(moved)) {
		return moved, fmt.Errorf("current(0) is on day %d of a short month, so an offset in months misses the instances on day %d; use coord:current",
			current.Day(), d.First.Day())
	}
	return moved, nil
}

// offsetRange gives the instances between two offsets, newest first.
func (d *dataset) offsetRange(from, to reference) (times []time.Time, err error) {
	if d.current < 0 {
		return nil, nil
	}
	start, startErr := d.offset(from.first, from.unit)
	end, endErr := d.offset(to.first, to.unit)
	if err := errors.Join(startErr, endErr); err != nil {
		return nil, err
	}
	if start.After(end) {
		return nil, errRangeOrder
	}
	first, last := d.Index(start.Add(-time.Second))+1, d.Index(end)
	if first > last {
		return nil, nil
	}
	if err := checkRange(first, last); err != nil {
		return nil, err
	}
	for k := last; k >= first; k-- {
		times = append(times, d.At(k))
	}
	return times, nil
}
