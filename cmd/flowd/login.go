package main

import (
	"fmt"

	"github.com/spf13/cobra"

	"flowd/internal/auth"
	"flowd/internal/client"
)

func newLoginCommand(g *globals) *cobra.Command {
	return &cobra.Command{
		Use:     "login",
		Short:   "Print a link that logs one browser in to the dashboard, with your role",
		Example: "  flowd login",
		Args:    cobra.NoArgs,
		RunE: g.withServer(func(cmd *cobra.Command, server *client.Client, _ []string) error {
			link, err := server.LoginLink(cmd.Context())
			if err == nil {
				_, err = fmt.Fprintln(cmd.OutOrStdout(), link)
			}
			return err
		}),
	}
}

func newWhoamiCommand(g *globals) *cobra.Command {
	cmd := &cobra.Command{
		Use: "whoami", Short: "Print your name and role", Example: "  FLOWD_URL=https://flowd.example.com flowd whoami", Args: cobra.NoArgs,
	}
	return g.lists(cmd, func(cmd *cobra.Command, b backend, _ []string) (_ *listing, err error) {
		caller := auth.CallerOf(cmd.Context())
		if server, onServer := b.(*client.Client); onServer {
			caller, err = server.Caller(cmd.Context())
		}
		return &listing{json: caller, header: []string{"NAME", "ROLE"}, rows: [][]string{{caller.Name, string(caller.Role)}}}, err
	})
}
