package main

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/spf13/cobra"

	"flowd/internal/service"
)

func newConvertCommand(g *globals) *cobra.Command {
	var flags sourceFlags
	var output string
	cmd := &cobra.Command{
		Use:   "convert APP",
		Short: "Write an Oozie workflow as YAML",
		Long: "Print an Oozie workflow as YAML, or name what has no equivalent. The job properties that are given become the\n" +
			"defaults of its parameters. The application itself is not changed.",
		Example: "  flowd convert etl -c etl/job.properties\n  flowd convert etl -c etl/job.properties -o etl-yaml",
		Args:    cobra.MaximumNArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			if flags.missing(args) {
				return usagef("name what to convert: flowd convert APP")
			}
			source, err := flags.source(args)
			if err != nil {
				return err
			}
			dir, mounts, err := g.sharedMounts()
			if err != nil {
				return err
			}
			converted, err := service.Convert(cmd.Context(), service.Config{DataDir: dir, Mounts: mounts}, source)
			if err != nil {
				return err
			}
			for _, note := range converted.Notes {
				fmt.Fprintln(cmd.ErrOrStderr(), "note:", printable(note.Error()))
			}
			if output != "" {
				return writeConverted(converted, output)
			}
			_, err = cmd.OutOrStdout().Write(converted.YAML)
			return err
		},
	}
	flags.add(cmd)
	cmd.Flags().StringVarP(&output, "output", "o", "", "write a copy of the application with workflow.yaml to `DIR`, which must be new or empty")
	return cmd
}

func writeConverted(converted *service.Conversion, dir string) error {
	dir, err := filepath.Abs(dir)
	if err != nil {
		return err
	}
	if entries, err := os.ReadDir(dir); len(entries) > 0 || err != nil && !errors.Is(err, fs.ErrNotExist) {
		return usagef("%s is not an empty folder; name a new one", dir)
	}
	if below, err := filepath.Rel(converted.Folder, dir); err == nil && filepath.IsLocal(below) {
		return usagef("%s is inside the application; name a folder beside it", dir)
	}
	if err := os.CopyFS(dir, os.DirFS(converted.Folder)); err != nil {
		return err
	}
	// A folder holds one workflow.
	for _, name := range []string{converted.Definition, "workflow.xml", "workflow.yml", "workflow.yaml"} {
		if err := os.RemoveAll(filepath.Join(dir, name)); err != nil {
			return err
		}
	}
	return os.WriteFile(filepath.Join(dir, "workflow.yaml"), converted.YAML, 0o666)
}
