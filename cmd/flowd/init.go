package main

import (
	"fmt"
	"path/filepath"

	"github.com/spf13/cobra"

	"flowd/examples"
)

func newInitCommand() *cobra.Command {
	return &cobra.Command{
		Use:     "init DIR",
		Short:   "Write the example workflows into a folder",
		Example: "  flowd init demo && flowd run demo/daily-sales",
		Args:    cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			if err := examples.Write(args[0]); err != nil {
				return usageError{err}
			}
			_, err := fmt.Fprintf(cmd.OutOrStdout(), "Wrote a daily sales job, in YAML and for Oozie. Try them:\n\n  flowd run %s\n  flowd run %s\n",
				filepath.Join(args[0], "daily-sales"), filepath.Join(args[0], "daily-sales-oozie"))
			return err
		},
	}
}
