package main

import (
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"slices"
	"strings"
	"testing"
	"time"

	"flowd/internal/service"
	"flowd/workflow"
	"flowd/workflow/repair"
)

// pipeline is three daily workflows. The second reads a week of the first's output, through a view.
var pipeline = []struct{ name, query string }{
	{"clean", "INSERT OVERWRITE TABLE clean PARTITION (dt='${day}') SELECT n FROM raw WHERE dt = '${day}'"},
	{"weekly", "INSERT OVERWRITE TABLE weekly PARTITION (dt='${day}') SELECT sum(n) FROM valid WHERE dt BETWEEN date_sub('${day}', 6) AND '${day}'"},
	{"report", "INSERT OVERWRITE TABLE report PARTITION (dt='${day}') SELECT 2 * n FROM weekly WHERE dt = '${day}'"},
}

func TestOneCommandRerunsExactlyWhatDependsOnARepairedDay(t *testing.T) {
	t.Parallel()
	days := 12
	if os.Getenv("CI") != "" {
		days = 365
	}
	day := func(i int) string { return time.Date(2023, 1, 1+i, 0, 0, 0, 0, time.UTC).Format(time.DateOnly) }
	dataDir := t.TempDir()
	server := startServer(t, dataDir)
	flowd := func(args ...string) string {
		var errors strings.Builder
		cmd := exec.CommandContext(t.Context(), "flowd", append(args, "--data", dataDir)...)
		cmd.Stderr = &errors
		out, err := cmd.Output()
		if err != nil {
			t.Fatalf("%v: %v\n%s%s", args, err, out, &errors)
		}
		return string(out)
	}

	amounts, rows := make([]int, days), make([]string, days)
	for i := range days {
		amounts[i], rows[i] = i+1, fmt.Sprintf("(%d, '%s')", i+1, day(i))
	}
	setup := "SET hive.exec.dynamic.partition.mode=nonstrict; SET hive.exec.max.dynamic.partitions.pernode=1000;"
	for _, table := range []string{"raw", "clean", "weekly", "report"} {
		setup += "CREATE TABLE " + table + " (n BIGINT) PARTITIONED BY (dt STRING);"
	}
	flowd("hive", "-e", setup+"CREATE VIEW valid AS SELECT * FROM clean WHERE n > 0; INSERT INTO raw PARTITION (dt) VALUES "+strings.Join(rows, ", "))
	for _, stage := range pipeline {
		_, err := server.Deploy(t.Context(), service.Source{Definition: fmt.Sprintf(`
name: %s
params: {day: {type: date, default: "${schedule.day}"}}
schedule: {cron: "0 2 * * *", start: %s, end: %s, catch_up: none}
steps: {build: {hive: {query: %q}}}`, stage.name, day(0), day(days), stage.query)})
		check(t, err)
		flowd("backfill", stage.name, "--from", day(0), "--to", day(days-1), "--concurrency", "2")
	}

	repaired, began := days/3, time.Now()
	amounts[repaired] = 5000
	flowd("hive", "-e", fmt.Sprintf("INSERT OVERWRITE TABLE raw PARTITION (dt='%s') VALUES (5000)", day(repaired)))
	var record repair.Repair
	check(t, json.Unmarshal([]byte(flowd("lineage", "rerun", "raw", "dt="+day(repaired), "--json")), &record))
	t.Logf("%d days: %d reruns in %v", days, len(record.Reruns), record.Ended.Sub(record.Created))

	reruns := map[string]workflow.Run{}
	page, err := server.List(t.Context(), service.ListRequest{Since: began})
	check(t, err)
	for _, run := range page.Runs {
		if reruns[run.Workflow+" "+run.NominalTime.Format(time.DateOnly)] = run; run.Occurrence == "" || run.Status != workflow.RunSucceeded {
			t.Errorf("%s is %s, for the occurrence %q", run.ID, run.Status, run.Occurrence)
		}
	}
	follows := func(later, earlier string) {
		if a, b := reruns[earlier], reruns[later]; a.ID == "" || b.ID == "" || b.Started.Before(a.Ended) {
			t.Errorf("%s (%v) must run after %s (%v)", later, b.Started, earlier, a.Ended)
		}
	}
	for i := repaired; i < repaired+7; i++ {
		follows("weekly "+day(i), "clean "+day(repaired))
		follows("report "+day(i), "weekly "+day(i))
	}
	if len(page.Runs) != 1+7+7 || len(record.Reruns) != len(page.Runs) {
		t.Errorf("%d runs for %d planned, want 15", len(page.Runs), len(record.Reruns))
	}

	var want strings.Builder
	for i := range days {
		sum := 0
		for _, amount := range amounts[max(i-6, 0) : i+1] {
			sum += amount
		}
		fmt.Fprintf(&want, "%s\t%d\n", day(i), 2*sum)
	}
	if got := flowd("hive", "-e", "SELECT dt, n FROM report ORDER BY dt"); got != want.String() {
		t.Errorf("the final table is\n%s\nwant\n%s", got, &want)
	}
	written, err := server.Lineage(t.Context(), repair.Target{Table: "report", Partitions: []string{"dt=" + day(repaired)}})
	check(t, err)
	if len(written.Writes) != 2 || written.Writes[0].RunID != reruns["report "+day(repaired)].ID ||
		!slices.Contains(written.Upstream, repair.Link{Table: "default.raw", Workflow: "clean"}) {
		t.Errorf("the lineage of the repaired day's report is %+v", written)
	}
}

func (b browser) rerunDownstream() {
	for _, definition := range []string{
		`{name: fill, steps: {a: {hive: {query: "CREATE TABLE a (n INT) PARTITIONED BY (k STRING); CREATE TABLE b (n INT); INSERT INTO a PARTITION (k='<i>/&') VALUES (1)"}}}}`,
		`{name: copy, steps: {a: {hive: {query: "INSERT OVERWRITE TABLE b SELECT n FROM a WHERE k = '<i>/&'"}}}}`,
	} {
		run, err := b.server.Submit(b.Context(), service.SubmitRequest{Source: service.Source{Definition: definition}})
		check(b.T, err)
		_, err = b.server.Wait(b.Context(), run.ID)
		check(b.T, err)
	}
	b.visit("/tables/default/a?view=partitions")
	b.click("a.row")
	b.sees("#graph .node", "default.b")
	b.sees("td", "k=<i>/&")
	b.sees("#downstream", "copy")
	b.click("#rerun-downstream")
	b.click("#yes")
	b.sees("#reruns .status", "SUCCEEDED")
}
