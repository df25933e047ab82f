package oozie

import (
	"cmp"
	"slices"
	"strconv"
	"strings"
	"time"

	"flowd/internal/xmltree"
	"flowd/workflow"
	"flowd/workflow/calendar"
	"flowd/workflow/el"
	"flowd/workflow/schedule"
)

// Oozie's defaults for a coordinator's controls.
const (
	defaultTimeout     = 120 * time.Minute
	defaultConcurrency = 1
	defaultThrottle    = 12
)

// century is the longest wait that is not one for ever.
const century = 100 * 365 * 24 * time.Hour

type coordinatorReader struct {
	Submission
	schedule *workflow.Schedule
	texts    schedule.Submission
	datasets map[string]workflow.Dataset
	// included lists the files of datasets that have been read.
	included []string
}

// ReadCoordinator reads and validates a coordinator. Its errors match workflow.ErrInvalid.
func ReadCoordinator(submission Submission) (*workflow.Schedule, error) {
	root, err := submission.parse(Coordinator)
	if err != nil {
		return nil, err
	}
	s := &workflow.Schedule{Position: submission.at(root), Submitted: submission.Properties}
	r := &coordinatorReader{Submission: submission, schedule: s, datasets: map[string]workflow.Dataset{}}
	if r.Member != "" && root.Space == namespacePrefix+"coordinator:0.1" {
		return nil, s.Position.Problemf(codeOldMember, "a bundle cannot start a coordinator of version 0.1; use 0.2 or later")
	}
	stages := []func(*xmltree.Element) error{
		r.readProperties, r.readFrequency, r.readName, r.readBounds, r.readControls, r.readDatasets, r.readEvents, r.readAction,
	}
	for _, stage := range stages {
		if err := stage(root); err != nil {
			return nil, err
		}
	}
	return s, r.checkTimes()
}

// readProperties adds the defaults of <parameters> after the expansion, as Oozie does.
func (r *coordinatorReader) readProperties(root *xmltree.Element) (err error) {
	values, _, err := r.withDefaults(Coordinator)
	if err != nil {
		return err
	}
	if name := reservedName(values, schedule.IsTimeField); name != "" {
		return workflow.Position{}.Problemf(codeBadProperty, "%s: "+reservedMessage, codeReservedProperty, name)
	}
	if r.schedule.Properties, err = Expand(values); err != nil {
		return err
	}
	if _, err := r.readParameters(root.Child("parameters"), r.schedule.Properties); err != nil {
		return err
	}
	r.texts = schedule.Submission{Schedule: r.schedule, File: r.File}
	r.texts.Notation, err = notationOf(r.schedule.Properties)
	return err
}

func notationOf(properties map[string]string) (calendar.Notation, error) {
	notation, err := calendar.NotationIn(properties[workflow.ProcessingZoneProperty])
	if err != nil {
		return notation, workflow.Position{}.Problemf(schedule.CodeBadAttribute, "%s: %v", workflow.ProcessingZoneProperty, err)
	}
	return notation, nil
}

func (r *coordinatorReader) readFrequency(root *xmltree.Element) error {
	text, period, err := r.texts.Frequency(attribute(root, "frequency"))
	switch {
	case err != nil:
		return err
	case period.Count > 0:
		r.schedule.Every = period
		return nil
	case !strings.ContainsAny(text, " @"):
		return r.at(root).Problemf(schedule.CodeBadAttribute,
			"frequency must be a number of minutes above 0, a call such as ${coord:days(1)} or a cron expression, not %q", text)
	}
	if _, err := calendar.ParseQuartz(text, time.UTC); err != nil {
		return r.at(root).Problemf(schedule.CodeBadAttribute, "frequency: %v", err)
	}
	r.schedule.Quartz = text
	return nil
}

func (r *coordinatorReader) readName(root *xmltree.Element) (err error) {
	s := r.schedule
	if s.Name = r.Member; s.Name != "" {
		return nil
	}
	written := attribute(root, "name").Value
	if s.Name, err = el.Evaluate(written, schedule.PropertyScope(s.Properties)); err != nil {
		return r.at(root).Problemf(codeBadProperty, "name: %v%s", err, workflow.Remedy(err, "", "", s.Properties, s.Submitted))
	}
	if s.Name == "" {
		return r.at(root).Problemf(schedule.CodeBadAttribute, "the coordinator's name is empty")
	}
	return nil
}

func (r *coordinatorReader) readBounds(root *xmltree.Element) (err error) {
	s := r.schedule
	if s.Start, err = readTime(r.texts, r.texts.Text, root, "start"); err != nil {
		return err
	}
	if s.End, err = readTime(r.texts, r.texts.Text, root, "end"); err != nil {
		return err
	}
	s.Timezone, err = readZone(r.texts, root)
	return err
}

func badAttribute(texts schedule.Submission, e *xmltree.Element, format string, args ...any) error {
	return workflow.Position{File: texts.File, Line: e.Line}.Problemf(schedule.CodeBadAttribute, format, args...)
}

func readTime(texts schedule.Submission, evaluate func(workflow.Text) (string, error), e *xmltree.Element, name string) (time.Time, error) {
	written, err := evaluate(attribute(e, name))
	if err != nil {
		return time.Time{}, err
	}
	t, err := texts.Notation.Parse(written)
	if err != nil {
		return t, badAttribute(texts, e, "%s: %v%s", name, err, zoneHint(written, texts.Notation))
	}
	return t.UTC(), nil
}

// zoneHint explains a time that is written in another processing zone.
func zoneHint(written string, notation calendar.Notation) string {
	zone := "UTC"
	if !strings.HasSuffix(written, "Z") {
		zone = "GMT" + written[max(0, len(written)-len("+0800")):]
	}
	if other, err := calendar.NotationIn(zone); err == nil && other != notation {
		if _, err := other.Parse(written); err == nil {
			return "; to write times that way, set " + workflow.ProcessingZoneProperty + " to " + zone
		}
	}
	return ""
}

func readZone(texts schedule.Submission, e *xmltree.Element) (string, error) {
	zone, err := texts.Text(attribute(e, "timezone"))
	if err != nil {
		return "", err
	}
	if _, err := calendar.JavaZone(zone); err != nil {
		return "", badAttribute(texts, e, "timezone: %v", err)
	}
	return zone, nil
}

func (r *coordinatorReader) readControls(root *xmltree.Element) (err error) {
	e, c := root.Child("controls"), &r.schedule.Controls
	c.CatchUp = workflow.CatchUpAll
	if c.Timeout, err = r.readTimeout(e.Child("timeout")); err != nil {
		return err
	}
	if c.Concurrency, err = r.number(text(e.Child("concurrency")), "concurrency", defaultConcurrency); err != nil {
		return err
	}
	c.Concurrency = max(c.Concurrency, workflow.Unlimited)
	if c.Throttle, err = r.number(text(e.Child("throttle")), "throttle", defaultThrottle); err != nil {
		return err
	}
	if c.Throttle < 1 || c.Throttle > workflow.MaxThrottle {
		c.Throttle = workflow.MaxThrottle
	}
	order, err := r.texts.Text(text(e.Child("execution")))
	c.Execution = cmp.Or(workflow.Execution(strings.ToUpper(order)), workflow.FIFO)
	if !slices.Contains([]workflow.Execution{workflow.FIFO, workflow.LIFO, workflow.LastOnly, workflow.OnTimeOnly}, c.Execution) {
		return badAttribute(r.texts, e.Child("execution"), "execution must be FIFO, LIFO, LAST_ONLY or NONE, not %q", order)
	}
	return err
}

// timeoutUnits gives the length of a unit in a timeout.
var timeoutUnits = map[calendar.Unit]time.Duration{
	calendar.Minute: time.Minute, calendar.Day: 24 * time.Hour, calendar.Month: 30 * 24 * time.Hour,
}

func (r *coordinatorReader) readTimeout(e *xmltree.Element) (time.Duration, error) {
	written, period, err := r.texts.Frequency(text(e))
	unit := timeoutUnits[period.Unit]
	switch {
	case err != nil || written == "":
		return defaultTimeout, err
	case unit == 0 || period.Aligned:
		return 0, badAttribute(r.texts, e, "timeout must be a number of minutes or a call such as ${coord:hours(6)}, not %q", e.Text)
	case period.Count < 0 || period.Count > int(century/unit):
		return workflow.Unlimited, nil
	}
	return time.Duration(period.Count) * unit, nil
}

func (r *coordinatorReader) number(t workflow.Text, name string, fallback int) (int, error) {
	written, err := r.texts.Text(t)
	if err != nil || written == "" {
		return fallback, err
	}
	n, err := strconv.ParseInt(written, 10, 32)
	if err != nil {
		return 0, workflow.Position{File: r.File, Line: t.Line}.Problemf(schedule.CodeBadAttribute, "%s must be a whole number, not %q", name, written)
	}
	return int(n), nil
}

func (r *coordinatorReader) readAction(root *xmltree.Element) error {
	s, action := r.schedule, root.Child("action")
	e := action.Child("workflow")
	path, err := r.texts.Text(text(e.Child("app-path")))
	if err != nil {
		return err
	}
	if path == "" {
		return badAttribute(r.texts, e.Child("app-path"), "app-path is empty")
	}
	s.AppPath = workflow.Text{Value: path, Line: e.Child("app-path").Line}
	for _, property := range propertiesIn(e.Child("configuration")) {
		name, err := r.texts.Text(property.Name)
		if err = cmp.Or(err, r.texts.CheckValue(property.Value)); err != nil {
			return err
		}
		s.Configuration = append(s.Configuration, workflow.Property{Name: workflow.Plain(name), Value: property.Value})
	}
	s.SLA = r.readSLA(action)
	for _, t := range s.SLA.Texts() {
		if err := r.texts.CheckSLA(t); err != nil {
			return err
		}
	}
	return nil
}

func (r *coordinatorReader) checkTimes() error {
	s := r.schedule
	plan, err := schedule.New(s)
	switch {
	case err != nil:
		return err
	case !s.Start.Before(s.End):
		return s.Position.Problemf(schedule.CodeBadAttribute, "start (%s) must be earlier than end (%s)", plan.Notation.Format(s.Start), plan.Notation.Format(s.End))
	case s.Quartz == "":
		return nil
	case plan.From(s.Start).IsZero():
		return s.Position.Problemf(schedule.CodeBadAttribute, "the frequency %q makes no run between start and end", s.Quartz)
	}
	for month := range 12 {
		if t := s.Start.AddDate(0, month, 0); t.In(plan.Zone).Hour() != t.In(plan.Notation.Zone).Hour() {
			r.warn(s.Position.Problemf("", "a coordinator's cron is matched in %s, not in its timezone, %s", plan.Notation.Zone, s.Timezone))
			break
		}
	}
	return nil
}

func (r *coordinatorReader) warn(warning *workflow.Problem) {
	r.schedule.Warnings = append(r.schedule.Warnings, *warning)
}
