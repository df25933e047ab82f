package main

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"
	"time"

	"golang.org/x/term"

	"flowd/engine"
)

// hiveShell runs statements as they are typed, until EXIT or Ctrl-D. Ctrl-C drops what is being typed or run.
func hiveShell(ctx context.Context, session *engine.Session, output *hiveOutput, dataDir string) error {
	keys := &keyboard{}
	terminal := term.NewTerminal(keys, "")
	terminal.History = loadHistory(filepath.Join(dataDir, "hive-history"))
	for typed := ""; !session.Exited(); {
		prompt := fmt.Sprintf("hive (%s)> ", session.Database())
		if typed != "" {
			prompt = strings.Repeat(" ", len(prompt)-2) + "> "
		}
		line, err := readLine(terminal, prompt)
		if errors.Is(err, io.EOF) {
			fmt.Fprintln(os.Stderr)
			return nil
		} else if err != nil {
			return err
		}
		if typed += line + "\n"; keys.interrupted {
			typed, keys.interrupted = "", false
		}
		if !engine.Complete(typed) {
			continue
		}
		if err := output.run(ctx, session, engine.Script{Text: typed}); err != nil && !errors.Is(err, errReported) {
			fmt.Fprintln(os.Stderr, "FAILED:", err)
		}
		typed = ""
	}
	return nil
}

// readLine makes the terminal raw only while it reads, so that Ctrl-C is a signal while a statement runs.
func readLine(terminal *term.Terminal, prompt string) (string, error) {
	cooked, err := term.MakeRaw(syscall.Stdin)
	if err != nil {
		return "", err
	}
	if width, height, err := term.GetSize(syscall.Stderr); err == nil && width > 0 {
		_ = terminal.SetSize(width, height) // a failed write shows again in ReadLine
	}
	terminal.SetPrompt(prompt)
	line, err := terminal.ReadLine()
	if restoreErr := term.Restore(syscall.Stdin, cooked); err == nil {
		err = restoreErr
	}
	return line, err
}

// keyboard adapts keys for the line editor, which would drop a pasted tab and end at Ctrl-C.
type keyboard struct {
	pending     []byte
	interrupted bool
}

func (k *keyboard) Read(into []byte) (int, error) {
	const ctrlC, clearAndEnter = "\x03", "\x05\x15\r"
	if len(k.pending) == 0 {
		n, err := os.Stdin.Read(into)
		if err != nil {
			return 0, err
		}
		if k.pending = bytes.ReplaceAll(into[:n], []byte("\t"), []byte(" ")); bytes.Contains(k.pending, []byte(ctrlC)) {
			k.pending, k.interrupted = []byte(clearAndEnter), true
		}
	}
	n := copy(into, k.pending)
	k.pending = k.pending[n:]
	return n, nil
}

func (*keyboard) Write(text []byte) (int, error) { return os.Stderr.Write(text) }

// history is the lines that were typed, in this shell and earlier ones. A shell works without its file.
type history struct {
	file  string
	lines []string
}

const historyLines = 1000

func loadHistory(file string) *history {
	data, _ := os.ReadFile(file)
	return &history{file, strings.FieldsFunc(string(data), func(r rune) bool { return r == '\n' })}
}

func (h *history) Add(line string) {
	if strings.TrimSpace(line) == "" || h.Len() > 0 && h.At(0) == line {
		return
	}
	h.lines = loadHistory(h.file).lines // with what other shells have added
	h.lines = append(h.lines, line)
	h.lines = h.lines[max(0, len(h.lines)-historyLines):]
	_ = os.WriteFile(h.file, []byte(strings.Join(h.lines, "\n")+"\n"), 0o600)
}

func (h *history) Len() int { return len(h.lines) }

func (h *history) At(back int) string { return h.lines[len(h.lines)-1-back] }

// progressLine shows on the terminal how far a statement is, from when it has run for a second until it prints.
type progressLine struct {
	active atomic.Bool

	mu       sync.Mutex
	timer    *time.Timer
	started  time.Time
	fraction float64
	shown    bool
}

func (p *progressLine) start(*engine.Record) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.started, p.fraction, p.timer = time.Now(), 0, time.AfterFunc(time.Second, p.draw)
	p.active.Store(true)
}

func (p *progressLine) update(fraction float64) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.fraction = fraction
}

func (p *progressLine) draw() {
	p.mu.Lock()
	defer p.mu.Unlock()
	if !p.active.Load() {
		return
	}
	text := fmt.Sprintf("running for %.0f s", time.Since(p.started).Seconds())
	if p.fraction > 0 {
		text += fmt.Sprintf(", %.0f%% done", 100*p.fraction)
	}
	fmt.Fprint(os.Stderr, "\r\x1b[K"+text)
	p.shown = true
	p.timer.Reset(time.Second / 2)
}

// stop is called for every row, so it takes no lock once the line is gone.
func (p *progressLine) stop() {
	if !p.active.Load() {
		return
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	p.active.Store(false)
	if p.timer.Stop(); p.shown {
		fmt.Fprint(os.Stderr, "\r\x1b[K")
		p.shown = false
	}
}
