package main

import (
	"cmp"
	"fmt"
	"io"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"flowd/internal/service"
)

func newDefinitionCommand(g *globals) *cobra.Command {
	var version int
	var ofRun, asJSON bool
	cmd := &cobra.Command{
		Use:   "definition WORKFLOW [FILE]",
		Short: "Print the definition of a deployed workflow or a run, or one of its scripts",
		Example: "  flowd definition daily-sales --version 3\n  flowd definition daily-sales report.hql\n" +
			"  flowd definition --run " + exampleRun,
		Args: cobra.RangeArgs(1, 2),
		RunE: g.withBackend(func(cmd *cobra.Command, b backend, args []string) (err error) {
			var deployed service.WorkflowVersion
			if ofRun {
				deployed.Application, err = b.Application(cmd.Context(), args[0])
			} else {
				deployed, err = b.Workflow(cmd.Context(), args[0], version)
			}
			switch {
			case err != nil:
				return err
			case asJSON:
				return printJSON(cmd.OutOrStdout(), deployed.Application)
			}
			name := cmp.Or(strings.Join(args[1:], ""), deployed.Definition)
			text, kept := deployed.Files[name]
			if !kept {
				return fmt.Errorf("%s was not kept with the definition; these were: %v", name, slices.Sorted(maps.Keys(deployed.Files)))
			}
			_, err = io.WriteString(cmd.OutOrStdout(), printable(text))
			return err
		}),
	}
	cmd.Flags().IntVar(&version, "version", 0, "the version `N` (default the latest)")
	cmd.Flags().BoolVar(&ofRun, "run", false, "take the first argument as the id of a run")
	cmd.MarkFlagsMutuallyExclusive("version", "run")
	addJSONFlag(cmd, &asJSON)
	return cmd
}

func newVersionsCommand(g *globals) *cobra.Command {
	var paging service.Paging
	cmd := &cobra.Command{
		Use: "versions WORKFLOW", Short: "List the versions of a deployed workflow", Example: "  flowd versions daily-sales", Args: cobra.ExactArgs(1),
	}
	addPagingFlags(cmd, &paging)
	return g.lists(cmd, func(cmd *cobra.Command, b backend, args []string) (*listing, error) {
		page, err := b.Versions(cmd.Context(), args[0], paging)
		list := &listing{json: page, header: []string{"VERSION", "DEPLOYED", "USER", "APPLICATION"}, next: page.Next}
		for _, d := range page.Versions {
			list.add(strconv.Itoa(d.Version), localTime(d.Deployed), d.User, cmp.Or(d.AppPath, "-"))
		}
		return list, err
	})
}
