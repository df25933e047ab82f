package main

import (
	"testing"

	"github.com/spf13/cobra"
)

func TestEveryCommandHasAnExample(t *testing.T) {
	for commands := []*cobra.Command{newRootCommand(&globals{})}; len(commands) > 0; commands = commands[1:] {
		cmd := commands[0]
		if commands = append(commands, cmd.Commands()...); !cmd.HasSubCommands() && !cmd.Hidden && cmd.Example == "" {
			t.Errorf("%s has no example", cmd.CommandPath())
		}
	}
}
