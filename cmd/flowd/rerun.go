package main

import (
	"github.com/spf13/cobra"

	"flowd/internal/service"
	"flowd/workflow"
)

func newRerunCommand(g *globals) *cobra.Command {
	var request service.RerunRequest
	var defines defines
	var options followOptions
	cmd := &cobra.Command{
		Use:     "rerun RUN",
		Short:   "Run an ended run again, under the same id",
		Example: "  flowd rerun " + exampleRun + " --failed",
		Args:    cobra.ExactArgs(1),
		RunE: g.withBackend(func(cmd *cobra.Command, b backend, args []string) (err error) {
			if request.Params, err = defines.params(); err != nil {
				return err
			}
			return follow(cmd, b, options, func() (*workflow.Run, error) { return b.Rerun(cmd.Context(), args[0], request) })
		}),
	}
	cmd.Flags().BoolVar(&request.FailedOnly, "failed", false, "keep the steps that succeeded")
	cmd.Flags().StringSliceVar(&request.Skip, "skip", nil, "keep these `STEPS`, with the outcomes that they had")
	cmd.Flags().StringVar(&request.From, "from", "", "run `STEP` and those after it, and keep the others that succeeded")
	cmd.MarkFlagsMutuallyExclusive("failed", "skip", "from")
	defines.add(cmd)
	options.add(cmd)
	g.addPoolFlag(cmd)
	return cmd
}
