package acceptance

import (
	"fmt"
	"io/fs"
	"os"
	"os/user"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"

	"flowd/internal/testenv"
	"flowd/workflow"
)

// outcome tells what became of each action, and gives the rows of the tables and the files of the cluster.
func (s *site) outcome(run workflow.Run, database string) string {
	var lines []string
	for _, step := range run.Steps {
		if step.Kind == workflow.ActionStep && step.Status != workflow.StepSkipped {
			lines = append(lines, fmt.Sprintln("step", step.Name, step.Status, step.Outputs))
			for _, statement := range step.Statements {
				lines = append(lines, fmt.Sprintln("statement", step.Name, strings.Fields(statement.Expanded), statement.Plan, statement.Result))
			}
		}
	}
	for table := range strings.FieldsSeq(s.hive("SHOW TABLES IN " + database)) {
		lines = append(lines, "table "+table+"\n"+s.hive("SELECT * FROM "+database+"."+table))
	}
	s.check(fs.WalkDir(os.DirFS(s.hdfs), ".", func(name string, entry fs.DirEntry, err error) error {
		if info, _ := entry.Info(); err == nil {
			lines = append(lines, fmt.Sprintln("file", name, info.Mode(), map[bool]int64{false: info.Size()}[info.IsDir()]))
		}
		return err
	}))
	slices.Sort(lines)
	return strings.Join(lines, "")
}

func TestConvertedApplicationsDoTheSame(t *testing.T) {
	t.Parallel()
	const google, emr = "GoogleCloudPlatform__oozie-to-airflow/examples/", "dgghosalaws__oozie-to-airflow-emr/examples/"
	numbers := func(s *site) { s.put(s.examples()+"/apps/hive/input-data/numbers.txt", integers) }
	for _, c := range []struct {
		app, database string
		prepare       func(*site)
	}{
		{"", "shop", func(*site) {}},
		{google + "hive/hdfs", "default", numbers},
		{google + "fs/hdfs", "default", func(*site) {}},
		{google + "shell/hdfs", "default", func(s *site) { testenv.Program(s.T, "java") }},
		{emr + "hive/hdfs", "default", func(s *site) {
			s.mount("s3://airflow-summit-demo", filepath.Join(s.hdfs, "bucket"))
			s.put("/bucket/data/input/numbers.txt", integers)
		}},
		{"romainr__hadoop-tutorials-examples/oozie/credentials", "default", func(s *site) {
			s.hive("CREATE TABLE sample_07 AS SELECT explode(array('a', 'b', 'c')) AS code")
		}},
	} {
		t.Run(c.app, func(t *testing.T) {
			original := filepath.Join(testenv.Root(), "examples", "daily-sales-oozie")
			if c.app != "" {
				original = testenv.Shared(t, "corpus", c.app)
			}
			before := newSite(t, "hdfs://localhost:8020")
			after := &site{T: t, data: t.TempDir(), hdfs: t.TempDir()}
			after.mount("hdfs://localhost:8020", after.hdfs)
			app, converted := before.offline(original), filepath.Join(t.TempDir(), "yaml")
			// These stand for each application's job.properties, some of which name a host to notify.
			properties := defined("nameNode=hdfs://localhost:8020", "examplesRoot=examples", "queueName=default",
				"resourceManager="+before.untouched(), "jobTracker="+before.untouched())
			before.flowd(0, append([]string{"convert", app, "-o", converted}, properties...)...)
			c.prepare(before)
			c.prepare(after)
			want := before.outcome(before.run(workflow.RunSucceeded, append(properties, app)...), c.database)
			if !strings.Contains(want, "SUCCEEDED") {
				t.Fatalf("no action ran:\n%s", want)
			}
			after.equal("the outcome", after.outcome(after.run(workflow.RunSucceeded, converted), c.database), want)
		})
	}
}

// offline copies an application, with addresses of the test's own for its services and a group that the user is in.
func (s *site) offline(original string) string {
	app := filepath.Join(s.TempDir(), "app")
	s.check(os.CopyFS(app, os.DirFS(original)))
	definition := filepath.Join(app, "workflow.xml")
	text := regexp.MustCompile(`(thrift|jdbc:hive2)://[^</]+`).ReplaceAllString(s.read(definition), "$1://"+s.untouched())
	group, err := user.LookupGroupId(strconv.Itoa(os.Getgid()))
	s.check(err)
	s.write(definition, regexp.MustCompile(`group='\w+'`).ReplaceAllString(text, "group='"+group.Name+"'"))
	s.write(filepath.Join(app, "hive-config.xml"), "<configuration/>")
	return app
}
