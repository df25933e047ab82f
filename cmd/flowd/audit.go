package main

import (
	"cmp"

	"github.com/spf13/cobra"

	"flowd/internal/service"
)

func newAuditCommand(g *globals) *cobra.Command {
	var request service.AuditRequest
	cmd := &cobra.Command{
		Use:     "audit",
		Short:   "List who asked for which change, newest first",
		Example: "  flowd audit --caller ci\n  flowd audit --target " + exampleRun,
		Args:    cobra.NoArgs,
	}
	cmd.Flags().StringVar(&request.Caller, "caller", "", "only the requests of the token or person `NAME`")
	cmd.Flags().StringVar(&request.Target, "target", "", "only the requests about this run, workflow or token `NAME`")
	addPagingFlags(cmd, &request.Paging)
	return g.lists(cmd, func(cmd *cobra.Command, b backend, _ []string) (*listing, error) {
		page, err := b.Audit(cmd.Context(), request)
		list := &listing{json: page, header: []string{"TIME", "CALLER", "FROM", "ACTION", "TARGET", "ANSWER"}, next: page.Next}
		for _, entry := range page.Entries {
			answer := "allowed"
			if entry.Denied {
				answer = "denied"
			}
			list.add(localTime(entry.Time), entry.Caller.Name, cmp.Or(entry.Caller.Address, entry.Caller.Via), entry.Action, cmp.Or(entry.Target, "-"), answer)
		}
		return list, err
	})
}
