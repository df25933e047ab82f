package cli

import (
	"fmt"
	"slices"
	"strings"

	"flowd/api/oozie/wire"
)

func (s *session) coordinatorColumns(job wire.Coordinator) []column {
	if s.has("verbose") {
		return []column{
			{"Job ID", 0, job.ID}, {"App Name", 0, job.Name}, {"App Path", 0, job.Path}, {"Console URL", 0, job.ConsoleURL},
			{"User", 0, job.User}, {"Group", 0, job.Group}, {"Concurrency", 0, job.Concurrency}, {"Frequency", 0, job.Frequency},
			{"Time Unit", 0, job.TimeUnit}, {"Time Zone", 0, job.TimeZone}, {"Time Out", 0, job.TimeOut},
			{"Started", 0, s.moment(job.StartTime)}, {"Next Materialize", 0, s.moment(job.NextMaterializedTime)},
			{"Status", 0, job.Status}, {"Last Action", 0, s.moment(job.LastAction)}, {"Ended", 0, s.moment(job.EndTime)},
		}
	}
	return slices.Insert(s.memberColumns(job, 10), 1, column{"App Name", 15, job.Name})
}

func (s *session) memberColumns(job wire.Coordinator, statusWidth int) []column {
	return []column{
		{"Job ID", 41, job.ID}, {"Status", statusWidth, job.Status}, {"Freq", 5, job.Frequency}, {"Unit", 13, job.TimeUnit},
		{"Started", 24, s.moment(job.StartTime)}, {"Next Materialized", 24, s.moment(job.NextMaterializedTime)},
	}
}

func (s *session) printCoordinator(job wire.Coordinator) {
	s.println("Job ID : ", cell(job.ID))
	s.ruler()
	s.labelled(12, "Job Name", job.Name, "App Path", job.Path, "Status", job.Status, "Start Time", s.minute(job.StartTime),
		"End Time", s.minute(job.EndTime), "Pause Time", s.minute(job.PauseTime), "Concurrency", job.Concurrency)
	s.ruler()
	s.titles(s.coordinatorActionColumns(wire.CoordinatorAction{}))
	if s.has("verbose") {
		s.ruler()
	}
	ruledRows(s, job.Actions, s.coordinatorActionColumns)
}

func (s *session) coordinatorActionColumns(a wire.CoordinatorAction) []column {
	if s.has("verbose") {
		return []column{
			{"ID", 0, a.ID}, {"Action Number", 0, a.ActionNumber}, {"Console URL", 0, a.ConsoleURL}, {"Error Code", 0, a.ErrorCode},
			{"Error Message", 0, a.ErrorMessage}, {"External ID", 0, a.ExternalID}, {"External Status", 0, a.ExternalStatus},
			{"Job ID", 0, a.CoordJobID}, {"Tracker URI", 0, a.TrackerURI}, {"Created", 0, s.moment(a.CreatedTime)},
			{"Nominal Time", 0, s.moment(a.NominalTime)}, {"Status", 0, a.Status}, {"Last Modified", 0, s.moment(a.LastModifiedTime)},
			{"Missing Dependencies", 0, firstMissing(a)},
		}
	}
	return []column{
		{"ID", 43, a.ID}, {"Status", 10, a.Status}, {"Ext ID", 37, a.ExternalID}, {"Err Code", 10, a.ErrorCode},
		{"Created", 21, s.minute(a.CreatedTime)}, {"Nominal Time", 21, s.minute(a.NominalTime)},
	}
}

// firstMissing gives the first missing path and the first missing partition.
func firstMissing(a wire.CoordinatorAction) string {
	path, _, _ := strings.Cut(string(a.MissingDependencies), "#")
	partition, _, _ := strings.Cut(string(a.PushMissingDependencies), "#")
	return strings.Trim(path+"#"+partition, "#")
}

func (s *session) printCoordinatorAction(a wire.CoordinatorAction) {
	s.println("ID : ", cell(a.ID))
	s.ruler()
	s.labelled(21, "Action Number", a.ActionNumber, "Console URL", a.ConsoleURL, "Error Code", a.ErrorCode,
		"Error Message", a.ErrorMessage, "External ID", a.ExternalID, "External Status", a.ExternalStatus, "Job ID", a.CoordJobID,
		"Tracker URI", a.TrackerURI, "Created", s.minute(a.CreatedTime), "Nominal Time", s.minute(a.NominalTime), "Status", a.Status,
		"Last Modified", s.minute(a.LastModifiedTime), "First Missing Dependency ", firstMissing(a))
	s.ruler()
}

func (s *session) printChangedActions(answer wire.Actions) {
	if len(answer.Actions) == 0 {
		s.println("No Actions match your criteria!")
	}
	s.listActions(answer, 2)
}

func (s *session) printIgnoredActions(answer wire.Actions) { s.listActions(answer, 3) }

func (s *session) listActions(answer wire.Actions, columnCount int) {
	for i, a := range answer.Actions {
		columns := []column{{"Action ID", 0, a.ID}, {"Nominal Time", 0, s.minute(a.NominalTime)}, {"Status", 0, a.Status}}[:columnCount]
		if i == 0 {
			s.titles(columns)
			s.ruler()
		}
		s.values(columns)
	}
}

func (s *session) printMissing(answer wire.MissingDependencies) {
	for _, action := range answer.Actions {
		fmt.Fprintln(s.Stdout, "\nCoordAction :", action.ID)
		if action.BlockedOn != "" {
			s.labelled(12, "Blocked on", action.BlockedOn)
		}
		for _, data := range action.DataSets {
			s.labelled(12, "Dataset", data.DataSet)
			s.println("Pending Dependencies : ")
			for _, missing := range data.Missing {
				s.println("\t  ", missing)
			}
			s.println()
		}
	}
}

func (s *session) bundleColumns(job wire.Bundle) []column {
	if s.has("verbose") {
		return []column{
			{"Job ID", 0, job.ID}, {"Bundle Name", 0, job.Name}, {"Bundle Path", 0, job.Path}, {"User", 0, job.User},
			{"Group", 0, job.Group}, {"Status", 0, job.Status}, {"Kickoff", 0, s.moment(job.KickoffTime)},
			{"Pause", 0, s.moment(job.PauseTime)}, {"Created", 0, s.moment(job.CreatedTime)}, {"Console URL", 0, job.ConsoleURL},
		}
	}
	return []column{
		{"Job ID", 41, job.ID}, {"Bundle Name", 15, job.Name}, {"Status", 10, job.Status}, {"Kickoff", 20, s.minute(job.KickoffTime)},
		{"Created", 20, s.minute(job.CreatedTime)}, {"User", 13, job.User}, {"Group", 13, job.Group},
	}
}

func (s *session) printBundle(job wire.Bundle) {
	kickoff := "null"
	if !job.KickoffTime.IsZero() {
		kickoff = datePatterns().java.Format(job.KickoffTime.Local()) // whatever zone is asked for
	}
	s.println("Job ID : ", cell(job.ID))
	s.ruler()
	s.labelled(9, "Job Name", job.Name, "App Path", job.Path, "Status", job.Status, "Kickoff time   ", kickoff)
	s.ruler()
	table(s, job.Coordinators, func(member wire.Coordinator) []column { return s.memberColumns(member, 15) })
}

func (s *session) printBulk(answer wire.Jobs) {
	if len(answer.Bulk) == 0 {
		s.println("Bulk request criteria did not match any coordinator actions")
	}
	for _, found := range answer.Bulk {
		if !s.has("verbose") {
			table(s, []wire.BulkResponse{found}, s.bulkColumns)
			continue
		}
		s.println("\nBundle Name : ", cell(found.Bundle.Name))
		s.ruler()
		s.labelled(17, "Bundle ID", found.Bundle.ID, "Coordinator Name", found.Coordinator.Name, "Coord Action ID", found.Action.ID,
			"Action Status", found.Action.Status, "External ID", found.Action.ExternalID, "Created Time", s.minute(found.Action.CreatedTime),
			"User", found.Bundle.User, "Error Message", found.Action.ErrorMessage)
		s.ruler()
	}
}

func (s *session) bulkColumns(found wire.BulkResponse) []column {
	return []column{
		{"Bundle Name", 13, found.Bundle.Name}, {"Bundle ID", 38, found.Bundle.ID}, {"Coord Name", 13, found.Coordinator.Name},
		{"Coord Action ID", 41, found.Action.ID}, {"Status", 10, found.Action.Status}, {"External ID", 38, found.Action.ExternalID},
		{"Created Time", 21, s.minute(found.Action.CreatedTime)}, {"Error Message", 38, found.Action.ErrorMessage},
	}
}
