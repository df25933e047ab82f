package supervisor

import (
	"bytes"
	"encoding/gob"
	"errors"
	"fmt"
	"io"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"sync"
	"syscall"
	"time"
)

const (
	connectTimeout = 30 * time.Second
	// maxSocketPath is within the limit of every Unix for a socket's address.
	maxSocketPath = 100
)

// connection is a client's link to one supervisor process.
type connection struct {
	socket   *net.UnixConn
	greeting greeting
	gone     chan struct{}

	sendMu sync.Mutex
	enc    *gob.Encoder

	mu      sync.Mutex
	waiting map[string][]chan *Exit
}

// connect reaches the supervisor of dir, and starts one if there is none.
func connect(dir string) (*connection, error) {
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return nil, err
	}
	deadline := time.Now().Add(connectTimeout)
	for pause := time.Duration(0); ; pause += 5 * time.Millisecond {
		conn, err := greet(dir, deadline)
		if err == nil {
			return conn, nil
		}
		if time.Now().After(deadline) {
			return nil, fmt.Errorf("reach the process supervisor: %w", err)
		}
		time.Sleep(pause) // another supervisor may be starting or ending
		if err := spawn(dir); err != nil {
			return nil, fmt.Errorf("start the process supervisor: %w", err)
		}
	}
}

// spawn returns when a new supervisor listens, or has found the folder taken.
func spawn(dir string) error {
	self, err := os.Executable()
	if err != nil {
		return err
	}
	cmd := exec.Command(self, childFlag, dir)
	cmd.Env = []string{}
	cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true} // out of reach of the terminal's Ctrl-C
	stdout, err := cmd.StdoutPipe()
	if err != nil {
		return err
	}
	if err := cmd.Start(); err != nil {
		return err
	}
	complaint, err := io.ReadAll(stdout)
	go cmd.Wait() //nolint:errcheck // only to reap it; its end shows on the socket
	if len(complaint) > 0 {
		return errors.New(string(bytes.TrimSpace(complaint)))
	}
	return err
}

func greet(dir string, deadline time.Time) (*connection, error) {
	socket, err := dial(dir)
	if err != nil {
		return nil, err
	}
	c := &connection{
		socket:  socket,
		gone:    make(chan struct{}),
		enc:     gob.NewEncoder(socket),
		waiting: map[string][]chan *Exit{},
	}
	dec := gob.NewDecoder(socket)
	if err := errors.Join(socket.SetDeadline(deadline), dec.Decode(&c.greeting), socket.SetDeadline(time.Time{})); err != nil {
		socket.Close()
		return nil, err
	}
	go c.receive(dec)
	return c, nil
}

func dial(dir string) (*net.UnixConn, error) {
	if len(filepath.Join(dir, socketName)) > maxSocketPath {
		short, err := os.MkdirTemp("/tmp", "flowd")
		if err != nil {
			return nil, err
		}
		defer os.RemoveAll(short)
		link := filepath.Join(short, "dir")
		if err := os.Symlink(dir, link); err != nil {
			return nil, err
		}
		dir = link
	}
	return net.DialUnix("unix", nil, &net.UnixAddr{Name: filepath.Join(dir, socketName)})
}

func (c *connection) receive(dec *gob.Decoder) {
	defer close(c.gone)
	defer c.socket.Close()
	for {
		var r reply
		if dec.Decode(&r) != nil {
			return
		}
		c.mu.Lock()
		waiters := c.waiting[r.ID]
		delete(c.waiting, r.ID)
		c.mu.Unlock()
		for _, w := range waiters {
			w <- r.Exit
		}
	}
}

// expect returns the channel that gets the next reply about id.
func (c *connection) expect(id string) chan *Exit {
	w := make(chan *Exit, 1)
	c.mu.Lock()
	defer c.mu.Unlock()
	c.waiting[id] = append(c.waiting[id], w)
	return w
}

// send reports no error: a broken connection ends receive, which tells all who wait.
func (c *connection) send(req request) {
	c.sendMu.Lock()
	defer c.sendMu.Unlock()
	if c.enc.Encode(req) != nil {
		c.socket.Close()
	}
}

func (c *connection) close() {
	c.sendMu.Lock()
	defer c.sendMu.Unlock()
	_ = c.socket.SetDeadline(time.Now().Add(connectTimeout))
	_ = c.socket.CloseWrite()
	<-c.gone
}
