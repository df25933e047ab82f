// Package cli is the oozie command: its flags, its requests and its output.
package cli

import (
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"net/http"
	"slices"
	"strings"
	"time"

	"flowd/api/oozie/wire"
	"flowd/internal/java/dates"
)

// Env is the surroundings of one call.
type Env struct {
	Stdout, Stderr io.Writer
	Getenv         func(string) string
	// User is the name of the person who calls.
	User string
	// Local is the server on this machine, and is zero if there is none.
	Local Server
	// Transport reaches any other.
	Transport *http.Transport
}

// Server is an Oozie URL with the means to use it.
type Server struct {
	URL, Token string
	Transport  *http.Transport
}

// command is a subcommand. Its operations exclude each other, and options modify them.
type command struct {
	summary string
	// operations are tried in order. One without a flag is the default.
	operations []operation
	options    []flag
	// takesArgs allows words that are not flags.
	takesArgs bool
}

type operation struct {
	flag
	run func(*session) error
}

func commands() map[string]command {
	return map[string]command{
		"job": jobCommand(), "jobs": jobsCommand(), "admin": adminCommand(),
		"validate": validateCommand(), "sla": slaCommand(), "hive": hiveCommand(),
	}
}

// session is one call of a subcommand.
type session struct {
	Env
	line
	ctx  context.Context
	zone *time.Location
	// target is the value of the operation's flag: mostly a job's id.
	target string
	connection
}

// errUsage marks a command line that cannot be read.
var errUsage = errors.New("Invalid sub-command")

// Run carries out a command line and reports whether it succeeded. It prints its own errors.
func Run(ctx context.Context, env Env, args []string) bool {
	switch err := run(ctx, env, args); {
	case err == nil:
		return true
	case errors.Is(err, errUsage):
		fmt.Fprintf(env.Stderr, "%v\n\nuse 'help [sub-command]' for help details\n", err)
	default:
		fmt.Fprintln(env.Stderr, "Error:", err)
	}
	return false
}

func run(ctx context.Context, env Env, args []string) error {
	// Before the subcommand, -D sets a property of the client and not of the job.
	var clientOptions []string
	for len(args) > 0 && strings.HasPrefix(args[0], "-D") {
		clientOptions, args = append(clientOptions, args[0]), args[1:]
	}
	if len(args) == 0 {
		return fmt.Errorf("%w: missing sub-command", errUsage)
	}
	name, args := args[0], args[1:]
	c, known := commands()[name]
	switch {
	case name == "version":
		fmt.Fprintln(env.Stdout, "Oozie client build version:", wire.Version)
		return nil
	case name == "help", name == "-h", name == "--help":
		return help(env.Stdout, args)
	case slices.Contains([]string{"pig", "sqoop", "mapreduce", "info"}, name):
		return fmt.Errorf("flowd does not support 'oozie %s'", name)
	case !known:
		return fmt.Errorf("%w: invalid sub-command [%s]", errUsage, name)
	case slices.Equal(args, []string{"--help"}):
		return help(env.Stdout, []string{name})
	}
	s := &session{Env: env, ctx: ctx}
	var err error
	if s.line, err = c.parse(args); err != nil {
		return fmt.Errorf("%w: %w", errUsage, err)
	}
	op, err := c.choose(s.line)
	if err != nil {
		return fmt.Errorf("%w: %w", errUsage, err)
	}
	s.target = s.flags[op.name]
	if err := errors.Join(s.chooseZone(), s.connect(clientOptions)); err != nil {
		return err
	}
	return op.run(s)
}

func (s *session) chooseZone() error {
	id := s.value("timezone", s.Getenv("OOZIE_TIMEZONE"), "GMT")
	zone, known := dates.Zone(id)
	switch {
	case s.has("localtime"):
		zone = time.Local
	case !known:
		return fmt.Errorf("there is no time zone %q; write it like Europe/Berlin or GMT+05:30", id)
	}
	s.zone = zone
	return nil
}

func help(out io.Writer, names []string) error {
	all := commands()
	if len(names) == 0 {
		names = slices.Sorted(maps.Keys(all))
	}
	for _, name := range names {
		c, known := all[name]
		if !known {
			return fmt.Errorf("%w: invalid sub-command [%s]", errUsage, name)
		}
		fmt.Fprintf(out, "oozie %s <OPTIONS> : %s\n", name, c.summary)
		printFlags(out, c.ownFlags())
	}
	fmt.Fprintln(out, "Every sub-command takes:")
	printFlags(out, connectionFlags)
	return nil
}

func printFlags(out io.Writer, flags []flag) {
	for _, f := range flags {
		fmt.Fprintf(out, "  %-24s %s\n", "-"+f.name+" "+f.argument, f.help)
	}
	fmt.Fprintln(out)
}
