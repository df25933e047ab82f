package main

import (
	"fmt"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"flowd/api"
	"flowd/internal/auth"
	"flowd/internal/service"
)

func newTokenCommand(g *globals) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "token",
		Short: "Create, list and revoke the tokens of the API",
		Args:  cobra.NoArgs,
		RunE: func(*cobra.Command, []string) error {
			return usagef("say what to do: flowd token create, list or revoke")
		},
	}
	cmd.AddCommand(newTokenCreateCommand(g), newTokenListCommand(g), newTokenRevokeCommand(g))
	return cmd
}

func newTokenCreateCommand(g *globals) *cobra.Command {
	var request service.TokenRequest
	var role string
	var asJSON bool
	cmd := &cobra.Command{
		Use:     "create NAME",
		Short:   "Make a token and print it, this one time",
		Example: "  flowd token create ci --role admin --expires 90d\n  flowd token create prometheus",
		Args:    cobra.ExactArgs(1),
		RunE: g.withBackend(func(cmd *cobra.Command, b backend, args []string) error {
			request.Name, request.Role = args[0], auth.Role(strings.ToLower(role))
			token, err := b.CreateToken(cmd.Context(), request)
			if err != nil {
				return err
			}
			if asJSON {
				return printJSON(cmd.OutOrStdout(), token)
			}
			fmt.Fprintf(cmd.ErrOrStderr(), "The token %s has the role %s. Keep it now: it cannot be shown again.\n", token.Name, token.Role)
			_, err = fmt.Fprintln(cmd.OutOrStdout(), token.Secret)
			return err
		}),
	}
	cmd.Flags().StringVar(&role, "role", string(auth.Viewer), fmt.Sprintf("the token's `ROLE`: one of %v", auth.Roles))
	cmd.Flags().Var(momentFlag{&request.Expires, 1}, "expires", "end the token at `TIME`: a date, or a duration such as 12h or 90d (default never)")
	addJSONFlag(cmd, &asJSON)
	return cmd
}

func tokenListing(json any, tokens ...auth.Token) *listing {
	list := &listing{json: json, header: []string{"TOKEN", "ROLE", "STATE", "CREATED", "BY", "EXPIRES"}}
	for _, t := range tokens {
		list.add(t.Name, string(t.Role), t.State(time.Now()), localTime(t.Created), t.CreatedBy, localTime(t.Expires))
	}
	return list
}

func newTokenListCommand(g *globals) *cobra.Command {
	cmd := &cobra.Command{Use: "list", Short: "List the tokens", Example: "  flowd token list", Args: cobra.NoArgs}
	return g.lists(cmd, func(cmd *cobra.Command, b backend, _ []string) (*listing, error) {
		tokens, err := b.Tokens(cmd.Context())
		return tokenListing(api.Tokens{Tokens: tokens}, tokens...), err
	})
}

func newTokenRevokeCommand(g *globals) *cobra.Command {
	cmd := &cobra.Command{
		Use: "revoke NAME", Short: "End a token, and the logins made with it", Example: "  flowd token revoke ci", Args: cobra.ExactArgs(1),
	}
	return g.lists(cmd, func(cmd *cobra.Command, b backend, args []string) (*listing, error) {
		token, err := b.RevokeToken(cmd.Context(), args[0])
		return tokenListing(token, token), err
	})
}
