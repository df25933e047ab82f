package workflow

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"flowd/internal/suggest"
	"flowd/workflow/calendar"
	"flowd/workflow/el"
)

// The names of the objects that Workflow.Objects turns on.
const (
	ScheduleObject = "schedule"
	RunObject      = "run"
	StepsObject    = "steps"
	ItemObject     = "item"
)

// scheduleFields print a run's nominal time, which is in the schedule's zone.
var scheduleFields = map[string]func(time.Time) string{
	"day":          layout(time.DateOnly),
	"previous_day": func(t time.Time) string { return civilDay(t, -1) },
	"next_day":     func(t time.Time) string { return civilDay(t, 1) },
	"year":         layout("2006"),
	"month":        layout("01"),
	"day_of_month": layout("02"),
	"hour":         layout("15"),
	"minute":       layout("04"),
	"timestamp":    layout(time.DateTime),
	"time":         layout(time.RFC3339),
}

func layout(format string) func(time.Time) string {
	return func(t time.Time) string { return t.Format(format) }
}

func civilDay(t time.Time, offset int) string {
	return time.Date(t.Year(), t.Month(), t.Day()+offset, 0, 0, 0, 0, time.UTC).Format(time.DateOnly)
}

var runFields = map[string]func(*el.Job) string{
	"id":          func(j *el.Job) string { return j.ID },
	"workflow":    func(j *el.Job) string { return j.Name },
	"user":        func(j *el.Job) string { return j.User },
	"failed_step": func(j *el.Job) string { return j.LastErrorNode },
	"error":       func(j *el.Job) string { return j.Step(j.LastErrorNode).ErrorMessage },
}

var stepFields = map[string]func(name string, node el.Node) el.Value{
	"status": func(_ string, n el.Node) el.Value { return el.String(n.Status) },
	"error":  func(_ string, n el.Node) el.Value { return el.String(n.ErrorMessage) },
	// A missing output is an error, since an empty value could make a later step delete the wrong thing.
	"outputs": func(name string, n el.Node) el.Value {
		return object(StepsObject+"."+name+".outputs", n.Data, func(value string) el.Value { return el.String(value) })
	},
}

// object makes an object whose fields are computed from the entries of a table.
func object[T any](name string, fields map[string]T, value func(T) el.Value) el.Object {
	return el.Object{Name: name, Field: func(field string) (el.Value, error) {
		if entry, found := fields[field]; found {
			return value(entry), nil
		}
		return nil, noField(name, field, fields)
	}}
}

func noField[T any](object, field string, fields map[string]T) error {
	known := slices.Sorted(maps.Keys(fields))
	hint := suggest.Hint(field, known)
	if hint == "" && len(known) > 0 {
		hint = "; it has " + strings.Join(known, ", ")
	}
	return fmt.Errorf("%s has no %q%s", object, field, hint)
}

// object gives the object of a name, or nil.
func (s Scope) object(name string) el.Value {
	if !s.workflow.Objects {
		return nil
	}
	switch name {
	case ItemObject:
		return s.item
	case ScheduleObject:
		nominal := s.job.NominalTime.In(s.workflow.zone())
		return object(name, scheduleFields, func(field func(time.Time) string) el.Value { return el.String(field(nominal)) })
	case RunObject:
		return object(name, runFields, func(field func(*el.Job) string) el.Value { return el.String(field(s.job)) })
	case StepsObject:
		return el.Object{Name: name, Field: func(step string) (el.Value, error) {
			node := s.job.Step(step)
			return object(name+"."+step, stepFields, func(field func(string, el.Node) el.Value) el.Value {
				return field(step, node)
			}), nil
		}}
	}
	return nil
}

// zone is the schedule's, or else UTC.
func (w *Workflow) zone() *time.Location {
	if w.Schedule != nil {
		if zone, err := calendar.Zone(w.Schedule.Timezone); err == nil {
			return zone
		}
	}
	return time.UTC
}

// FixedFields names the fields of objects that have a value in every step, as in schedule.day.
func FixedFields() []string {
	var names []string
	for _, field := range slices.Sorted(maps.Keys(scheduleFields)) {
		names = append(names, ScheduleObject+"."+field)
	}
	for _, field := range slices.Sorted(maps.Keys(runFields)) {
		names = append(names, RunObject+"."+field)
	}
	return names
}

// CheckObjectPath reports a field that an object never has. The path begins with the object's name.
func CheckObjectPath(path []string) error {
	switch path[0] {
	case ScheduleObject:
		return checkField(path, 1, scheduleFields)
	case RunObject:
		return checkField(path, 1, runFields)
	}
	return checkField(path, 2, stepFields)
}

func checkField[T any](path []string, at int, fields map[string]T) error {
	if len(path) <= at {
		return nil
	}
	if _, found := fields[path[at]]; !found {
		return noField(strings.Join(path[:at], "."), path[at], fields)
	}
	return nil
}
