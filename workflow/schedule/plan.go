// Package schedule computes what a schedule means: its nominal times and, for each of them, what the
// run waits for and what its workflow gets. It reads no clock, file or catalog.
//
// An error that is the definition's is a *workflow.Problem with Oozie's code.
package schedule

import (
	"cmp"
	"maps"
	"slices"
	"strconv"
	"time"

	"flowd/workflow"
	"flowd/workflow/calendar"
)

// Oozie's codes for what is wrong with a coordinator.
const (
	CodeBadAttribute = "E1003"
	CodeExpression   = "E1004"
	codeBadRange     = "E1010"
	CodeBadInstance  = "E1021"
	CodeBadLogic     = "E1028"
)

// NominalTimeProperty gives a coordinator's workflow its nominal time, in milliseconds from the epoch.
const NominalTimeProperty = "oozie.coord.action.nominal_time"

// Plan is a schedule that is ready to compute. It is small, never changes, and is safe for concurrent use.
type Plan struct {
	// Times are the nominal times. A schedule that follows a table's partitions has none.
	calendar.Times
	// Zone is the schedule's own, in which people expect to see its times.
	Zone *time.Location
	// Notation reads and writes times as the schedule's Oozie site does.
	Notation calendar.Notation

	definition *workflow.Schedule
}

// New prepares a schedule, which must not change afterwards: to move its end, give New a copy. The
// plan does not need the files of the snapshot.
func New(s *workflow.Schedule) (*Plan, error) {
	p := &Plan{Times: calendar.Times{Start: s.Start, End: s.End}, definition: s}
	if err := p.prepare(); err != nil {
		return nil, s.Position.Problemf(CodeBadAttribute, "%v", err)
	}
	return p, nil
}

func (p *Plan) prepare() (err error) {
	s := p.definition
	if p.Notation, err = calendar.NotationIn(s.Properties[workflow.ProcessingZoneProperty]); err != nil {
		return err
	}
	if p.Zone, err = calendar.JavaZone(cmp.Or(s.Timezone, "UTC")); err != nil {
		return err
	}
	switch {
	case s.Cron != "":
		p.Sequence, err = calendar.Parse(s.Cron, s.Timezone)
	case s.Quartz != "":
		p.Sequence, err = calendar.ParseQuartz(s.Quartz, p.Notation.Zone)
	case s.Every.Count > 0:
		p.Sequence = s.Every.From(s.Start.In(p.Zone))
	}
	return err
}

// Occurrence is one run that a schedule owes. Everything else about it can be computed again from this.
type Occurrence struct {
	// ID is what coord:actionId gives.
	ID string
	// Nominal is the time that the run stands for. For a new partition, it is when that was noticed.
	Nominal time.Time
	// Created is when the run began to wait. coord:latest counts back from it.
	Created time.Time
	// Partition holds the keys and values of the new partition that made the run, if one did.
	Partition map[string]string
}

// waitingSince is where timeouts and waits count from.
func (o Occurrence) waitingSince() time.Time {
	if o.Created.After(o.Nominal) {
		return o.Created
	}
	return o.Nominal
}

// Deadline is the time from which a run that still lacks data has timed out. It is zero if there is none.
func (p *Plan) Deadline(o Occurrence) time.Time {
	timeout := p.definition.Controls.Timeout
	if timeout < 0 {
		return time.Time{}
	}
	if p.definition.IsCoordinator() {
		timeout += time.Minute // Oozie waits until the whole minutes that have passed exceed the timeout.
	}
	return o.waitingSince().Add(timeout)
}

// SkipAt is the time from which the execution order skips a run that has not started. It is zero if it never does.
func (p *Plan) SkipAt(o Occurrence) time.Time {
	switch p.definition.Controls.Execution {
	case workflow.LastOnly:
		return p.Next(o.Nominal)
	case workflow.OnTimeOnly:
		return o.Nominal.Add(time.Minute + time.Millisecond)
	default:
		return time.Time{}
	}
}

// Params gives the properties that a run's workflow is submitted with. Chosen is that of the Readiness
// which found the run ready.
func (p *Plan) Params(o Occurrence, chosen Chosen) (map[string]string, error) {
	s := p.definition
	params := map[string]string{}
	if !s.IsCoordinator() {
		maps.Copy(params, s.Submitted)
		for _, param := range s.Params {
			if value, found := o.Partition[param.Name]; found {
				params[param.Name] = value
			}
		}
		return params, nil
	}
	maps.Copy(params, s.Properties)
	c := &context{plan: p, Occurrence: o, chosen: chosen}
	for _, property := range s.Configuration {
		value, err := c.evaluate(property.Value, c.runScope())
		if err != nil {
			return nil, err
		}
		// Oozie drops an empty value, and so keeps the coordinator's own.
		if value != "" && property.Name.Value != workflow.UserProperty {
			params[property.Name.Value] = value
		}
	}
	params[workflow.AppPathProperty] = s.AppPath.Value
	params[NominalTimeProperty] = strconv.FormatInt(o.Nominal.UnixMilli(), 10)
	return params, nil
}

// SLA resolves the schedule's SLA for a run. It gives nil if there is none. The message is masked, since it is
// stored, shown and sent.
func (p *Plan) SLA(o Occurrence) (*workflow.Expectation, error) {
	s := p.definition
	if s.SLA == nil {
		return nil, nil
	}
	expected, err := p.resolveSLA(o)
	if err != nil || expected.Message == "" {
		return expected, err
	}
	holder := &workflow.Workflow{Properties: s.Properties}
	if !s.IsCoordinator() {
		params, _ := p.Params(o, nil) // only a coordinator's can fail
		if holder, err = s.Bind(params, o.Nominal); err != nil {
			return nil, err
		}
	}
	expected.Message = holder.Secrets().Mask(expected.Message)
	return expected, nil
}

func (p *Plan) resolveSLA(o Occurrence) (*workflow.Expectation, error) {
	s := p.definition
	if !s.IsCoordinator() {
		scope, err := p.workflowScope(o)
		if err != nil {
			return nil, err
		}
		return scope.SLA(s.SLA)
	}
	c := &context{plan: p, Occurrence: o}
	return s.SLA.Resolve(o.Nominal, s.Properties, func(t workflow.Text) (string, error) {
		return c.evaluateTwice(t, workflow.WithSLAConstants(c.runScope()))
	})
}

func eventNamed(events []workflow.DataEvent, name string) *workflow.DataEvent {
	if i := slices.IndexFunc(events, func(e workflow.DataEvent) bool { return e.Name == name }); i >= 0 {
		return &events[i]
	}
	return nil
}
