package oozie

import (
	"cmp"
	"net/http"
	"strings"

	"flowd/api/oozie/wire"
	"flowd/internal/auth"
	"flowd/internal/service"
	"flowd/workflow"
	"flowd/workflow/oozie"
)

// source reads the application that a request's body names. Only admins submit, so the user is believed.
func (c *call) source() (service.Source, error) {
	properties, err := c.configuration()
	user := cmp.Or(c.param("doAs"), properties[workflow.UserProperty], c.param("user.name"), c.param("user"), auth.CallerOf(c.ctx).Name)
	return service.Source{Params: properties, User: user}, err
}

func (c *call) submit() error {
	source, err := c.source()
	if err != nil {
		return err
	}
	action, jobType := c.param("action"), c.param("jobtype")
	if jobType != "" {
		if source, err = proxySource(jobType, source); err != nil {
			return err
		}
	}
	kinds := oozie.NamedKinds(source.Params)
	var id string
	switch {
	case action == "dryrun":
		id, err = c.dryRun(source)
	case action != "" && action != "start":
		err = badValue("action", action, "start or dryrun")
	case jobType == "" && len(kinds) > 0 && kinds[0] != oozie.Workflow:
		id, err = c.submitSchedule(source, action == "start")
	default:
		id, err = c.submitWorkflow(service.SubmitRequest{Source: source, Hold: action == "" && jobType == ""})
	}
	if err != nil {
		return err
	}
	return c.jsonWithStatus(http.StatusCreated, wire.Submitted{ID: id})
}

func (c *call) submitWorkflow(request service.SubmitRequest) (id string, err error) {
	run, err := c.service.Submit(c.ctx, request)
	if err != nil {
		return "", err
	}
	return run.ID, nil
}

func (c *call) dryRun(source service.Source) (string, error) {
	rehearsal, err := c.service.DryRun(c.ctx, source)
	switch {
	case err != nil || rehearsal.Kind == oozie.Workflow:
		return wire.DryRunOK, err
	case rehearsal.Kind == oozie.Bundle:
		return rehearsal.Definition, nil
	}
	var text strings.Builder
	text.WriteString(rehearsal.Definition + "\n***actions for instance***")
	for _, run := range rehearsal.Runs {
		text.WriteString(wire.DryRunAction + rehearsedAction(run).String() + "\n")
	}
	return text.String(), nil
}

func (c *call) validate() error {
	data, err := c.body()
	if err != nil {
		return err
	}
	file := c.param("file")
	if len(data) == 0 && !strings.Contains(file, "://") {
		return refusef(codeBadXML, "the definition is empty; send it as the body, or name its URI in the parameter file")
	}
	if err := c.service.Validate(c.ctx, cmp.Or(file, "definition.xml"), data); err != nil {
		return err
	}
	return c.json(wire.Validated{Validate: "Valid workflow-app"}) // Oozie's words for all three kinds
}
