package acceptance

import (
	"fmt"
	"os/user"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"flowd/internal/testenv"
	"flowd/workflow"
)

const integers = "3\n-1\n2147483647\n3\n"

// examples is the cluster's folder for the examples of the user who runs the tests.
func (s *site) examples() string {
	me, err := user.Current()
	s.check(err)
	return "/user/" + me.Username + "/examples"
}

// holdsIntegers checks the folder to which a Hive example has copied its input.
func (s *site) holdsIntegers(path string) {
	s.Helper()
	s.equal(path, s.list(path), "000000_0")
	s.equal(path, s.read(filepath.Join(s.hdfs, path, "000000_0")), integers)
}

func TestOoziesExamples(t *testing.T) {
	t.Parallel()
	apps := testenv.Shared(t, "oozie-data", "examples", "apps")
	for name, last := range map[string]string{"hive": "hive-node", "hive2": "hive2-node", "shell": "check-output", "no-op": ":start:"} {
		t.Run(name, func(t *testing.T) {
			s := newSite(t, "hdfs://localhost:8020")
			s.mount("hdfs://localhost:8020"+s.examples()+"/apps", apps)
			s.put(s.examples()+"/input-data/table/numbers.txt", integers)
			s.put(s.examples()+"/output-data/"+name+"/stale", "9\n")
			properties := filepath.Join(apps, name, "job.properties")
			// First as its properties name it, then by its folder.
			for _, args := range [][]string{{"-c", properties}, {"-c", properties, filepath.Join(apps, name)}} {
				run := s.run(workflow.RunSucceeded, args...)
				s.equal("the step before the end", run.Steps[len(run.Steps)-2].Name, last)
				if strings.HasPrefix(name, "hive") {
					s.holdsIntegers(s.examples() + "/output-data/" + name)
				}
			}
		})
	}
}

func TestScriptsAndQueriesOnANameNodeWithoutAHost(t *testing.T) {
	app := testenv.Shared(t, "corpus", "GoogleCloudPlatform__oozie-to-airflow", "examples", "hive")
	s := newSite(t, "hdfs://")
	s.put(s.examples()+"/apps/hive/input-data/numbers.txt", integers)
	run := s.run(workflow.RunSucceeded, filepath.Join(app, "hdfs"), "-c", filepath.Join(app, "job.properties"))
	var written string
	for _, step := range run.Steps {
		written += step.Outputs["rows"]
	}
	s.equal("the rows of each action", written, "4444")
	s.holdsIntegers(s.examples() + "/apps/hive/output-data")
}

func TestAnActionWithAMetastoreCredential(t *testing.T) {
	original := testenv.Shared(t, "corpus", "romainr__hadoop-tutorials-examples", "oozie", "credentials")
	s := newSite(t, "hdfs://namenode:8020")
	// The application lacks a site file, so it runs from a copy.
	metastore := "thrift://" + s.untouched()
	for _, name := range []string{"workflow.xml", "hive.sql"} {
		s.put("/app/"+name, regexp.MustCompile(`thrift://[^<]+`).ReplaceAllString(s.read(filepath.Join(original, name)), metastore))
	}
	s.put("/app/hive-config.xml", "<configuration><property><name>hive.metastore.uris</name><value>"+metastore+"</value></property></configuration>")
	var jobs strings.Builder
	for i := range 731 {
		fmt.Fprintf(&jobs, "11-%04d\tJob, number %d\t%d\t%d\n", i, i, 10*i, 30000+i)
	}
	s.put("/incoming/jobs.tsv", jobs.String())
	s.hive(`CREATE TABLE sample_07 (code STRING, description STRING, total_emp INT, salary INT) ROW FORMAT DELIMITED FIELDS TERMINATED BY '\t';
		LOAD DATA INPATH '/incoming/jobs.tsv' INTO TABLE sample_07`)

	run := s.run(workflow.RunSucceeded, defined("oozie.wf.application.path=${nameNode}/app", "nameNode=hdfs://namenode:8020", "jobTracker="+s.untouched())...)
	if log := s.flowd(0, "logs", run.ID, "Hive"); !regexp.MustCompile(`(?ms)^sample_07$.*^731$`).MatchString(log) {
		t.Errorf("the log lacks the table and its count:\n%s", log)
	}
}
