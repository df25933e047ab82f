package main

import (
	"fmt"

	"github.com/spf13/cobra"

	"flowd/internal/client"
)

func newLoginCommand(g *globals) *cobra.Command {
	return &cobra.Command{
		Use:   "login",
		Short: "Print a link that logs one browser in to the dashboard",
		Args:  cobra.NoArgs,
		RunE: g.withBackend(func(cmd *cobra.Command, b backend, _ []string) error {
			server, onServer := b.(*client.Client)
			if !onServer {
				return usagef("no server runs on this data folder: start one with 'flowd serve'")
			}
			link, err := server.LoginLink(cmd.Context())
			if err == nil {
				_, err = fmt.Fprintln(cmd.OutOrStdout(), link)
			}
			return err
		}),
	}
}
