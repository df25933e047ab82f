// Package ssh is the action that runs a command on another machine.
package ssh

import (
	"context"
	"errors"
	"fmt"
	"strconv"
	"strings"
	"time"

	gossh "golang.org/x/crypto/ssh"

	"flowd/actions/launch"
	"flowd/internal/config"
	"flowd/internal/supervisor"
	"flowd/workflow"
	"flowd/workflow/scheduler"
)

// Oozie's codes.
const (
	codeUnknownHost  = "UNKNOWN_HOST"
	codeNoConnection = "COULD_NOT_CONNECT"
	codeAuthFailed   = "AUTH_FAILED"
	codeFailed       = "E1111"
)

// killGrace is how long a remote command has to end after each signal.
const killGrace = 5 * time.Second

// Action logs in with the operator's keys. An attempt that a crash interrupts has an unknown outcome.
type Action struct{ Settings *config.Settings }

// Run runs the command in the remote user's home folder, and waits for it.
func (a Action) Run(ctx context.Context, attempt *scheduler.Attempt) (result scheduler.Result, err error) {
	spec, limit := attempt.Spec.SSH, 0
	if spec.CaptureOutput {
		if limit, err = launch.OutputLimit(attempt); err != nil {
			return result, err
		}
	}
	client, err := a.connect(ctx, attempt)
	if err != nil {
		return result, err
	}
	defer client.Close()
	out := newOutput(attempt.Log, limit)
	exit, err := execute(ctx, client, attempt, out)
	if err != nil {
		return result, err
	}
	if err := launch.ExitError("the command on "+spec.Host.Value, exit, codeFailed); err != nil || !spec.CaptureOutput {
		return result, err
	}
	result.Outputs, err = launch.Outputs(attempt, exit.Stdout, exit.StdoutSize)
	return result, err
}

// commandLine is what the remote shell reads. It first tells its process id, which sshd makes that of its group.
func commandLine(spec *workflow.SSH) string {
	words := []string{"echo " + pidPrefix + "$$;", spec.Command.Value}
	if spec.Program {
		words[1] = launch.Quote(spec.Command.Value)
	}
	args := spec.Args.Strings()
	if spec.SplitArgs {
		args = strings.Fields(strings.Join(args, " "))
	}
	for _, arg := range args {
		words = append(words, launch.Quote(arg))
	}
	return strings.Join(words, " ")
}

func execute(ctx context.Context, client *gossh.Client, attempt *scheduler.Attempt, out *output) (supervisor.Exit, error) {
	// A server that has stopped answering must not hold up a kill.
	defer context.AfterFunc(ctx, func() { time.AfterFunc(4*killGrace, func() { _ = client.Close() }) })()
	session, err := client.NewSession()
	if err != nil {
		return supervisor.Exit{}, scheduler.Failf(codeNoConnection, "%w", err)
	}
	session.Stdout, session.Stderr = writerFunc(out.writeStdout), writerFunc(out.writeStderr)
	ended := make(chan error, 1)
	go func() { ended <- session.Run(commandLine(attempt.Spec.SSH)) }()
	pid := 0
	for cancelled, signals, grace := ctx.Done(), []string{"TERM", "KILL"}, (<-chan time.Time)(nil); ; {
		select {
		case pid = <-out.pid:
			_ = attempt.SetExternalID(strconv.Itoa(pid)) // only for people; the command runs either way
			if ctx.Err() == nil {
				continue
			}
		case err := <-ended:
			return interpret(ctx, err, out)
		case <-cancelled:
			if cancelled = nil; errors.Is(context.Cause(ctx), scheduler.ErrShutdown) {
				return supervisor.Exit{}, scheduler.ErrShutdown
			}
			if grace = time.After(killGrace); pid == 0 {
				continue
			}
		case <-grace:
		}
		if len(signals) == 0 || pid == 0 {
			return supervisor.Exit{}, fmt.Errorf("%w: the remote command could not be stopped, and may still be running", scheduler.ErrOutcomeUnknown)
		}
		signalGroup(client, pid, signals[0])
		cancelled, signals, grace = nil, signals[1:], time.After(killGrace)
	}
}

// signalGroup uses a second session, since sshd does not pass on the protocol's own signals for every user.
func signalGroup(client *gossh.Client, pid int, signal string) {
	if session, err := client.NewSession(); err == nil {
		_ = session.Run(fmt.Sprintf("sh -c 'kill -s %s -- -%d'", signal, pid)) // the first session shows the effect
		_ = session.Close()
	}
}

func interpret(ctx context.Context, err error, out *output) (supervisor.Exit, error) {
	exit := out.exit()
	status, failed := errors.AsType[*gossh.ExitError](err)
	switch {
	case err == nil:
		return exit, nil
	case !failed:
		return exit, fmt.Errorf("%w: the connection ended before the remote command did (%w); check what it did, "+
			"and that it is not still running, before you rerun it", scheduler.ErrOutcomeUnknown, err)
	case ctx.Err() != nil:
		return exit, context.Cause(ctx)
	case status.Signal() != "":
		exit.Signal = "SIG" + status.Signal()
	}
	exit.Code = status.ExitStatus()
	return exit, nil
}
