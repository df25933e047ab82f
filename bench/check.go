package main

import (
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"

	"flowd/internal/testenv"
)

// checkCorpus times flowd check on the real applications beside the project. Without them it gives no figure.
func checkCorpus(l *lab) ([]row, error) {
	corpus := filepath.Join(testenv.Root(), "..", "shared", "corpus")
	if _, err := os.Stat(corpus); err != nil {
		fmt.Fprintln(os.Stderr, "check: skipped:", err)
		return nil, nil
	}
	data, err := l.freshFolder()
	if err != nil {
		return nil, err
	}
	var report struct{ Files []json.RawMessage }
	millis, err := medianMillis(5, func() error {
		printed, err := exec.Command(l.flowd, "check", "--json", "--data", data, corpus).Output()
		// Some of the files have faults, which the exit code 1 tells.
		if exit, ok := errors.AsType[*exec.ExitError](err); err != nil && (!ok || exit.ExitCode() != 1) {
			return err
		}
		return json.Unmarshal(printed, &report)
	})
	return []row{{work: fmt.Sprintf("flowd check, %d real files", len(report.Files)), unit: "ms", flowd: millis}}, err
}
