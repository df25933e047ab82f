package app_test

import (
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"testing"

	"flowd/internal/testenv"
	"flowd/internal/vfs"
	"flowd/workflow/app"
	"flowd/workflow/calendar"
)

var scheduleRoot = regexp.MustCompile(`<(\w+:)?(coordinator|bundle)-app`)

func besideProperties(file string) string {
	if properties := filepath.Join(filepath.Dir(file), "job.properties"); exists(properties) {
		return properties
	}
	return ""
}

func TestOoziesVerdictsOnCoordinatorsAndBundles(t *testing.T) {
	root := testenv.Shared(t, "oozie-data")
	count := 0
	for _, row := range strings.Split(strings.TrimSpace(string(contents(t, root+"/verdicts.tsv"))), "\n")[1:] {
		fields := strings.Split(row, "\t")
		file, want := filepath.Join(root, fields[0]), fields[2]
		if strings.Contains(string(contents(t, file)), "workflow-app") {
			continue
		}
		request := app.Request{Path: file, PropertiesFile: besideProperties(file), User: "ana"}
		_, err := app.Open(t.Context(), request)
		if fields[4] == "schema" {
			// Oozie judged only the schema, so the properties may be made up.
			err = openWithMadeUpProperties(t, request)
		}
		if fields[1] == "accept" {
			want = accepted
		}
		if codeOf(err) != want {
			t.Errorf("%s: got %v, want %s", fields[0], err, want)
		}
		count++
	}
	if t.Logf("%d definitions", count); count == 0 {
		t.Error("the table has no coordinator")
	}
}

var lacking = regexp.MustCompile(`variable \[(\w+)\] cannot be resolved|with -D (\S+)=VALUE`)

// madeUp gives a value that fits the place where a definition uses a property.
func madeUp(definition, name string, serial int) string {
	for _, c := range [][2]string{
		{`\bend\s*=\s*.NAMET`, "2040-01-01"}, {`(start|initial-instance)\s*=\s*.NAMET`, "2010-01-01"},
		{`\bend\s*=\s*.NAME`, "2040-01-01T00:00Z"}, {`((start|initial-instance)\s*=\s*.|kick-off-time>\s*)NAME`, "2010-01-01T00:00Z"},
		{`timezone\s*=\s*.NAME`, "UTC"}, {`<execution>\s*NAME`, "FIFO"}, {`enabled\s*=\s*.NAME`, "true"},
	} {
		if regexp.MustCompile(strings.Replace(c[0], "NAME", regexp.QuoteMeta("${"+name+"}"), 1)).MatchString(definition) {
			return c[1]
		}
	}
	return strconv.Itoa(60 + serial)
}

var bundleConf = regexp.MustCompile(`bundle:conf\('(\w+)'\)`)

func openWithMadeUpProperties(t *testing.T, request app.Request) error {
	definition := string(contents(t, request.Path))
	request.Params = texts{}
	for _, match := range bundleConf.FindAllStringSubmatch(definition, -1) {
		request.Params[match[1]] = match[1]
	}
	for {
		_, err := app.Open(t.Context(), request)
		match := lacking.FindStringSubmatch(fmt.Sprint(err))
		if match == nil || request.Params[match[1]+match[2]] != "" {
			return err
		}
		request.Params[match[1]+match[2]] = madeUp(definition, match[1]+match[2], len(request.Params))
	}
}

// invalidSchedules lists the public coordinators that Oozie refuses too.
var invalidSchedules = map[string]string{
	// It has a <configuration> inside its <parameters>.
	"apache__ambari/contrib/views/wfmanager/src/main/resources/ui/public/sampledata/coordinator.xml": "E0701",
	// These are templates, with placeholders for Falcon or Maven to fill.
	"apache__falcon/oozie/src/main/resources/coordinator/replication-coordinator.xml":                               "E1003",
	"apache__falcon/oozie/src/test/resources/oozie/xmls/coordinator.xml":                                            "E1003",
	"gbif__occurrence/occurrence-download/src/main/resources/create-tables/coordinator.xml":                         "E1004",
	"gbif__occurrence/occurrence-download/src/main/resources/regular-download-workflow/coordinator-simple-avro.xml": "E1004",
}

func TestPublicCoordinatorsAndBundlesLoad(t *testing.T) {
	root := testenv.Shared(t, "corpus")
	count := 0
	err := fs.WalkDir(os.DirFS(root), ".", func(name string, entry fs.DirEntry, err error) error {
		file := filepath.Join(root, name)
		if err != nil || entry.IsDir() || !scheduleRoot.Match(contents(t, file)) {
			return err
		}
		want, invalid := invalidSchedules[name]
		if !invalid {
			want = accepted
		}
		if err := openWithMadeUpProperties(t, app.Request{Path: file, PropertiesFile: besideProperties(file), User: "ana"}); codeOf(err) != want {
			t.Errorf("%s: got %v, want %s", name, err, want)
		}
		count++
		return nil
	})
	if t.Logf("%d definitions", count); err != nil || count == 0 {
		t.Errorf("found %d definitions: %v", count, err)
	}
}

func TestOoziesExamplesScheduleWhatOozieWould(t *testing.T) {
	root := testenv.Shared(t, "oozie-data") + "/examples"
	const home = "hdfs://localhost:8020/user/ana/examples"
	mounts := must(vfs.New(t.TempDir(), []string{home + "=" + root}))(t)
	const tenMinutes = "00:00 00:10 00:20 00:30 00:40 00:50"
	const lastHour = "LOGS/02/00,LOGS/01/40,LOGS/01/20"
	for name, want := range (texts{
		"cron": tenMinutes, "cron-schedule": tenMinutes,
		"coord-input-logic": "01:00 02:00 " + lastHour, "bundle": "01:00 02:00 " + lastHour, "sla": "01:00 02:00 " + lastHour,
	}) {
		request := app.Request{PropertiesFile: root + "/apps/" + name + "/job.properties", Params: texts{"nameNode": "hdfs://localhost:8020"}, User: "ana", Mounts: mounts}
		runs := must(app.PreviewSchedule(t.Context(), request, "", 100))(t).Runs
		var got []string
		for _, run := range runs {
			got = append(got, strings.TrimSuffix(strings.TrimPrefix(calendar.UTC.Format(run.NominalTime), "2010-01-01T"), "Z"))
		}
		got = append(got, strings.ReplaceAll(runs[len(runs)-1].Params["inputData"], home+"/input-data/rawLogs/2010/01/01", "LOGS"))
		same(t, name, strings.TrimSpace(strings.Join(got, " ")), want)
	}
}
