package schedule

import (
	"errors"
	"fmt"
	"strings"
	"time"

	"flowd/workflow"
	"flowd/workflow/calendar"
	"flowd/workflow/el"
)

// referenceKind is the function that names an instance.
type referenceKind string

const (
	current  referenceKind = "current"
	offset   referenceKind = "offset"
	latest   referenceKind = "latest"
	future   referenceKind = "future"
	absolute referenceKind = "absolute"
	endOf    referenceKind = "endOf"
)

// reference is a call of a function that names instances.
type reference struct {
	kind        referenceKind
	first, last int
	// limit is how far future looks ahead, unit is that of offset and endOf, and at is absolute's time.
	limit int
	unit  calendar.Unit
	at    time.Time
}

// String writes a use of latest or future.
func (r reference) String() string {
	call := fmt.Sprintf("coord:%s(%d", r.kind, r.first)
	if r.first != r.last {
		call = fmt.Sprintf("coord:%sRange(%d,%d", r.kind, r.first, r.last)
	}
	if r.kind == future {
		call += fmt.Sprintf(",%d", r.limit)
	}
	return call + ")"
}

// search is a use of latest or future, whose instances are known only by looking.
type search struct {
	reference
	dataset *dataset
}

// symbolic is the value of a reference that has no time of its own, or not yet.
const symbolic = "(an instance)"

// instanceSeparator stands between the times of a range.
const instanceSeparator = "#"

// refer is the body of every function that names instances.
func (c *context) refer(r reference) (el.Value, error) {
	switch {
	case r.kind == latest && max(r.first, r.last) > 0:
		return nil, errors.New("the number must not be above 0")
	case r.kind == future && (min(r.first, r.last) < 0 || r.limit < 1):
		return nil, errors.New("the number must not be below 0, and the limit must be above 0")
	}
	if c.inRange || r.kind != current && r.kind != offset {
		c.referred = r
		return el.String(symbolic), nil
	}
	times, err := c.timesOf(r)
	written := make([]string, len(times))
	for i, t := range times {
		written[i] = c.plan.Notation.Format(t)
	}
	return el.String(strings.Join(written, instanceSeparator)), err
}

func (c *context) timesOf(r reference) ([]time.Time, error) {
	d := c.dataset
	if r.kind == current {
		return d.currentRange(r.first, r.last)
	}
	if d.current < 0 {
		return nil, nil
	}
	t, err := d.offset(r.first, r.unit)
	if err != nil || t.Before(d.First) {
		return nil, err
	}
	return []time.Time{d.At(d.Index(t))}, nil
}

// instances evaluates the instances of an event.
func (c *context) instances(event *workflow.DataEvent) (times []time.Time, searches []search, err error) {
	if len(event.Instances) == 0 {
		return c.instanceRange(event)
	}
	for _, instance := range event.Instances {
		text, err := c.evaluateTwice(instance, c.instanceScope())
		switch {
		case err != nil:
			return nil, nil, err
		case text != symbolic:
		case c.referred.kind != latest && c.referred.kind != future:
			return nil, nil, c.plan.problemf(instance.Line, codeBadRange, "%s can only be a start-instance", instance)
		case c.referred.first > c.referred.last:
			return nil, nil, c.plan.problemf(instance.Line, codeBadRange, "%v", errRangeOrder)
		default:
			searches = append(searches, search{c.referred, c.dataset})
			continue
		}
		for written := range strings.SplitSeq(text, instanceSeparator) {
			if written == "" {
				continue
			}
			t, err := c.plan.Notation.Parse(written)
			if err != nil {
				return nil, nil, c.plan.problemf(instance.Line, CodeExpression, "the instance %v", err)
			}
			times = append(times, t)
		}
	}
	return times, searches, nil
}

func (c *context) instanceRange(event *workflow.DataEvent) (times []time.Time, searches []search, err error) {
	from, err := c.rangeEnd(event.From)
	if err != nil {
		return nil, nil, err
	}
	to, err := c.rangeEnd(event.To)
	if err != nil {
		return nil, nil, err
	}
	switch d := c.dataset; {
	case from.kind == absolute && to.kind == current:
		times, err = d.rangeFrom(from.at, to.last)
	case from.kind == endOf && to.kind == current:
		times, err = d.rangeFrom(calendar.StartOf(d.nominal, from.unit, from.first+1), to.last)
	case from.kind != to.kind || from.kind == absolute || from.kind == endOf:
		err = errors.New("both ends must use the same one of current, offset, latest and future; only a range that ends in current may start with absolute or endOf")
	case from.kind == current:
		times, err = d.currentRange(from.first, to.last)
	case from.kind == offset:
		times, err = d.offsetRange(from, to)
	default:
		to.first = from.first
		searches, err = []search{{to, d}}, checkRange(to.first, to.last)
	}
	if err != nil {
		return nil, nil, c.plan.problemf(event.From.Line, codeBadRange, "the input %q: %v", event.Name, err)
	}
	return times, searches, nil
}

func (c *context) rangeEnd(end workflow.Text) (reference, error) {
	c.inRange = true
	text, err := c.evaluateTwice(end, c.instanceScope())
	if err == nil && text != symbolic {
		err = c.plan.problemf(end.Line, codeBadRange, "the end of a range must be a call such as ${coord:current(0)} or ${coord:absolute(TIME)}, not %q", text)
	}
	return c.referred, err
}
