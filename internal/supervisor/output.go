package supervisor

import "flowd/workflow/scheduler"

// tailSize is how much of a stream's end is kept for the error message.
const tailSize = 2 << 10

// output receives both streams of one process, each from its own goroutine. It ignores errors of the
// log: a full disk must not stop a process that is doing its work.
type output struct {
	log        scheduler.Log
	maxCapture int

	captured       []byte
	stdoutSize     int64
	stdout, stderr []byte // tails
}

func newOutput(p *Process) *output {
	return &output{log: scheduler.Log{Path: p.Log, Limit: p.MaxLog}, maxCapture: p.MaxCapture}
}

func (o *output) writeStdout(p []byte) {
	o.captured = append(o.captured, p[:min(o.maxCapture-len(o.captured), len(p))]...)
	o.stdoutSize += int64(len(p))
	o.stdout = tail(append(o.stdout, tail(p)...))
	_, _ = o.log.Write(p)
}

func (o *output) writeStderr(p []byte) {
	o.stderr = tail(append(o.stderr, tail(p)...))
	_, _ = o.log.Write(p)
}

func tail(p []byte) []byte { return p[max(0, len(p)-tailSize):] }

func (o *output) finish() Exit {
	o.log.Close()
	exit := Exit{Stdout: o.captured, StdoutSize: o.stdoutSize, Tail: o.stderr}
	if len(exit.Tail) == 0 {
		exit.Tail = o.stdout
	}
	return exit
}
