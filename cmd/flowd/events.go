package main

import (
	"encoding/json"
	"fmt"
	"time"

	"github.com/spf13/cobra"

	"flowd/internal/client"
	"flowd/internal/service"
	"flowd/workflow"
)

func newEventsCommand(g *globals) *cobra.Command {
	var name string
	var asJSON bool
	cmd := &cobra.Command{
		Use:     "events",
		Short:   "Print each change of a run or a step as it happens",
		Example: "  flowd events --workflow daily-sales\n  flowd events --json | jq -r .run.status",
		Args:    cobra.NoArgs,
		RunE: g.withServer(func(cmd *cobra.Command, server *client.Client, _ []string) error {
			out := cmd.OutOrStdout()
			listening := func() { fmt.Fprintln(cmd.ErrOrStderr(), "Waiting for changes; Ctrl-C ends.") }
			return server.Events(cmd.Context(), name, listening, func(event service.Event) {
				if asJSON {
					_ = json.NewEncoder(out).Encode(event) // a closed pipe ends the process
					return
				}
				changes := []string{time.Now().Format(time.TimeOnly), event.Run.ID, event.Run.Workflow, string(event.Run.Status)}
				for _, step := range event.Steps {
					if step.Kind == workflow.ActionStep {
						changes = append(changes, step.Label()+":"+string(step.Status))
					}
				}
				fmt.Fprintln(out, printable(columns(changes...)))
			})
		}),
	}
	cmd.Flags().StringVar(&name, "workflow", "", "only the runs of the workflow `NAME`")
	cmd.Flags().BoolVar(&asJSON, "json", false, "print one line of JSON for each change")
	return cmd
}
