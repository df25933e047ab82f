package oozie

import (
	"cmp"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"time"

	"flowd/api/oozie/wire"
	"flowd/internal/service"
	"flowd/workflow"
	"flowd/workflow/calendar"
)

const (
	defaultSLAs      = 1000
	defaultSLAEvents = 100
	// commitLag is more than the time from a change of an SLA to its commit.
	commitLag = 5 * time.Second
)

func withSLAActions(actions map[string]handler) map[string]handler {
	actions["sla-enable"], actions["sla-disable"] = switchAlerts(true), switchAlerts(false)
	actions["sla-change"] = func(*call) error {
		return unsupported("action=sla-change", "change the <sla:info> of the definition, and update the job")
	}
	return actions
}

func switchAlerts(on bool) handler {
	return func(c *call) error {
		selection, _, err := c.selection()
		if err != nil {
			return err
		}
		if selection.Coordinators = splitList(c.param("coordinators")); strings.EqualFold(selection.Numbers, "all") {
			selection.Numbers = ""
		}
		return c.service.SwitchAlerts(c.ctx, c.id, selection, on)
	}
}

func (c *call) slaReader(filter service.SLAFilter) func(service.Window) ([]workflow.SLARecord, int, error) {
	return func(page service.Window) ([]workflow.SLARecord, int, error) {
		filter.Offset, filter.Limit = page.Offset, page.Limit
		found, err := c.service.SLAs(c.ctx, filter)
		return found.SLAs, found.Total, err
	}
}

// findSLAs reads the records that pass a filter, in which an id and a parent are alternatives, as in Oozie.
func (c *call) findSLAs(filter service.SLAFilter) ([]workflow.SLARecord, error) {
	if len(filter.IDs) == 0 || len(filter.Parents) == 0 {
		return readAll(c.slaReader(filter))
	}
	byID, byParent := filter, filter
	byID.Parents, byParent.IDs = nil, nil
	named, badID := readAll(c.slaReader(byID))
	children, badParent := readAll(c.slaReader(byParent))
	children = keep(children, func(r *workflow.SLARecord) bool { return !slices.Contains(filter.IDs, r.ID) })
	return append(named, children...), cmp.Or(badID, badParent)
}

// slaTimes are the times by which a list can be sorted, and bounded as in actualend_after.
var slaTimes = map[string]func(*workflow.SLARecord) time.Time{
	"nominal":       func(r *workflow.SLARecord) time.Time { return r.Expected.Nominal },
	"expectedstart": func(r *workflow.SLARecord) time.Time { return r.Expected.Start },
	"expectedend":   func(r *workflow.SLARecord) time.Time { return r.Expected.End },
	"actualstart":   func(r *workflow.SLARecord) time.Time { return r.Started },
	"actualend":     func(r *workflow.SLARecord) time.Time { return r.Ended },
	"lastmodified":  func(r *workflow.SLARecord) time.Time { return r.Modified },
}

// slaTest takes the names of a filter that the store does not know.
func slaTest(f *filter) func(*workflow.SLARecord) bool {
	users, jobStatuses := f.list("user_name"), f.list("job_status")
	subjects := among(f, "app_type", f.list("app_type"), []workflow.SLASubject{workflow.SLAOfRun, workflow.SLAOfStep, workflow.SLAOfOccurrence})
	events := among(f, "event_status", f.list("event_status"), append([]workflow.SLAEvent{"ALL"}, workflow.SLAEvents...))
	spans := map[string]service.Span{}
	for name := range slaTimes {
		if span := (service.Span{From: f.time(name + "_after"), To: f.time(name + "_before")}); span != (service.Span{}) {
			spans[name] = span
		}
	}
	return func(r *workflow.SLARecord) bool {
		for name, span := range spans {
			if t := slaTimes[name](r); t.IsZero() || !span.Holds(t) {
				return false
			}
		}
		return allows(users, r.User) && allows(jobStatuses, r.JobStatus) && allows(subjects, r.Subject) &&
			(allows(events, "ALL") || slices.ContainsFunc(r.Events, func(e workflow.SLAEvent) bool { return allows(events, e) }))
	}
}

func (c *call) listSLAs() error {
	text, missing := c.required("filter")
	window, badWindow := c.window(defaultSLAs)
	f := parseFilter(text, codeBadValue)
	filter := service.SLAFilter{
		IDs: f.list("id"), Parents: f.list("parent_id"), Names: f.list("app_name"),
		Statuses: among(f, "sla_status", f.list("sla_status"), workflow.SLAStatuses),
		Nominal:  service.Span{From: f.time("nominal_start"), To: f.time("nominal_end")},
	}
	bundles, wanted := f.list("bundle"), slaTest(f)
	sortBy := strings.ToLower(cmp.Or(c.param("sortby"), "nominalTime"))
	key := slaTimes[strings.TrimSuffix(strings.TrimSuffix(sortBy, "ts"), "time")]
	if key == nil {
		return badValue("sortby", sortBy, "nominalTime, expectedStart, expectedEnd, actualStart, actualEnd or lastModified")
	}
	if err := cmp.Or(missing, badWindow, f.finish()); err != nil {
		return err
	}
	var err error
	if len(bundles) > 0 {
		if filter.Parents, err = c.membersOf(bundles, filter.Parents); err != nil {
			return err
		}
	}
	found, err := c.findSLAs(filter)
	if err != nil {
		return err
	}
	found = keep(found, wanted)
	slices.SortStableFunc(found, func(a, b workflow.SLARecord) int { return key(&a).Compare(key(&b)) })
	if strings.EqualFold(c.param("order"), "desc") {
		slices.Reverse(found)
	}
	return c.json(wire.SLAs{Summaries: each(cut(found, window), c.summaryOf)})
}

// membersOf gives the ids of the coordinators of some bundles, of those among some ids if there are any.
// The list is never empty, which would select all.
func (c *call) membersOf(refs, only []string) ([]string, error) {
	bundles, err := c.bundlesNamed(refs)
	ids := []string{"none"}
	for _, bundle := range bundles {
		for _, member := range bundle.Members {
			if allows(only, member.ID) {
				ids = append(ids, member.ID)
			}
		}
	}
	return ids, err
}

func (c *call) summaryOf(r *workflow.SLARecord) wire.SLASummary {
	at := func(t time.Time) wire.Instant {
		return wire.Instant{Time: t.In(c.zone), AsDate: c.param("timezone") != ""}
	}
	delay := func(expected, actual time.Time) *int64 {
		if expected.IsZero() || actual.IsZero() {
			return nil
		}
		return new(int64(actual.Sub(expected).Minutes()))
	}
	s := wire.SLASummary{
		ID: wire.Text(r.ID), ParentID: wire.Text(r.ParentID), AppName: wire.Text(r.Name), AppType: wire.Text(r.Subject), User: wire.Text(r.User),
		NominalTime: at(r.Expected.Nominal), ExpectedStart: at(r.Expected.Start), ActualStart: at(r.Started),
		ExpectedEnd: at(r.Expected.End), ActualEnd: at(r.Ended), LastModified: at(r.Modified),
		ExpectedDuration: cmp.Or(r.Expected.Duration.Milliseconds(), -1), ActualDuration: -1,
		StartDelay: delay(r.Expected.Start, r.Started), EndDelay: delay(r.Expected.End, r.Ended),
		JobStatus: wire.Text(r.JobStatus), SLAStatus: wire.Text(r.Status),
		EventStatus: wire.Text(strings.Join(each(r.Events, func(e *workflow.SLAEvent) string { return string(*e) }), ",")),
	}
	if !r.Started.IsZero() && !r.Ended.IsZero() {
		if s.ActualDuration = r.Ended.Sub(r.Started).Milliseconds(); r.Expected.Duration > 0 {
			s.DurationDelay = delay(r.Started.Add(r.Expected.Duration), r.Ended)
		}
	}
	return s
}

// listSLAEvents serves the event log of version 1 from the latest state of each SLA. An event's sequence id
// is the second of that state, so a poller may see an event twice, but misses none.
func (c *call) listSLAEvents() error {
	after, badAfter := c.number("gt-sequence-id")
	limit, badLimit := c.number("max-events")
	f := parseFilter(c.param("filter"), codeBadValue)
	filter := service.SLAFilter{IDs: f.all("jobid"), Names: f.all("appname")}
	if err := cmp.Or(badAfter, badLimit, f.finish()); err != nil {
		return err
	}
	settled := time.Now().Add(-commitLag).Unix()
	found, _, err := readWindow(window{size: maxScan}, c.slaReader(filter))
	if err != nil {
		return err
	}
	last := int64(after)
	found = keep(found, func(r *workflow.SLARecord) bool { return r.Modified.Unix() > last })
	slices.SortStableFunc(found, func(a, b workflow.SLARecord) int { return a.Modified.Compare(b.Modified) })
	message := newElement("", "sla-message")
	for i, r := range found {
		// A page ends between two seconds, since the next one begins after its last.
		if i >= cmp.Or(max(limit, 0), defaultSLAEvents) && r.Modified.Unix() > last {
			break
		}
		last = r.Modified.Unix()
		addSLAEvent(message.add("event"), &r)
	}
	message.addTexts("last-sequence-id", strconv.FormatInt(max(int64(after), min(last, settled)), 10))
	c.send(http.StatusOK, "application/xml;charset=UTF-8", []byte(message.String()+"\n"))
	return nil
}

func addSLAEvent(event element, r *workflow.SLARecord) {
	written := func(t time.Time) string {
		if t.IsZero() {
			return ""
		}
		return calendar.UTC.Format(t)
	}
	kind, status := "status", "FAILED"
	switch {
	case r.Started.IsZero() && r.Ended.IsZero():
		kind, status = "registration", "CREATED"
	case r.Ended.IsZero():
		status = "STARTED"
	case r.JobStatus == string(workflow.RunSucceeded), r.JobStatus == string(workflow.RunKilled):
		status = r.JobStatus
	}
	event.addTexts("sequence-id", strconv.FormatInt(r.Modified.Unix(), 10))
	event.add(kind).addTexts("sla-id", r.ID, "app-type", string(r.Subject), "app-name", r.Name, "user", r.User, "parent-sla-id", r.ParentID,
		"expected-start", written(r.Expected.Start), "expected-end", written(r.Expected.End),
		"status-timestamp", written(cmp.Or(r.Ended, r.Started, r.Modified)), "job-status", status)
}
