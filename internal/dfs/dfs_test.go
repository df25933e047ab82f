package dfs

import (
	"bytes"
	"compress/gzip"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"syscall"
	"testing"

	"flowd/internal/vfs"
)

// newShell returns what runs a command line and gives its transcript: the output, the messages after "! ", and any
// exit code other than 0.
func newShell(t *testing.T) func(line string) string {
	mask := syscall.Umask(0o022)
	t.Cleanup(func() { syscall.Umask(mask) })
	var zipped bytes.Buffer
	w := gzip.NewWriter(&zipped)
	_, err := w.Write([]byte("packed\n"))
	errs := []error{err, w.Close()}
	workDir := t.TempDir()
	for name, text := range map[string]string{
		"a.txt": "alpha\n", "b.txt": "beta\ngamma\n", "tree/x": "x\n", "tree/y": "yyy\n", "tree/sub/z.txt": "z\n",
		"big": strings.Repeat("\x00", 1_500_000), "a.gz": zipped.String(),
	} {
		file := filepath.Join(workDir, name)
		errs = append(errs, os.MkdirAll(filepath.Dir(file), 0o755), os.WriteFile(file, []byte(text), 0o644))
	}
	files, err := vfs.New(t.TempDir(), []string{"hdfs://nn=" + t.TempDir(), "hdfs://backup=" + t.TempDir()})
	if err := errors.Join(append(errs, err)...); err != nil {
		t.Fatal(err)
	}
	files = files.WithUser("etl").WithLocal("/").WithWorkDir(workDir)
	return func(line string) string {
		var stdout, stderr strings.Builder
		code := Run(t.Context(), files, strings.Split(line, " "), strings.NewReader("piped\n"), &stdout, &stderr)
		for message := range strings.Lines(stderr.String()) {
			stdout.WriteString("! " + message)
		}
		if code != 0 {
			fmt.Fprintf(&stdout, "exit %d\n", code)
		}
		return stdout.String()
	}
}

func replay(t *testing.T, transcript string, comparable func(string) string) {
	run := newShell(t)
	for _, call := range strings.Split("\n"+transcript, "\n$ ")[1:] {
		line, want, _ := strings.Cut(call, "\n")
		if got := run(line); strings.TrimSpace(comparable(got)) != strings.TrimSpace(comparable(want)) {
			t.Errorf("$ %s\n%s--- want\n%s", line, got, want)
		}
	}
}

// TestAgreesWithHadoop replays what Hadoop 3.3.4's file shell printed on a real HDFS. Output and exit codes must be
// the same; messages are for people.
func TestAgreesWithHadoop(t *testing.T) {
	transcript, err := os.ReadFile(filepath.Join("testdata", "hadoop.txt"))
	if err != nil {
		t.Fatal(err)
	}
	ownerAndTime, message := regexp.MustCompile(`(?m)^(\S{10} +\S) \S+ \S+ (.{10}) \d{4}-\d\d-\d\d \d\d:\d\d`), regexp.MustCompile(`(?m)^! .*\n?`)
	replay(t, string(transcript), func(text string) string {
		return message.ReplaceAllString(ownerAndTime.ReplaceAllString(text, "$1 $2"), "")
	})
}

func TestMounts(t *testing.T) {
	replay(t, `$ -put a.gz
$ -put - /tmp/in
$ -text a.gz /tmp/in
packed
piped
$ -cp /tmp/in hdfs://backup/
$ -ls -C hdfs://backup/* hdfs:///tmp *.gz
hdfs://backup/in
hdfs:///tmp/in
a.gz
$ -fs hdfs://backup -cat /in
piped
$ -mv /tmp/in hdfs://backup/other
! mv: '/tmp/in': Does not match target filesystem
exit 1
$ -cp /tmp /tmp/below
! cp: '/tmp': '/tmp/below' is the same directory or one under it
exit 1
$ -rm -f hdfs://other/x
! rm: no mount covers hdfs://other/x; map it to a folder with --mount hdfs://other=DIR
exit 1
$ -test -e hdfs://other/x
! -test: no mount covers hdfs://other/x; map it to a folder with --mount hdfs://other=DIR
exit 255
$ -rm -r -f /user/
! rm: permission denied: /user is or holds a home folder, which is never deleted
exit 1
$ -tail -f /tmp/in
! -tail: Illegal option -f, or one that flowd's stand-in does not support
exit 255
$ -Dfs.trash.interval=60 -rm /tmp/in
! Moved: '/tmp/in' to trash at: /user/etl/.Trash/Current/tmp/in
$ -cat /nope
! cat: '/nope': No such file or directory
exit 1`, func(text string) string { return strings.ReplaceAll(text, "`", "'") })
}
