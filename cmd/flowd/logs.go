package main

import (
	"fmt"
	"io"
	"slices"
	"time"

	"github.com/spf13/cobra"

	"flowd/internal/service"
	"flowd/workflow"
)

// logPollInterval is how often --follow looks for more output.
const logPollInterval = 200 * time.Millisecond

func newLogsCommand(g *globals) *cobra.Command {
	var request service.LogRequest
	var following bool
	cmd := &cobra.Command{
		Use:   "logs RUN [STEP]",
		Short: "Print the log of a step, or of every step",
		Args:  cobra.RangeArgs(1, 2),
		RunE: g.withBackend(func(cmd *cobra.Command, b backend, args []string) error {
			if len(args) == 2 {
				request.Step = args[1]
				return printLog(cmd, b, args[0], request, following)
			}
			if following || request != (service.LogRequest{}) {
				return usagef("--follow, --item and --attempt-id need a STEP")
			}
			return printAllLogs(cmd, b, args[0])
		}),
	}
	cmd.Flags().BoolVarP(&following, "follow", "f", false, "keep printing until the step ends")
	cmd.Flags().IntVar(&request.Item, "item", 0, "of a repeated step, the repetition `N`, from 1")
	cmd.Flags().StringVar(&request.AttemptID, "attempt-id", "", "an earlier attempt's `ID`, from 'flowd show --json'")
	return cmd
}

func printAllLogs(cmd *cobra.Command, b backend, id string) error {
	run, err := b.Get(cmd.Context(), id)
	if err != nil {
		return err
	}
	for _, parent := range run.Steps {
		for _, step := range slices.Concat([]workflow.StepRun{parent}, parent.Items) {
			if step.AttemptID == "" {
				continue
			}
			fmt.Fprintf(cmd.OutOrStdout(), "==> %s <==\n", step.Label())
			if err := printLog(cmd, b, id, service.LogRequest{Step: step.Name, Item: step.Item, AttemptID: step.AttemptID}, false); err != nil {
				return err
			}
		}
	}
	return nil
}

func printLog(cmd *cobra.Command, b backend, id string, request service.LogRequest, following bool) error {
	for {
		part, err := b.Log(cmd.Context(), id, request)
		if err != nil {
			return err
		}
		if _, err := io.WriteString(cmd.OutOrStdout(), part.Text); err != nil || part.Complete {
			return err
		}
		if request.Offset = part.Next; part.Text == "" {
			if !following {
				return nil
			}
			time.Sleep(logPollInterval)
		}
	}
}
