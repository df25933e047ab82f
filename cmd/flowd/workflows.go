package main

import (
	"strconv"
	"time"

	"github.com/spf13/cobra"

	"flowd/api"
	"flowd/workflow"
)

func newWorkflowsCommand(g *globals) *cobra.Command {
	var asJSON bool
	cmd := &cobra.Command{
		Use:     "workflows",
		Short:   "List the deployed workflows and their schedules",
		Example: "  flowd workflows",
		Args:    cobra.NoArgs,
		RunE: g.withBackend(func(cmd *cobra.Command, b backend, _ []string) error {
			deployed, err := b.Workflows(cmd.Context())
			if err != nil {
				return err
			}
			if asJSON {
				return printJSON(cmd.OutOrStdout(), api.Workflows{Workflows: append([]workflow.Deployment{}, deployed...)})
			}
			var rows [][]string
			for _, d := range deployed {
				row := []string{d.Name, strconv.Itoa(d.Version), "-", "-"}
				if d.Schedule != nil {
					row[2] = columns(d.Schedule.Cron, d.Schedule.Timezone)
				}
				if d.Schedule != nil && d.Schedule.OnPartition != "" {
					row[2] = d.Schedule.Frequency()
				}
				if d.ScheduleStatus != "" && d.ScheduleStatus != workflow.ScheduleRunning {
					row[3] = string(d.ScheduleStatus)
				}
				if !d.NextRun.IsZero() {
					row[3] = d.NextRun.Format(time.RFC3339)
				}
				rows = append(rows, row)
			}
			return printTable(cmd.OutOrStdout(), "", []string{"WORKFLOW", "VERSION", "SCHEDULE", "NEXT RUN"}, rows)
		}),
	}
	addJSONFlag(cmd, &asJSON)
	return cmd
}
