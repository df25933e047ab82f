package acceptance

import (
	"compress/gzip"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"flowd/internal/testenv"
	"flowd/internal/testmail"
	"flowd/workflow"
)

const (
	analytics = "hdfs://analytics-hadoop"
	alerts    = "alerts@example.com"

	browsers     = "browser/general"
	projectviews = "projectview/hourly"
	uniques      = "mobile_apps/uniques/daily"
)

// refinery is a site with Wikimedia's applications, their tables, and requests of 5 and 6 August 2024.
type refinery struct {
	*site
	checkout string
	mail     *testmail.Server
}

func newRefinery(t *testing.T) *refinery {
	checkout := os.Getenv("FLOWD_TEST_REFINERY")
	if checkout == "" {
		t.Skip("set FLOWD_TEST_REFINERY to a checkout of wikimedia/analytics-refinery")
	}
	r := &refinery{newSite(t, analytics), checkout, testmail.Start(t, testmail.Plain)}
	r.mount(analytics+"/wmf/refinery/current", checkout)
	r.write(filepath.Join(r.data, "conf", "flowd.yaml"), fmt.Sprintf("email: {host: 127.0.0.1, port: %d}", r.mail.Port))
	r.put("/user/hive/hive-site.xml", "<configuration/>")
	script := "CREATE DATABASE wmf; USE wmf;\n"
	for _, table := range []string{
		"pageview/hourly/create_pageview_hourly", "projectview/hourly/create_projectview_hourly", "browser/create_browser_general",
		"webrequest/create_webrequest", "mobile_apps/create_mobile_apps_uniques_daily",
	} {
		script += r.read(filepath.Join(checkout, "hive", table+"_table.hql")) + "\n"
	}
	r.hive(script + r.read(filepath.Join(testenv.Root(), "acceptance", "testdata", "traffic.hql")))
	return r
}

// properties gives an application's own properties, with every address pointed at this machine.
func (r *refinery) properties(app string, more ...string) []string {
	return slices.Concat([]string{"-c", filepath.Join(r.checkout, "oozie", app, "coordinator.properties")}, defined(more...),
		defined("hive2_jdbc_url=jdbc:hive2://"+r.untouched()+"/default", "job_tracker="+r.untouched(), "to="+alerts, "sla_alert_contact="+alerts))
}

// workflow runs an application's workflow with the values that its coordinator would give for a day of August 2024.
func (r *refinery) workflow(status workflow.RunStatus, app string, day int, more ...string) workflow.Run {
	r.Helper()
	more = append(more, "year=2024", "month=8", fmt.Sprint("day=", day))
	return r.run(status, append(r.properties(app, more...), filepath.Join(r.checkout, "oozie", app, "workflow.xml"))...)
}

func (r *refinery) aggregateHour(hour int) {
	r.Helper()
	r.workflow(workflow.RunSucceeded, projectviews, 5, fmt.Sprint("hour=", hour),
		fmt.Sprint("destination_dataset_directory=${projectview_data_directory}/hourly/year=2024/month=8/day=5/hour=", hour),
		"year_plus_1_hour=2024", "month_plus_1_hour=08", "day_plus_1_hour=05", fmt.Sprintf("hour_plus_1_hour=%02d", hour+1))
}

// archived checks the permissions of a file that the archive step has moved, and that it left nothing behind.
func (r *refinery) archived(path, permissions string) string {
	r.Helper()
	file := filepath.Join(r.hdfs, "wmf/data/archive", path)
	var got []string
	for _, name := range []string{filepath.Dir(file), file} {
		info, err := os.Stat(name)
		r.check(err)
		got = append(got, info.Mode().String())
	}
	r.equal("the permissions of "+path, strings.Join(got, " "), permissions)
	r.equal("the scratch folder", r.list("/wmf/tmp/analytics"), "")
	return r.read(file)
}

func (r *refinery) checkProjectviews() {
	r.Helper()
	r.equal("the partition", r.list("/wmf/data/wmf/projectview/hourly/year=2024/month=8/day=5/hour=8"), "000000_0 _SUCCESS")
	r.equal("the hour", r.hive(`SELECT project, access_method, zero_carrier, agent_type, record_version, view_count
		FROM wmf.projectview_hourly WHERE hour = 8 ORDER BY project, access_method, agent_type`), ""+
		"de.wiktionary\tmobile web\tNULL\tuser\t0.0.1\t3000\n"+
		"en.wikipedia\tdesktop\tNULL\tspider\t0.0.1\t900\n"+
		"en.wikipedia\tdesktop\tNULL\tuser\t0.0.1\t7003\n"+
		"en.wikipedia\tmobile app\tNULL\tuser\t0.0.1\t40\n"+
		"wikidata\tdesktop\tNULL\tuser\t0.0.1\t1\n")
	r.equal("the archive", r.archived("projectview/legacy/hourly/2024/2024-08/projectviews-20240805-090000", "drwxr-xr-x -rw-r--r--"),
		"de.m.d - 3000 0\nen - 7003 0\nen.m - 40 0\nwww.wd - 1 0\n")
}

// checkBrowsers expects the two rare browsers, each with under 0.05% of the views, to be merged.
func (r *refinery) checkBrowsers() {
	r.Helper()
	r.equal("the day", r.hive("SELECT * FROM wmf.browser_general"), ""+
		"desktop\tLinux\t6\tFirefox\t128\t14000\t2024\t8\t5\n"+
		"mobile web\tiOS\t17\tSafari\t17\t6000\t2024\t8\t5\n"+
		"desktop\tOther\t-\tOther\t-\t8\t2024\t8\t5\n")
}

const (
	uniquesOfThe5th = "2024\t8\t5\tAndroid\t2\n2024\t8\t5\tiOS\t1\n"
	uniquesOfThe6th = "2024\t8\t6\tAndroid\t1\n"
)

// checkUniques returns the archive as it is on disk.
func (r *refinery) checkUniques(want string) string {
	r.Helper()
	r.equal("the archive's folder", r.list("/wmf/data/archive/"+uniques), "data.gz")
	packed := r.archived(uniques+"/data.gz", "drwxr-xr-x -rw-r-----")
	reader, err := gzip.NewReader(strings.NewReader(packed))
	r.check(err)
	text, err := io.ReadAll(reader)
	r.check(err)
	r.equal("the archive", string(text), want)
	r.equal("the scratch tables", r.hive("SHOW TABLES"), "")
	return packed
}

func TestHourlyProjectviewsAndDailyBrowsers(t *testing.T) {
	r := newRefinery(t)
	r.aggregateHour(8)
	r.aggregateHour(9)
	r.aggregateHour(8)
	r.checkProjectviews()
	for range 2 {
		r.workflow(workflow.RunSucceeded, browsers, 5, "output_timestamp=2024-08-05")
		r.checkBrowsers()
	}
}

func TestRunningADayAgainLeavesTheArchiveUnchanged(t *testing.T) {
	r := newRefinery(t)
	r.workflow(workflow.RunSucceeded, uniques, 6)
	r.checkUniques(uniquesOfThe6th)
	r.workflow(workflow.RunSucceeded, uniques, 5)
	before := r.checkUniques(uniquesOfThe5th + uniquesOfThe6th)
	r.workflow(workflow.RunSucceeded, uniques, 5)
	r.equal("the archive's bytes", r.checkUniques(uniquesOfThe5th+uniquesOfThe6th), before)
}

func TestTheErrorPathMailsTheCause(t *testing.T) {
	r := newRefinery(t)
	r.workflow(workflow.RunKilled, browsers, 5, "output_timestamp=2024-08-05", "pageview_source=wmf.lost")
	letter := r.mail.Next(t)
	r.equal("the recipients", strings.Join(letter.To, " "), alerts)
	for _, part := range []string{"browser-general-wf-2024-08-05", "compute_browser_general", "JA018", "browser_general.hql:", "Table not found", "lost"} {
		if !strings.Contains(letter.Text, part) {
			t.Errorf("the mail lacks %q:\n%s", part, letter.Text)
		}
	}
}
