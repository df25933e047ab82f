package main

import (
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"flowd/internal/display"
	"flowd/internal/service"
	"flowd/workflow"
)

func newRunsCommand(g *globals) *cobra.Command {
	var request service.ListRequest
	var status, plan, rule string
	var paging service.Paging
	var asJSON bool
	cmd := &cobra.Command{
		Use:     "runs",
		Short:   "List runs, newest first",
		Example: "  flowd runs --status FAILED --since 24h\n  flowd runs --strict-rule order_by_without_limit",
		Args:    cobra.NoArgs,
		RunE: g.withBackend(func(cmd *cobra.Command, b backend, _ []string) error {
			request.Status = workflow.RunStatus(strings.ToUpper(status))
			request.Plan = workflow.Plan(strings.ToUpper(plan))
			request.Rule = workflow.StrictRule(strings.ToLower(rule))
			request.Cursor, request.Limit = paging.Cursor, paging.Limit
			page, err := b.List(cmd.Context(), request)
			if err != nil {
				return err
			}
			if asJSON {
				return printJSON(cmd.OutOrStdout(), page)
			}
			var rows [][]string
			for _, run := range page.Runs {
				rows = append(rows, []string{
					run.ID, run.Workflow, string(run.Status), localTime(run.Created), display.Elapsed(run.Started, run.Ended),
				})
			}
			defer printNext(cmd, page.Next)
			return printTable(cmd.OutOrStdout(), "", []string{"RUN", "WORKFLOW", "STATUS", "CREATED", "DURATION"}, rows)
		}),
	}
	flags := cmd.Flags()
	flags.StringVar(&request.Workflow, "workflow", "", "only runs of the workflow `NAME`")
	flags.StringVar(&status, "status", "", fmt.Sprintf("only runs with this `STATUS`: one of %v", workflow.RunStatuses))
	flags.StringVar(&plan, "plan", "", fmt.Sprintf("only runs with a statement of this `TYPE`: one of %v", workflow.Plans))
	flags.StringVar(&rule, "strict-rule", "", fmt.Sprintf("only runs that violate this `RULE`: one of %v", workflow.StrictRules))
	flags.Var(momentFlag{&request.Since, -1}, "since", "only runs created since `TIME`: a date, a time in RFC 3339, or an age such as 12h or 7d")
	flags.Var(momentFlag{&request.Until, -1}, "until", "only runs created before `TIME`")
	addPagingFlags(cmd, &paging)
	addJSONFlag(cmd, &asJSON)
	return cmd
}
