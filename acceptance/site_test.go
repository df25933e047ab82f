package acceptance

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"log"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"flowd/internal/testenv"
	"flowd/workflow"
)

var program string

// build is called by the first test that is not skipped.
var build = sync.OnceValue(func() error {
	cmd := exec.Command("go", "build", "-o", program, "./cmd/flowd")
	cmd.Dir = testenv.Root()
	if output, err := cmd.CombinedOutput(); err != nil {
		return fmt.Errorf("%w: %s", err, output)
	}
	return nil
})

func TestMain(m *testing.M) {
	dir, err := os.MkdirTemp("", "flowd")
	if err != nil {
		log.Fatal(err)
	}
	defer os.RemoveAll(dir)
	program = filepath.Join(dir, "flowd")
	m.Run()
}

// site is a data folder, and a folder that stands for a cluster's file system.
type site struct {
	*testing.T
	data, hdfs string
	mounts     []string
}

func newSite(t *testing.T, nameNode string) *site {
	t.Helper()
	t.Parallel()
	s := &site{T: t, data: t.TempDir(), hdfs: t.TempDir()}
	s.check(build())
	s.mount(nameNode, s.hdfs)
	return s
}

func (s *site) mount(uri, dir string) { s.mounts = append(s.mounts, "--mount", uri+"="+dir) }

func (s *site) check(err error) {
	s.Helper()
	if err != nil {
		s.Fatal(err)
	}
}

func (s *site) equal(what, got, want string) {
	s.Helper()
	if got != want {
		s.Errorf("%s:\n got %q\nwant %q", what, got, want)
	}
}

// flowd runs a command that must end with an exit code, and returns its standard output.
func (s *site) flowd(code int, args ...string) string {
	s.Helper()
	var stderr bytes.Buffer
	cmd := exec.Command(program, append(append(args, "--data", s.data), s.mounts...)...)
	cmd.Stderr = &stderr
	stdout, err := cmd.Output()
	if _, exited := errors.AsType[*exec.ExitError](err); !exited {
		s.check(err)
	}
	if got := cmd.ProcessState.ExitCode(); got != code {
		s.Fatalf("flowd %s ended with %d:\n%s%s", args[0], got, &stderr, stdout)
	}
	return string(stdout)
}

func (s *site) hive(script string) string {
	s.Helper()
	return s.flowd(0, "hive", "-e", script)
}

// run runs a workflow, which must end with a status.
func (s *site) run(status workflow.RunStatus, args ...string) (run workflow.Run) {
	s.Helper()
	code := 1
	if status == workflow.RunSucceeded {
		code = 0
	}
	s.check(json.Unmarshal([]byte(s.flowd(code, append([]string{"run", "--json"}, args...)...)), &run))
	s.equal("the status", string(run.Status), string(status))
	return run
}

// defined turns NAME=VALUE into flags.
func defined(assignments ...string) (flags []string) {
	for _, assignment := range assignments {
		flags = append(flags, "-D", assignment)
	}
	return flags
}

// put writes a file of the cluster.
func (s *site) put(path, text string) {
	s.Helper()
	s.write(filepath.Join(s.hdfs, path), text)
}

func (s *site) write(file, text string) {
	s.Helper()
	s.check(errors.Join(os.MkdirAll(filepath.Dir(file), 0o755), os.WriteFile(file, []byte(text), 0o600)))
}

func (s *site) read(file string) string {
	s.Helper()
	text, err := os.ReadFile(file)
	s.check(err)
	return string(text)
}

// list names what a folder of the cluster holds.
func (s *site) list(path string) string {
	s.Helper()
	entries, err := os.ReadDir(filepath.Join(s.hdfs, path))
	s.check(err)
	var names []string
	for _, entry := range entries {
		names = append(names, entry.Name())
	}
	return strings.Join(names, " ")
}

// untouched gives an address that stands for a cluster's service. A connection to it fails the test.
func (s *site) untouched() string {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	s.check(err)
	var watcher sync.WaitGroup
	watcher.Go(func() {
		if conn, err := listener.Accept(); err == nil {
			s.Error("flowd called the cluster")
			conn.Close()
		}
	})
	s.Cleanup(func() { listener.Close(); watcher.Wait() })
	return listener.Addr().String()
}
