package service_test

import (
	"os"
	"path/filepath"
	"testing"

	"flowd/internal/service"
	"flowd/internal/testenv"
	"flowd/workflow"
)

// exampleSite has Oozie's examples where their job.properties expect them. The test plays their map-reduce steps.
func exampleSite(t *testing.T) (s *site, home string) {
	root := t.TempDir()
	home = filepath.Join(root, "user", "ann", "examples")
	if err := os.CopyFS(home, os.DirFS(testenv.Shared(t, "oozie-data", "examples"))); err != nil {
		t.Fatal(err)
	}
	return newSite(t, func(c *service.Config) {
		c.Mounts = []string{"hdfs://localhost:8020=" + root, "hdfs://localhost:9000=" + root}
		c.Actions[workflow.MapReduceAction] = c.Actions[workflow.HiveAction]
	}), home
}

func (s *site) deployExample(home, name string) string {
	s.Helper()
	source := service.Source{PropertiesFile: filepath.Join(home, "apps", name, "job.properties"), Params: pairs([]string{"user.name=ann"})}
	return must(s.Deploy(s.Context(), source))(s.T).ScheduleID
}

func (s *site) putExampleLogs(home, dataset string, times ...string) {
	for _, at := range times {
		s.write(filepath.Join(home, "input-data", dataset, "2010/01/01", at, "_SUCCESS"), "")
	}
}

func TestOoziesBundleExample(t *testing.T) {
	s, home := exampleSite(t)
	id := s.deployExample(home, "bundle")
	s.shows("coord-1", "RUNNING waiting waiting")
	s.putExampleLogs(home, "rawLogs", "00/20", "00/40", "01/00", "01/20", "01/40", "02/00")
	for _, hour := range []string{"01", "02"} {
		c := s.next("aggregator")
		s.contains(c.Workflow.Properties["outputData"], "/aggregatedLogs/2010/01/01/"+hour)
		c.succeed()
	}
	s.shows(id, "SUCCEEDED succeeded")
}

func TestOoziesInputLogicExample(t *testing.T) {
	s, home := exampleSite(t)
	s.putExampleLogs(home, "rawLogs", "00/20", "01/20", "01/40")
	id := s.deployExample(home, "coord-input-logic")
	s.contains(s.stays(id, "RUNNING waiting waiting").Occurrences[1].Reason, "rawLogs/2010/01/01/02/00/_SUCCESS", "alternatives")
	s.putExampleLogs(home, "rawLogs-2", "00/20", "00/40", "01/00")
	first := s.next("aggregator")
	s.putExampleLogs(home, "rawLogs", "02/00")
	s.shows(id, "RUNNING running ready")
	first.succeed()
	second := s.next("aggregator")
	second.succeed()
	s.contains(first.Workflow.Properties["inputData"], "rawLogs-2/2010/01/01/01/00,", "rawLogs-2/2010/01/01/00/20")
	s.contains(second.Workflow.Properties["inputData"], "rawLogs/2010/01/01/02/00,", "rawLogs/2010/01/01/01/20")
	s.shows(id, "SUCCEEDED succeeded succeeded")
}

func TestOoziesCronScheduleExample(t *testing.T) {
	s, home := exampleSite(t)
	s.shows(s.deployExample(home, "cron-schedule"), "SUCCEEDED succeeded succeeded succeeded succeeded succeeded succeeded")
	s.ran("15:04", "00:00", "00:10", "00:20", "00:30", "00:40", "00:50")
}
