package service

import (
	"context"
	"strings"

	"flowd/internal/auth"
	"flowd/store"
	"flowd/workflow"
)

// SwitchAlerts turns SLA alerts off or on: those of a run and its steps, or those of a schedule's occurrences,
// also future ones, and of their runs. A selection without numbers or dates means all. SLAs are judged either way.
func (s *Service) SwitchAlerts(ctx context.Context, id string, selection Selection, on bool) error {
	action := "sla.disable"
	if on {
		action = "sla.enable"
	}
	if err := s.permit(ctx, auth.Operator, action, id); err != nil {
		return err
	}
	if _, err := s.store.Run(ctx, id); err == nil {
		if selection.Numbers+selection.Dates != "" || len(selection.Coordinators) > 0 {
			return invalidf("%s is a run, which has no occurrences or coordinators to select", id)
		}
		return s.store.AddAlertSwitches([]store.AlertSwitch{{Job: id, On: on}})
	}
	job, targets, err := s.targets(ctx, id)
	if err == nil {
		targets, err = selection.narrow(job, targets)
	}
	if err != nil {
		return err
	}
	selection.Statuses = workflow.OccurrenceStatuses // so that an empty selection is one of all
	var switches []store.AlertSwitch
	for _, target := range targets {
		filters, err := selection.filters(target)
		if err != nil {
			return err
		}
		for _, f := range filters {
			switches = append(switches, store.AlertSwitch{Job: target.ID, On: on, FirstNumber: f.FirstNumber, LastNumber: f.LastNumber, Nominal: f.Nominal})
		}
	}
	return s.store.AddAlertSwitches(switches)
}

// muted goes by the latest switch of the subject's run, or else by the latest that covers its occurrence.
func (s *Service) muted(ctx context.Context, record *workflow.SLARecord) (bool, error) {
	if record.Subject == workflow.SLAOfOccurrence {
		return s.occurrenceMuted(ctx, record.ID)
	}
	id, _, _ := strings.Cut(record.ID, "@")
	switches, err := s.store.AlertSwitches(ctx, id)
	if len(switches) > 0 || err != nil {
		return err == nil && !switches[0].On, err
	}
	run, err := s.store.Run(ctx, id)
	if err != nil || run.Occurrence == "" {
		return false, err
	}
	return s.occurrenceMuted(ctx, run.Occurrence)
}

func (s *Service) occurrenceMuted(ctx context.Context, id string) (bool, error) {
	scheduleID, number, _ := workflow.SplitOccurrenceID(id)
	switches, err := s.store.AlertSwitches(ctx, scheduleID)
	if len(switches) == 0 {
		return false, err
	}
	o, err := s.store.Occurrence(ctx, scheduleID, number)
	if err != nil {
		return false, err
	}
	for _, latest := range switches {
		if number >= latest.FirstNumber && (latest.LastNumber == 0 || number <= latest.LastNumber) && latest.Nominal.Holds(o.NominalTime) {
			return !latest.On, nil
		}
	}
	return false, nil
}
