package service_test

import (
	"os"
	"path/filepath"
	"testing"

	"flowd/actions/hive"
)

func TestARestartSweepsOnlyTheFoldersOfEndedRuns(t *testing.T) {
	s := newSite(t)
	endedID := s.submit(yaml(`a: {HIVE}`))
	ended := s.next("a")
	ended.succeed()
	s.ends(endedID, "SUCCEEDED a:succeeded")
	s.submit(yaml(`b: {HIVE}`))
	running := s.next("b")
	s.close()

	kept := map[string]bool{
		"0/" + ended.ID: false, "sqoop-" + ended.ID: false, hive.WorkFolder(ended.Attempt) + ".partial": false,
		"0/" + running.ID: true, "sqoop-" + running.ID: true, hive.WorkFolder(running.Attempt): true,
	}
	for name := range kept {
		if err := os.MkdirAll(filepath.Join(s.config.DataDir, "work", name, "inside"), 0o700); err != nil {
			t.Fatal(err)
		}
	}
	s.open()
	s.next("b")
	s.close() // waits for the sweep
	for name, want := range kept {
		if _, err := os.Stat(filepath.Join(s.config.DataDir, "work", name)); (err == nil) != want {
			t.Errorf("%s: %v", name, err)
		}
	}
}
