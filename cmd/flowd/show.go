package main

import (
	"fmt"

	"github.com/spf13/cobra"
)

func newShowCommand(g *globals) *cobra.Command {
	var asJSON bool
	cmd := &cobra.Command{
		Use:     "show RUN",
		Short:   "Print a run's steps, plans and result rows",
		Example: "  flowd show " + exampleRun + "\n  flowd show " + exampleRun + " --json",
		Args:    cobra.ExactArgs(1),
		RunE: g.withBackend(func(cmd *cobra.Command, b backend, args []string) error {
			run, err := printRun(cmd, b, args[0], asJSON)
			if err != nil || asJSON {
				return err
			}
			if printWarnings(cmd.ErrOrStderr(), run.Warnings); run.Error != "" {
				_, err = fmt.Fprintln(cmd.OutOrStdout(), printable(run.Error))
			}
			return err
		}),
	}
	addJSONFlag(cmd, &asJSON)
	return cmd
}
