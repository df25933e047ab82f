package main

import (
	"fmt"
	"time"

	"github.com/spf13/cobra"

	"flowd/internal/client"
)

func newDeployCommand(g *globals) *cobra.Command {
	var flags sourceFlags
	var asJSON bool
	cmd := &cobra.Command{
		Use:     "deploy APP",
		Short:   "Register a workflow under its name, with its schedule",
		Example: "  flowd deploy daily-sales",
		Args:    cobra.MaximumNArgs(1),
		RunE: g.withBackend(func(cmd *cobra.Command, b backend, args []string) error {
			if flags.missing(args) {
				return usagef("name what to deploy: flowd deploy APP")
			}
			source, err := flags.source(args)
			if err != nil {
				return err
			}
			deployed, err := b.Deploy(cmd.Context(), source)
			if err != nil {
				return err
			}
			printWarnings(cmd.ErrOrStderr(), deployed.Warnings)
			if _, onServer := b.(*client.Client); !onServer && deployed.Schedule != nil {
				defer fmt.Fprintln(cmd.ErrOrStderr(), "Schedules fire only while 'flowd serve' runs on this data folder.")
			}
			if asJSON {
				return printJSON(cmd.OutOrStdout(), deployed)
			}
			fmt.Fprintf(cmd.OutOrStdout(), "Deployed %s, version %d.\n", deployed.Name, deployed.Version)
			if !deployed.NextRun.IsZero() {
				fmt.Fprintf(cmd.OutOrStdout(), "Its next run is at %s.\n", deployed.NextRun.Format(time.RFC3339))
			}
			return nil
		}),
	}
	flags.add(cmd)
	addJSONFlag(cmd, &asJSON)
	return cmd
}
