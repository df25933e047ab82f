package main

import (
	"bytes"
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"flowd/internal/testenv"
)

// exampleScript times the daily sales example's two scripts as one, from a cold start on an empty warehouse.
func exampleScript(l *lab) ([]row, error) {
	app := filepath.Join(testenv.Root(), "examples", "daily-sales")
	load, loadErr := os.ReadFile(filepath.Join(app, "load.hql"))
	report, reportErr := os.ReadFile(filepath.Join(app, "report.hql"))
	script := filepath.Join(l.scratch, "example.hql")
	if err := errors.Join(loadErr, reportErr, os.WriteFile(script, append(load, report...), 0o600)); err != nil {
		return nil, err
	}
	inputs, args := filepath.Join(app, "data"), []string{"--hivevar", "day=2024-01-15", "-f", script}

	var ours, theirs []byte
	millis, err := medianMillis(5, func() error {
		data, err := l.freshFolder()
		if err == nil {
			ours, err = output(inputs, l.flowd, append([]string{"hive", "--data", data}, args...)...)
		}
		return err
	})
	r := row{work: "the example's script, cold", unit: "ms", flowd: millis}
	if err != nil || l.noPeers {
		return []row{r}, err
	}
	if _, err := output("", tool("real-hive"), "--jars"); err != nil { // installs it outside the timing
		return nil, err
	}
	r.peer = "Hive"
	r.peerFigure, err = medianMillis(1, func() (err error) {
		theirs, err = output(inputs, tool("real-hive"), args...)
		return err
	})
	if err == nil && !bytes.Equal(ours, theirs) {
		err = fmt.Errorf("flowd answers\n%s\nbut Hive answers\n%s", ours, theirs)
	}
	return []row{r}, err
}
