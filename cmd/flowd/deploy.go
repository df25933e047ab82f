package main

import (
	"fmt"
	"time"

	"github.com/spf13/cobra"

	"flowd/workflow"
)

func newDeployCommand(g *globals) *cobra.Command {
	var flags sourceFlags
	var asNew, force, asJSON bool
	cmd := &cobra.Command{
		Use:   "deploy APP",
		Short: "Register a workflow with its schedule, or start a coordinator or a bundle",
		Example: "  flowd deploy daily-sales\n  flowd deploy apps/etl/coordinator.xml -c job.properties\n" +
			"  flowd deploy apps/etl -c job.properties --allow 'day=\\d{8}'",
		Args: cobra.MaximumNArgs(1),
		RunE: g.withBackend(func(cmd *cobra.Command, b backend, args []string) error {
			if flags.missing(args) {
				return usagef("name what to deploy: flowd deploy APP")
			}
			source, err := g.source(cmd.Context(), b, &flags, args)
			if err != nil {
				return err
			}
			source.Force = force
			deploy := b.Deploy
			if asNew {
				deploy = b.SubmitSchedule
			}
			deployed, err := deploy(cmd.Context(), source)
			if err != nil {
				return err
			}
			return printDeployment(cmd, b, deployed, asJSON)
		}),
	}
	flags.add(cmd)
	cmd.Flags().BoolVar(&asNew, "new", false, "start a coordinator or a bundle as a new job, in place of updating one of its name and path")
	flags.addAllow(cmd)
	cmd.Flags().BoolVar(&force, "force", false, "deploy even if the check finds errors")
	addJSONFlag(cmd, &asJSON)
	return cmd
}

func printDeployment(cmd *cobra.Command, b backend, deployed *workflow.Deployment, asJSON bool) error {
	printWarnings(cmd.ErrOrStderr(), deployed.Warnings)
	if deployed.ScheduleID != "" {
		defer remindOfServer(cmd, b)
	}
	w, name := cmd.OutOrStdout(), printable(deployed.Name)
	switch {
	case asJSON:
		return printJSON(w, deployed)
	case deployed.Kind == workflow.WorkflowKind:
		fmt.Fprintf(w, "Deployed %s, version %d.\n", name, deployed.Version)
	case deployed.Version == 1:
		fmt.Fprintf(w, "Deployed the %s %s as %s.\n", deployed.Kind, name, deployed.ScheduleID)
	default:
		fmt.Fprintf(w, "Updated the %s %s (%s) to version %d.\n", deployed.Kind, name, deployed.ScheduleID, deployed.Version)
	}
	switch status := deployed.ScheduleStatus; {
	case !deployed.NextRun.IsZero() && deployed.NextRun.Before(deployed.Deployed):
		fmt.Fprintf(w, "It catches up from %s.\n", deployed.NextRun.Format(time.RFC3339))
	case !deployed.NextRun.IsZero():
		fmt.Fprintf(w, "Its next run is at %s.\n", deployed.NextRun.Format(time.RFC3339))
	case status != "" && status != workflow.ScheduleRunning && status != workflow.SchedulePrep:
		fmt.Fprintf(w, "Its schedule is %s.\n", status)
	}
	return nil
}
