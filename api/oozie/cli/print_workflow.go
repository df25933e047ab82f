package cli

import (
	"cmp"
	"net/http"

	"flowd/api/oozie/wire"
)

func (s *session) workflowColumns(job wire.Workflow) []column {
	if s.has("verbose") {
		return []column{
			{"Job ID", 0, job.ID}, {"App Name", 0, job.AppName}, {"App Path", 0, job.AppPath}, {"Console URL", 0, job.ConsoleURL},
			{"User", 0, job.User}, {"Group", 0, job.Group}, {"Run", 0, job.Run}, {"Created", 0, s.moment(job.CreatedTime)},
			{"Started", 0, s.moment(job.StartTime)}, {"Status", 0, job.Status}, {"Last Modified", 0, s.moment(job.LastModTime)},
			{"Ended", 0, s.moment(job.EndTime)},
		}
	}
	return []column{
		{"Job ID", 41, job.ID}, {"App Name", 13, job.AppName}, {"Status", 10, job.Status}, {"User", 10, job.User},
		{"Group", 10, job.Group}, {"Started", 24, s.minute(job.StartTime)}, {"Ended", 24, s.minute(job.EndTime)},
	}
}

func (s *session) printWorkflow(job wire.Workflow) {
	s.println("Job ID : ", cell(job.ID))
	s.ruler()
	s.labelled(14, "Workflow Name", job.AppName, "App Path", job.AppPath, "Status", job.Status, "Run", job.Run,
		"User", job.User, "Group", job.Group, "Created", s.moment(job.CreatedTime), "Started", s.moment(job.StartTime),
		"Last Modified", s.moment(job.LastModTime), "Ended", s.moment(job.EndTime), "CoordAction ID", job.ParentID)
	if len(job.Actions) == 0 {
		s.ruler()
	} else {
		s.println("\nActions")
		s.ruler()
		table(s, job.Actions, s.workflowActionColumns)
	}
	s.println()
}

func (s *session) workflowActionColumns(a wire.WorkflowAction) []column {
	if s.has("verbose") {
		return []column{
			{"ID", 0, a.ID}, {"Console URL", 0, a.ConsoleURL}, {"Error Code", 0, a.ErrorCode}, {"Error Message", 0, a.ErrorMessage},
			{"External ID", 0, a.ExternalID}, {"External Status", 0, a.ExternalStatus}, {"Name", 0, a.Name}, {"Retries", 0, a.Retries},
			{"Tracker URI", 0, a.TrackerURI}, {"Type", 0, a.Type}, {"Started", 0, s.moment(a.StartTime)}, {"Status", 0, a.Status},
			{"Ended", 0, s.moment(a.EndTime)},
		}
	}
	return []column{
		{"ID", 78, a.ID}, {"Status", 10, a.Status}, {"Ext ID", 23, a.ExternalID}, {"Ext Status", 11, a.ExternalStatus},
		{"Err Code", 10, a.ErrorCode},
	}
}

func (s *session) printWorkflowAction(a wire.WorkflowAction) {
	s.println("ID : ", cell(a.ID))
	s.ruler()
	s.labelled(18, "Console URL", a.ConsoleURL, "Error Code", a.ErrorCode, "Error Message", a.ErrorMessage,
		"External ID", a.ExternalID, "External Status", a.ExternalStatus, "Name", a.Name, "Retries", a.UserRetryCount,
		"Tracker URI", a.TrackerURI, "Type", a.Type, "Started", s.moment(a.StartTime), "Status", a.Status, "Ended", s.moment(a.EndTime))
	if s.has("verbose") {
		s.labelled(18, "External Stats", cmp.Or(a.Stats, "null"), "External ChildIDs", cmp.Or(a.ExternalChildIDs, "null"))
	}
	s.ruler()
}

func (s *session) printRetries(answer wire.Retries) {
	asSent := func(date wire.Date) string {
		if date.IsZero() {
			return "null"
		}
		return date.UTC().Format(http.TimeFormat)
	}
	s.println("ID : ", s.target)
	if len(answer.Retries) == 0 {
		s.println("No Retries")
	}
	for _, retry := range answer.Retries {
		s.ruler()
		s.labelled(15, "Attempt", retry.Attempt, "Start Time", asSent(retry.StartTime), "End Time", asSent(retry.EndTime))
		if retry.ConsoleURL != "" {
			s.labelled(15, "Console URL", retry.ConsoleURL)
		}
	}
	s.ruler()
}

func (s *session) printRuns(answer wire.Runs) {
	if len(answer.Workflows) == 0 {
		return
	}
	table(s, answer.Workflows, func(job wire.Workflow) []column {
		return []column{
			{"Job ID", 41, job.ID}, {"Status", 10, job.Status}, {"Started", 24, s.minute(job.StartTime)}, {"Ended", 24, s.minute(job.EndTime)},
		}
	})
}
