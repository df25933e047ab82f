package main

import (
	"context"
	"fmt"

	"github.com/spf13/cobra"

	"flowd/internal/client"
	"flowd/workflow"
)

func newKillCommand(g *globals) *cobra.Command {
	return newControlCommand(g, "kill", "Stop a run and its running steps", backend.Kill)
}

func newSuspendCommand(g *globals) *cobra.Command {
	return newControlCommand(g, "suspend", "Let a run's running steps finish, and start no more", backend.Suspend)
}

func newResumeCommand(g *globals) *cobra.Command {
	return newControlCommand(g, "resume", "Let a suspended run go on", func(b backend, ctx context.Context, id string) (*workflow.Run, error) {
		if _, onServer := b.(*client.Client); !onServer {
			return nil, usagef("resume needs a server on this data folder: start one with 'flowd serve'")
		}
		return b.Resume(ctx, id)
	})
}

// newControlCommand makes a command that changes one run and prints its new status.
func newControlCommand(g *globals, name, short string, change func(backend, context.Context, string) (*workflow.Run, error)) *cobra.Command {
	var asJSON bool
	cmd := &cobra.Command{
		Use:     name + " RUN",
		Short:   short,
		Example: "  flowd " + name + " " + exampleRun,
		Args:    cobra.ExactArgs(1),
		RunE: g.withBackend(func(cmd *cobra.Command, b backend, args []string) error {
			run, err := change(b, cmd.Context(), args[0])
			if err != nil {
				return err
			}
			if asJSON {
				return printJSON(cmd.OutOrStdout(), run)
			}
			_, err = fmt.Fprintln(cmd.OutOrStdout(), columns(run.ID, string(run.Status)))
			return err
		}),
	}
	addJSONFlag(cmd, &asJSON)
	return cmd
}
