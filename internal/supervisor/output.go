package supervisor

import (
	"fmt"
	"os"
	"path/filepath"
	"sync"
)

const (
	exitTailSize = 2 << 10  // of a stream, for the error message
	logTailSize  = 64 << 10 // of a log that has passed its cap
)

// tail keeps the last bytes that were added to it.
type tail struct {
	size int
	data []byte
}

func (t *tail) add(p []byte) {
	t.data = append(t.data, p[max(0, len(p)-t.size):]...)
	if len(t.data) > 2*t.size {
		t.data = append(t.data[:0], t.bytes()...)
	}
}

func (t *tail) bytes() []byte { return t.data[max(0, len(t.data)-t.size):] }

// output receives both streams of one process.
type output struct {
	process *Process

	mu             sync.Mutex
	exit           Exit
	stdout, stderr tail
	log            *os.File
	size           int64 // of both streams together
	overflow       tail
}

func newOutput(p *Process) *output {
	return &output{
		process:  p,
		stdout:   tail{size: exitTailSize},
		stderr:   tail{size: exitTailSize},
		overflow: tail{size: logTailSize},
	}
}

func (o *output) writeStdout(p []byte) {
	o.mu.Lock()
	defer o.mu.Unlock()
	room := o.process.MaxCapture - len(o.exit.Stdout)
	o.exit.Stdout = append(o.exit.Stdout, p[:min(room, len(p))]...)
	o.exit.StdoutSize += int64(len(p))
	o.stdout.add(p)
	o.writeLog(p)
}

func (o *output) writeStderr(p []byte) {
	o.mu.Lock()
	defer o.mu.Unlock()
	o.stderr.add(p)
	o.writeLog(p)
}

// writeLog ignores errors: a full disk must not stop a process that is doing its work.
func (o *output) writeLog(p []byte) {
	if len(p) == 0 {
		return
	}
	if o.log == nil {
		_ = os.MkdirAll(filepath.Dir(o.process.Log), 0o700)
		o.log, _ = os.OpenFile(o.process.Log, os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o600)
	}
	room := min(max(0, o.process.MaxLog-o.size), int64(len(p)))
	if room > 0 {
		_, _ = o.log.Write(p[:room])
	}
	o.overflow.add(p[room:])
	o.size += int64(len(p))
}

func (o *output) finish() Exit {
	if o.log != nil {
		end := o.overflow.bytes()
		if dropped := o.size - o.process.MaxLog - int64(len(end)); dropped > 0 {
			fmt.Fprintf(o.log, "\n[flowd: %d bytes left out; the log is limited to %d]\n", dropped, o.process.MaxLog)
		}
		_, _ = o.log.Write(end)
		o.log.Close()
	}
	if o.exit.Tail = o.stderr.bytes(); len(o.exit.Tail) == 0 {
		o.exit.Tail = o.stdout.bytes()
	}
	return o.exit
}
