package main

import (
	"strconv"

	"github.com/spf13/cobra"

	"flowd/api"
	"flowd/internal/client"
)

func newPoolsCommand(g *globals) *cobra.Command {
	var asJSON bool
	cmd := &cobra.Command{
		Use:     "pools",
		Short:   "List the server's pools, with the steps that run and wait in each",
		Example: "  flowd pools",
		Args:    cobra.NoArgs,
		RunE: g.withServer(func(cmd *cobra.Command, server *client.Client, _ []string) error {
			pools, err := server.Pools(cmd.Context())
			if err != nil {
				return err
			}
			list := listing{json: api.Pools{Pools: pools}, header: []string{"POOL", "SLOTS", "RUNNING", "WAITING"}}
			for _, pool := range pools {
				list.add(pool.Name, strconv.Itoa(pool.Slots), strconv.Itoa(pool.Running), strconv.Itoa(pool.Waiting))
			}
			return list.print(cmd, asJSON)
		}),
	}
	addJSONFlag(cmd, &asJSON)
	return cmd
}
