// Package testenv finds what tests need from outside the Go module.
package testenv

import (
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"testing"
)

// Root is the folder that holds go.mod.
func Root() string {
	_, file, _, _ := runtime.Caller(0)
	return filepath.Join(filepath.Dir(file), "..", "..")
}

// Missing skips the test for want of an outside part. In CI, which installs them all, it fails the test.
func Missing(t testing.TB, reason string) {
	t.Helper()
	if os.Getenv("CI") != "" {
		t.Fatal(reason)
	}
	t.Skip(reason)
}

// Program returns the path of the first of the named programs that is installed.
func Program(t testing.TB, names ...string) string {
	t.Helper()
	for _, name := range names {
		if path, err := exec.LookPath(name); err == nil {
			return path
		}
	}
	Missing(t, names[0]+" is not installed")
	return ""
}

// Peer returns the path of a launcher in tools/. Java peers take a gigabyte and minutes,
// so outside CI their tests run only when FLOWD_TEST_PEERS is set.
func Peer(t testing.TB, name string) string {
	t.Helper()
	if os.Getenv("CI") == "" && os.Getenv("FLOWD_TEST_PEERS") == "" {
		t.Skip("set FLOWD_TEST_PEERS=1 to test against " + name)
	}
	Program(t, "micromamba")
	return filepath.Join(Root(), "tools", name)
}

// Shared returns a path in the folder of third-party material beside the project, which is
// not distributed with it. The test is skipped when the path is absent.
func Shared(t testing.TB, elem ...string) string {
	t.Helper()
	path := filepath.Join(Root(), "..", "shared", filepath.Join(elem...))
	if _, err := os.Stat(path); err != nil {
		t.Skipf("third-party material is absent: %v", err)
	}
	return path
}
