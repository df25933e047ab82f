package main

import "fmt"

// coldStart times the whole process of the smallest query, each time on an empty data folder.
func coldStart(l *lab) ([]row, error) {
	millis, err := medianMillis(21, func() error {
		data, err := l.freshFolder()
		if err != nil {
			return err
		}
		printed, err := output("", l.flowd, "hive", "--data", data, "-e", "select 1")
		if err == nil && string(printed) != "1\n" {
			return fmt.Errorf("select 1 printed %q", printed)
		}
		return err
	})
	return []row{{work: "flowd hive -e 'select 1', cold", unit: "ms", flowd: millis}}, err
}
