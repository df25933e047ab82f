package service

import (
	"context"

	"flowd/internal/auth"
	"flowd/workflow"
	"flowd/workflow/timetable"
)

// Lack is what one input of a coordinator is missing.
type Lack struct {
	Input   string
	Missing []string
}

// Lacks divides what an occurrence is missing among its coordinator's inputs.
func (s *Service) Lacks(ctx context.Context, o *workflow.Occurrence) (lacks []Lack, err error) {
	if err := auth.Need(ctx, auth.Viewer); err != nil {
		return nil, err
	}
	definition, err := s.schedules.keeper.Define(ctx, o.ScheduleID, o.Version)
	if err != nil {
		return nil, err
	}
	inputs, err := definition.Plan.Inputs(timetable.Subject(o))
	missing := map[string]bool{}
	for _, target := range o.Missing {
		missing[target] = true
	}
	secrets := propertiesOf(definition.Schedule).Secrets()
	for _, input := range inputs {
		lack := Lack{Input: input.Name, Missing: input.Unresolved}
		for _, instance := range input.Instances {
			if target := secrets.Mask(string(instance.Target)); missing[target] {
				lack.Missing = append(lack.Missing, target)
			}
		}
		if len(lack.Missing) > 0 {
			lacks = append(lacks, lack)
		}
	}
	return lacks, err
}

// SelectOccurrences reads the occurrences of one schedule that a request to change them would reach.
func (s *Service) SelectOccurrences(ctx context.Context, ref string, selection Selection) ([]workflow.Occurrence, error) {
	if err := auth.Need(ctx, auth.Viewer); err != nil {
		return nil, err
	}
	job, err := s.findSchedule(ctx, ref)
	if err != nil {
		return nil, err
	}
	chosen, err := s.choose(ctx, job, selection)
	if err != nil {
		return nil, err
	}
	return chosen, s.explain(ctx, &job, chosen, false)
}
