package main

import (
	"errors"
	"os"
	"strings"

	"github.com/spf13/cobra"

	"flowd/api/oozie"
	"flowd/api/oozie/cli"
	"flowd/internal/auth"
)

// oozieName is the subcommand, and also the name under which the program is that subcommand.
const oozieName = "oozie"

// exitOozieFailed is what Oozie's own command ends with after any error.
const exitOozieFailed = 255

var errOozieFailed = errors.New("the oozie command failed")

func newOozieCommand(g *globals) *cobra.Command {
	return &cobra.Command{
		Use:   oozieName + " job|jobs|admin|validate|sla|hive|version|help [OPTION]...",
		Short: "Talk to a server with the flags and the output of Oozie's command",
		Example: "  flowd oozie job -config job.properties -run\n  flowd oozie jobs -filter status=RUNNING\n" +
			"  flowd oozie help job",
		DisableFlagParsing: true,
		RunE: func(cmd *cobra.Command, args []string) error {
			args = g.takeDataFlag(args)
			remote, err := newRemoteClient("", "")
			if err != nil {
				return err
			}
			env := cli.Env{
				Stdout: cmd.OutOrStdout(), Stderr: cmd.ErrOrStderr(), Getenv: os.Getenv, User: auth.Local().Name,
				Local: g.localOozie(), Transport: remote.Transport(),
			}
			if !cli.Run(cmd.Context(), env, args) {
				return errOozieFailed
			}
			return nil
		},
	}
}

// takeDataFlag reads --data, which cobra leaves among the arguments of a command that parses its own.
func (g *globals) takeDataFlag(args []string) (rest []string) {
	for i := 0; i < len(args); i++ {
		if dir, found := strings.CutPrefix(args[i], "--data="); found {
			g.data = dir
		} else if args[i] == "--data" && i+1 < len(args) {
			i++
			g.data = args[i]
		} else {
			rest = append(rest, args[i])
		}
	}
	return rest
}

// localOozie gives nothing if the data folder has no server that this user may reach.
func (g *globals) localOozie() cli.Server {
	dir, server, _ := g.findServer()
	if server == nil {
		return cli.Server{}
	}
	token, noToken := auth.ReadToken(dir)
	connection, err := server.Connect(dir)
	if noToken != nil || err != nil {
		return cli.Server{}
	}
	return cli.Server{URL: server.URL + oozie.Prefix, Token: token, Transport: connection.Transport()}
}
