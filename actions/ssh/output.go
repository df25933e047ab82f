package ssh

import (
	"bytes"
	"io"
	"slices"
	"strconv"

	"flowd/internal/supervisor"
)

const (
	// pidPrefix starts the line that precedes the command's own output.
	pidPrefix = "flowd-pid="
	// maxPreamble bounds the search for that line, before which a login script may print anything.
	maxPreamble = 64 << 10
	tailSize    = 2 << 10
)

type writerFunc func([]byte)

func (f writerFunc) Write(p []byte) (int, error) { f(p); return len(p), nil }

// output takes a remote command's two streams, each from its own goroutine.
type output struct {
	log   io.Writer
	limit int
	pid   chan int

	preamble               []byte
	begun                  bool
	captured               []byte
	size                   int64
	stdoutTail, stderrTail []byte
}

func newOutput(log io.Writer, limit int) *output {
	return &output{log: log, limit: limit, pid: make(chan int, 1)}
}

func (o *output) writeStdout(p []byte) {
	if !o.begun {
		p = o.skipPreamble(p)
	}
	_, _ = o.log.Write(p) // a full disk must not stop the command
	o.captured = append(o.captured, p[:min(len(p), o.limit-len(o.captured))]...)
	o.size += int64(len(p))
	o.stdoutTail = tail(o.stdoutTail, p)
}

// skipPreamble returns what belongs to the command's own output.
func (o *output) skipPreamble(p []byte) []byte {
	o.preamble = append(o.preamble, p...)
	before, line, _ := bytes.Cut(o.preamble, []byte(pidPrefix))
	number, rest, whole := bytes.Cut(line, []byte("\n"))
	// As a group, 0 and 1 would mean far more than the command.
	if pid, err := strconv.Atoi(string(number)); whole && err == nil && pid > 1 {
		o.begun = true
		o.pid <- pid
		_, _ = o.log.Write(before)
		return rest
	}
	if o.begun = len(o.preamble) > maxPreamble; o.begun {
		return o.preamble
	}
	return nil
}

func (o *output) writeStderr(p []byte) {
	_, _ = o.log.Write(p)
	o.stderrTail = tail(o.stderrTail, p)
}

func tail(kept, p []byte) []byte {
	kept = append(kept, p...)
	return slices.Delete(kept, 0, max(0, len(kept)-tailSize))
}

// exit describes the output once both streams have ended.
func (o *output) exit() supervisor.Exit {
	if !o.begun { // the server ran a forced command instead
		o.begun = true
		o.writeStdout(o.preamble)
	}
	exit := supervisor.Exit{Stdout: o.captured, StdoutSize: o.size, Tail: o.stderrTail}
	if len(exit.Tail) == 0 {
		exit.Tail = o.stdoutTail
	}
	return exit
}
