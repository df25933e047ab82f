package oozie

import (
	"cmp"
	"errors"
	"strconv"
	"strings"

	"flowd/api/oozie/wire"
	"flowd/internal/auth"
	"flowd/internal/service"
	"flowd/workflow"
	"flowd/workflow/oozie"
)

// codeBadChange is Oozie's for a value of action=change.
const codeBadChange = "E1015"

// submitSchedule starts a coordinator in any case. A bundle waits for its kick-off time unless it is started.
func (c *call) submitSchedule(source service.Source, start bool) (id string, err error) {
	source.Force = true // Oozie does not look into a coordinator's workflow either, and its clients have no way to insist
	job, err := c.service.SubmitSchedule(c.ctx, source)
	if err != nil {
		return "", err
	}
	if start && job.Kind == workflow.BundleKind {
		_, err = c.service.ControlSchedule(c.ctx, job.ScheduleID, service.StartSchedule)
	}
	return job.ScheduleID, err
}

func control(verb service.ScheduleVerb) handler {
	return func(c *call) error {
		_, err := c.service.ControlSchedule(c.ctx, c.id, verb)
		return err
	}
}

// resumeSchedule leaves a pause as it is, which the service would end if there were no suspension.
func (c *call) resumeSchedule() error {
	job, err := c.scheduleRecord(c.id)
	if err == nil && !job.Suspended && job.Status != workflow.ScheduleSuspended && job.Status != workflow.SchedulePrepSuspended {
		return auth.Need(c.ctx, auth.Operator)
	}
	return control(service.ResumeSchedule)(c)
}

// changeActions changes the actions that the request names and lists them, or else changes the whole job.
func (c *call) changeActions(some func(service.Selection) ([]workflow.Occurrence, error), whole handler) error {
	selection, named, err := c.selection()
	if err != nil {
		return err
	}
	if !named {
		return whole(c)
	}
	changed, err := some(selection)
	if errors.Is(err, workflow.ErrNotFound) {
		_, err = c.status() // that no action matches is no fault, if there is such a job
	}
	if err != nil {
		return err
	}
	return c.json(wire.Actions{Actions: each(changed, c.occurrenceOf)})
}

func (c *call) killCoordinator() error {
	return c.changeActions(func(selection service.Selection) ([]workflow.Occurrence, error) {
		return c.service.KillOccurrences(c.ctx, c.id, selection)
	}, control(service.KillSchedule))
}

func (c *call) ignore() error {
	if c.param("scope") == "" {
		c.query.Del("type") // the client sends it for a whole job too
	}
	return c.changeActions(func(selection service.Selection) ([]workflow.Occurrence, error) {
		return c.service.IgnoreOccurrences(c.ctx, c.id, selection)
	}, func(c *call) error {
		_, err := c.service.ChangeSchedule(c.ctx, c.id, service.ScheduleChange{Status: workflow.ScheduleIgnored})
		return err
	})
}

func (c *call) rerun(selection service.Selection) ([]workflow.Occurrence, error) {
	request := service.OccurrenceRerun{Selection: selection}
	if err := c.flags(map[string]*bool{"refresh": &request.Refresh, "nocleanup": &request.NoCleanup, "failed": &request.FailedOnly}); err != nil {
		return nil, err
	}
	return c.service.RerunOccurrences(c.ctx, c.id, request)
}

func (c *call) rerunCoordinator() error {
	return c.changeActions(c.rerun, func(*call) error { return refusef(codeMissingParameter, "Missing parameter [scope]") })
}

func (c *call) rerunBundle() error {
	selection := service.Selection{Coordinators: splitList(c.param("coord-scope")), Dates: c.param("date-scope")}
	if selection.Dates == "" {
		// Oozie then takes each coordinator's whole span.
		selection.Statuses = workflow.OccurrenceStatuses
	}
	_, err := c.rerun(selection)
	if errors.Is(err, workflow.ErrNotFound) {
		if _, err = c.status(); err == nil {
			return refusef(codeNoAction, "no action of %s has such a nominal time", c.id)
		}
	}
	return err
}

func (c *call) changeSchedule() error {
	value, err := c.required("value")
	if err != nil {
		return err
	}
	var change service.ScheduleChange
	seen := map[string]bool{}
	for pair := range strings.SplitSeq(strings.TrimRight(value, ";"), ";") {
		name, text, assigned := strings.Cut(pair, "=")
		name, text = strings.ToLower(strings.TrimSpace(name)), strings.TrimSpace(text)
		if !assigned || seen[name] || !readChange(&change, name, text) {
			return refusef(codeBadChange, "Invalid change value [%s]; give each of endtime=TIME, pausetime=TIME (or nothing), "+
				"concurrency=NUMBER and status=STATUS once at most, with times such as 2024-01-31T09:30Z", pair)
		}
		seen[name] = true
	}
	_, err = c.service.ChangeSchedule(c.ctx, c.id, change)
	return err
}

func readChange(change *service.ScheduleChange, name, text string) (ok bool) {
	t, isTime := parseTime(text)
	if isTime {
		text = t.Format("2006-01-02T15:04:05Z")
	}
	switch name {
	case "endtime":
		change.End = text
		return isTime
	case "pausetime":
		if text == "''" { // as Oozie's manual writes none
			text = ""
		}
		change.PauseTime = &text
		return isTime || text == ""
	case "concurrency":
		n, err := strconv.Atoi(text)
		change.Concurrency = &n
		return err == nil
	case "status":
		change.Status = workflow.ScheduleStatus(strings.ToUpper(text))
		return text != ""
	}
	return false
}

func (c *call) updateSchedule() error {
	dryRun, showDiff := false, true
	properties, err := c.configuration()
	if err = cmp.Or(err, c.flags(map[string]*bool{"dryrun": &dryRun, "diff": &showDiff})); err != nil {
		return err
	}
	delete(properties, workflow.UserProperty) // the client adds it, and a job keeps its user
	source := service.Source{Params: properties}
	if len(oozie.NamedKinds(properties)) > 0 {
		if source.App, _, err = oozie.AppPath(properties); err != nil {
			return err
		}
	}
	diff, err := c.service.DryRunUpdate(c.ctx, c.id, source)
	if !dryRun {
		_, err = c.service.UpdateSchedule(c.ctx, c.id, source) // it finds the same faults, and audits a refusal
	}
	if err != nil {
		return err
	}
	var answer wire.Updated
	if showDiff {
		answer.Update.Diff = diff
	}
	return c.json(answer)
}
