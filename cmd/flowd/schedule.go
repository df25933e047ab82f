package main

import "github.com/spf13/cobra"

func newScheduleCommand(g *globals) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "schedule",
		Short: "Look at and control schedules, coordinators and bundles",
		// Cobra refuses an unknown subcommand only if the parent can run.
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error { return cmd.Help() },
	}
	cmd.AddCommand(newSchedulePreviewCommand(g), newScheduleListCommand(g), newScheduleShowCommand(g))
	cmd.AddCommand(newScheduleControlCommands(g)...)
	return cmd
}
