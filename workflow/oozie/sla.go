package oozie

import (
	"strings"

	"flowd/internal/xmltree"
	"flowd/workflow"
)

func isSLA(e *xmltree.Element) bool {
	return e.Name == "info" && strings.HasPrefix(e.Space, namespacePrefix+"sla:")
}

// readSLA reads the <sla:info> in an element, if there is one. Version 0.1 has no alert events, and so sends no alerts.
func (s Submission) readSLA(parent *xmltree.Element) *workflow.SLA {
	e := parent.Child("info")
	if e == nil || !isSLA(e) {
		return nil
	}
	return &workflow.SLA{
		Position:        s.at(e),
		NominalTime:     text(e.Child("nominal-time")),
		ShouldStart:     text(e.Child("should-start")),
		ShouldEnd:       text(e.Child("should-end")),
		MaxDuration:     text(e.Child("max-duration")),
		ImpliedDuration: true,
		Alerts:          text(e.Child("alert-events")),
		Contacts:        text(e.Child("alert-contact")),
		Message:         text(e.Child("notification-msg")),
		UpstreamApps:    text(e.Child("upstream-apps")),
	}
}
