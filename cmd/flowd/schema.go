package main

import (
	"io"

	"github.com/spf13/cobra"

	"flowd/workflow/yaml"
)

func newSchemaCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "schema",
		Short: "Print the JSON Schema of workflow.yaml, for your editor",
		Example: "  flowd schema > flowd.schema.json\n" +
			"  # Then begin workflow.yaml with:  # yaml-language-server: $schema=flowd.schema.json",
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			_, err := io.WriteString(cmd.OutOrStdout(), yaml.Schema)
			return err
		},
	}
}
