package app_test

import (
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"
	"time"

	"flowd/internal/config"
	"flowd/workflow"
	"flowd/workflow/app"
	"flowd/workflow/calendar"
	"flowd/workflow/el"
	"flowd/workflow/schedule"
)

const daily = `frequency="${coord:days(1)}" start="2024-03-01T00:00Z" end="2024-04-01T00:00Z" timezone="UTC"`

// coordinator writes a definition. Each setting, as name=value, goes to its workflow.
func coordinator(attributes, body string, settings ...string) string {
	var configuration strings.Builder
	for _, setting := range settings {
		name, value, _ := strings.Cut(setting, "=")
		fmt.Fprintf(&configuration, "<property><name>%s</name><value>%s</value></property>", name, value)
	}
	return fmt.Sprintf(`<coordinator-app xmlns="uri:oozie:coordinator:0.5" name="c" %s>%s
<action><workflow><app-path>wf</app-path><configuration>%s</configuration></workflow></action></coordinator-app>`, attributes, body, &configuration)
}

func hourly(name, template, more string) string {
	return fmt.Sprintf(`<dataset name=%q frequency="60" initial-instance="2024-01-01T00:00Z" timezone="UTC"><uri-template>%s</uri-template>%s</dataset>`, name, template, more)
}

// input names one instance, or the two ends of a range, by calls without their prefix.
func input(name, dataset string, calls ...string) string {
	instances := fmt.Sprintf("<instance>${coord:%s}</instance>", calls[0])
	if len(calls) == 2 {
		instances = fmt.Sprintf("<start-instance>${coord:%s}</start-instance><end-instance>${coord:%s}</end-instance>", calls[0], calls[1])
	}
	return fmt.Sprintf(`<data-in name=%q dataset=%q>%s</data-in>`, name, dataset, instances)
}

func awaiting(datasets, inputs string) string {
	return "<datasets>" + datasets + "</datasets><input-events>" + inputs + "</input-events>"
}

func must[T any](value T, err error) func(*testing.T) T {
	return func(t *testing.T) T {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
		return value
	}
}

// planOf gives a schedule as it comes back from the store, and its first run.
func planOf(t *testing.T, request app.Request) (*workflow.Schedule, *schedule.Plan, schedule.Occurrence) {
	t.Helper()
	var stored workflow.Schedule
	if err := json.Unmarshal(must(json.Marshal(must(app.Open(t.Context(), request))(t).Schedule))(t), &stored); err != nil {
		t.Fatal(err)
	}
	plan := must(schedule.New(&stored))(t)
	first := plan.From(stored.Start)
	return &stored, plan, schedule.Occurrence{ID: "c@1", Nominal: first, Created: first}
}

func existing(targets ...schedule.Target) schedule.Exists {
	return func(target schedule.Target) (bool, error) { return slices.Contains(targets, target), nil }
}

func utc(text string) time.Time {
	t, _ := calendar.ParseLocal(text, time.UTC)
	return t
}

// departures are the rows where flowd means to differ, by their frequency and start. Oozie shifts a cron
// with daylight saving only while it catches up; flowd always keeps to UTC, as a live job does. It also
// allows frequencies under five minutes.
var departures = map[string]string{
	"10 23 * * * 2016-03-11T23:10Z":   "2016-03-11T23:10Z,2016-03-12T23:10Z,2016-03-13T23:10Z,2016-03-14T23:10Z",
	"10 13 1 */3 * 2016-01-01T13:10Z": "2016-01-01T13:10Z,2016-04-01T13:10Z,2016-07-01T13:10Z,2016-10-01T13:10Z,2017-01-01T13:10Z,2017-04-01T13:10Z,2017-07-01T13:10Z,2017-10-01T13:10Z",
	"0 9 * * * 2021-03-26T00:00Z":     "2021-03-26T09:00Z,2021-03-27T09:00Z,2021-03-28T09:00Z,2021-03-29T09:00Z,2021-03-30T09:00Z",
	"0 9 * * * 2021-10-29T00:00Z":     "2021-10-29T09:00Z,2021-10-30T09:00Z,2021-10-31T09:00Z,2021-11-01T09:00Z,2021-11-02T09:00Z",
	"0 9,10 * * 2 2021-03-08T00:00Z":  "2021-03-08T09:00Z,2021-03-08T10:00Z,2021-03-15T09:00Z,2021-03-15T10:00Z,2021-03-22T09:00Z,2021-03-22T10:00Z",
	"4 2021-01-01T00:00Z":             "2021-01-01T00:00Z,2021-01-01T00:04Z,2021-01-01T00:08Z",
}

// The table's values come from the tests and the manual of Apache Oozie (Apache License 2.0), and from
// running its classes at commit 8bdac8be. Its last column says which.
func TestOoziesNominalTimes(t *testing.T) {
	rows := strings.Split(strings.TrimSpace(string(contents(t, "testdata/coord-times.tsv"))), "\n")[1:]
	departed := 0
	for i, row := range rows {
		f := strings.Split(row, "\t")
		want := f[4]
		if instead, departs := departures[f[0]+" "+f[1]]; departs && instead != want {
			want, departed = instead, departed+1
		}
		definition := coordinator(fmt.Sprintf(`frequency=%q start=%q end=%q timezone=%q`, f[0], f[1], f[2], f[3]), "")
		preview, err := app.PreviewSchedule(t.Context(), app.Request{Definition: definition}, "", 100)
		got := []string{"ERROR " + codeOf(err)}
		if err == nil {
			got = nil
			for k, run := range preview.Runs {
				got = append(got, calendar.UTC.Format(run.NominalTime))
				same(t, row, run.Number, k+1)
			}
		}
		if strings.Join(got, ",") != want {
			t.Errorf("line %d: %s\ngot %v, %v", i+2, row, got, err)
		}
	}
	same(t, "departures", departed, len(departures))
	t.Logf("%d rows", len(rows))
}

func TestPathPartsArePaddedUnlessComputed(t *testing.T) {
	datasets := hourly("a", "/d/m=${MONTH}/h=${HOUR}", "") + hourly("b", `/d/m=${"$"}{MONTH + 0}/h=${"$"}{HOUR + 0}`, "<done-flag/>") +
		hourly("c", "${root}/", "<done-flag>${flag}</done-flag>")
	_, plan, o := planOf(t, app.Request{Params: texts{"root": "/e/${YEAR}", "flag": "_OK"}, Definition: coordinator(
		`frequency="60" start="2024-08-05T09:00Z" end="2025-01-01T00:00Z" timezone="UTC"`,
		awaiting(datasets, input("a", "a", "current(0)")+input("b", "b", "current(0)")+input("c", "c", "current(0)")))})
	same(t, "missing", must(plan.Check(o, o.Nominal, existing()))(t).Missing, []schedule.Target{"/d/m=08/h=09/_SUCCESS", "/d/m=8/h=9", "/e/2024/_OK"})
}

func TestADayWaitsForItsLastHour(t *testing.T) {
	var hours []schedule.Target
	for hour := range 24 {
		hours = append(hours, schedule.Target(fmt.Sprintf("/h/01/%02d/_SUCCESS", hour)))
	}
	logs := hourly("h", "/h/${DAY}/${HOUR}", "")
	_, plan, o := planOf(t, app.Request{Definition: coordinator(daily, awaiting(logs, input("in", "h", "current(0)", "current(23)")), "in=${coord:dataIn('in')}")})
	same(t, "23 hours", must(plan.Check(o, o.Nominal, existing(hours[:23]...)))(t), schedule.Readiness{Missing: hours[23:], Watch: hours[23:]})
	readiness := must(plan.Check(o, o.Nominal, existing(hours...)))(t)
	paths := strings.Split(must(plan.Params(o, readiness.Chosen))(t)["in"], ",")
	same(t, "24 hours", fmt.Sprintln(readiness.Ready, len(paths), paths[0]), "true 24 /h/01/23\n")

	_, plan, o = planOf(t, app.Request{Definition: coordinator(daily, awaiting(logs, input("in", "h", "current(0)")))})
	same(t, "one instance", must(plan.Inputs(o))(t)[0].Instances, []schedule.Instance{{URI: "/h/01/00", Target: hours[0]}})
}

func TestTheOperatorsProcessingZone(t *testing.T) {
	request := app.Request{Definition: coordinator(`frequency="0 2 * * *" start="2024-03-01T02:00+0800" end="2024-04-01T00:00+0800" timezone="Asia/Shanghai"`,
		awaiting(strings.Replace(hourly("h", "/h/${DAY}/${HOUR}", ""), "00Z", "00+0800", 1), input("in", "h", "current(0)")),
		"day=${coord:formatTime(coord:nominalTime(), 'yyyyMMdd')} ${coord:nominalTime()} ${coord:dataIn('in')}")}
	_, err := app.Open(t.Context(), request)
	refused(t, err, "coordinator.xml:1: E1003: start:", "2024-03-01T02:00Z", "set oozie.processing.timezone to GMT+0800")

	request.Settings = &config.Settings{Oozie: config.Oozie{ProcessingTimezone: "GMT+0800"}}
	s, plan, o := planOf(t, request)
	same(t, "nominal time", o.Nominal, utc("2024-02-29 18:00"))
	same(t, "day", must(plan.Params(o, nil))(t)["day"], "20240301 2024-03-01T02:00+0800 /h/01/02")
	same(t, "warnings", s.Warnings, nil)

	request.Definition = coordinator(daily, "")
	_, err = app.Open(t.Context(), request)
	refused(t, err, "E1003: start:", "2024-03-01T02:00+0800")

	request.Definition, request.Params = needsNotify, texts{"notify": "ops"}
	now := must(load(t, request).Scope(el.Job{Now: o.Nominal}).Text(workflow.Template("${timestamp()}", 1)))(t)
	same(t, "a workflow's timestamp", now, "2024-03-01T02:00+0800")
}

const needsNotify = `<workflow-app xmlns="uri:oozie:workflow:0.5" name="w">
<parameters><property><name>notify</name></property></parameters><start to="e"/><end name="e"/></workflow-app>`

func TestAGapInTheWorkflowsParametersShowsAtDeployment(t *testing.T) {
	request := application(t, texts{"coordinator.xml": coordinator(daily, ""), "wf/workflow.xml": needsNotify})
	request.Deploy = true
	s, _, _ := planOf(t, request)
	if len(s.Warnings) != 1 {
		t.Fatalf("got the warnings %v", s.Warnings)
	}
	refused(t, &s.Warnings[0], "workflow.xml:2: E0738: the first run would not start", "notify")

	request.Params = texts{"notify": "ops"}
	s, plan, o := planOf(t, request)
	same(t, "warnings", s.Warnings, nil)
	w := must(app.Scheduled(t.Context(), s, nil, app.Request{Params: must(plan.Params(o, nil))(t), Mounts: request.Mounts}))(t)
	same(t, "properties", w.Properties["notify"]+" "+w.Properties[schedule.NominalTimeProperty], "ops 1709251200000")
}

func TestWhatAWorkflowGets(t *testing.T) {
	const partitions = "hcat://meta:9083/db/t/dt=${YEAR}${MONTH}${DAY};h=${HOUR}"
	body := `<parameters><property><name>late</name><value>${base}/x</value></property></parameters>` +
		awaiting(hourly("t", partitions, ""), input("two", "t", "current(-1)", "current(0)")+input("one", "t", "offset(-90, 'MINUTE')")) +
		`<output-events><data-out name="out" dataset="t" nocleanup="true"><instance>${coord:current(1)}</instance></data-out></output-events>`
	want := texts{
		"${coord:name()} ${coord:actionId()} ${coord:user()} ${coord:conf('a.b')} ${coord:actualTime()}": "c c@1 ana dotted 2024-03-01T00:00Z",
		"${coord:conf('none') eq null}":                                                   "true",
		"${late} ${fromFile} ${literal}":                                                  "${base}/x /b/f ${coord:user()}",
		"${coord:databaseIn('two')}.${coord:tableIn('two')}":                              "db.t",
		"${coord:dataInPartitionFilter('two', 'hive')}":                                   "(dt='20240301' AND h='00') OR (dt='20240229' AND h='23')",
		"${coord:dataInPartitionMin('two', 'h')} ${coord:dataInPartitionMax('two', 'h')}": "00 23",
		"${coord:dataInPartitions('one', 'hive-export')}":                                 "dt='20240229',h='22'",
		"${coord:dataOutPartitions('out')} ${coord:dataOutPartitionValue('out', 'h')}":    "'dt=20240301,h=01' 01",
		"${coord:dataOut('out')} ${coord:databaseOut('out')}.${coord:tableOut('out')}":    "hcat://meta:9083/db/t/dt=20240301;h=01 db.t",
	}
	for expression, value := range want {
		request := application(t, texts{
			"coordinator.xml":          coordinator(daily, body, "v="+expression, "base=", "user.name=root"),
			"coord-config-default.xml": "<configuration><property><name>fromFile</name><value>${base}/f</value></property></configuration>",
		})
		request.Params = texts{"a.b": "dotted", "base": "/b", "literal": "${coord:user()}"}
		_, plan, o := planOf(t, request)
		params := must(plan.Params(o, nil))(t)
		same(t, expression, []string{params["v"], params["base"], params["user.name"], params[workflow.AppPathProperty]}, []string{value, "/b", "ana", "wf"})
		same(t, "nocleanup", must(plan.Outputs(o))(t)[0].NoCleanup, true)
	}
}

func TestIncludedDatasets(t *testing.T) {
	request := application(t, texts{
		"coordinator.xml": coordinator(daily, awaiting("<include>${nn}/a.xml</include>"+hourly("own", "/own", ""), input("x", "own", "current(0)")+input("y", "nested", "current(0)"))),
		"a.xml":           "<datasets><include>sets/b.xml</include>" + hourly("own", "/included", "") + "</datasets>",
		"sets/b.xml":      "<datasets>\n" + hourly("nested", "/nested", "<doneflag/>") + "</datasets>",
	})
	request.Params = texts{"nn": "hdfs://nn"}
	s, plan, o := planOf(t, request)
	same(t, "missing", must(plan.Check(o, o.Nominal, existing()))(t).Missing, []schedule.Target{"/own/_SUCCESS", "/nested/_SUCCESS"})
	same(t, "snapshot", slices.Sorted(maps.Keys(s.Snapshot.Files)), []string{"coordinator.xml", "hdfs://nn/a.xml", "sets/b.xml"})
	refused(t, &s.Warnings[0], "sets/b.xml:2", "unknown element <doneflag>", "done-flag")

	for included, says := range (texts{
		"<datasets><include>sets/b.xml</include></datasets>":   "E0803: sets/b.xml is included twice",
		"<datasets>" + hourly("own", "/", "") + "</datasets>":  `E0803: the dataset "own" is also defined at hdfs://nn/a.xml:1`,
		"<datasets><include>gone.xml</include></datasets>":     "sets/b.xml:1: E1002: include: gone.xml does not exist",
		"<datasets>\n<dataset>":                                "sets/b.xml:2: E0700",
		"<datasets>" + hourly("n", "${x}", "") + "</datasets>": "sets/b.xml:1: E1004: variable [x]",
	}) {
		write(t, request.Path+"/sets/b.xml", included)
		_, err := app.Open(t.Context(), request)
		refused(t, err, says)
	}
}

func TestControls(t *testing.T) {
	start, created := utc("2024-03-01"), utc("2024-03-20")
	for controls, want := range map[string]struct {
		workflow.Controls
		deadline, skip time.Time
	}{
		"": {Controls: workflow.Controls{Timeout: 2 * time.Hour, Concurrency: 1, Throttle: 12, Execution: workflow.FIFO}, deadline: created.Add(121 * time.Minute)},
		"<timeout>-1</timeout><concurrency>-5</concurrency><throttle>0</throttle><execution>LAST_ONLY</execution>": {
			Controls: workflow.Controls{Timeout: workflow.Unlimited, Concurrency: workflow.Unlimited, Throttle: 500, Execution: workflow.LastOnly}, skip: utc("2024-03-02"),
		},
		"<timeout>${coord:months(1)}</timeout><concurrency>${1 + 2}</concurrency><execution>NONE</execution>": {
			Controls: workflow.Controls{Timeout: 720 * time.Hour, Concurrency: 3, Throttle: 12, Execution: workflow.OnTimeOnly},
			deadline: utc("2024-04-19 00:01"), skip: start.Add(time.Minute + time.Millisecond),
		},
	} {
		s, plan, o := planOf(t, app.Request{Definition: coordinator(daily, "<controls>"+controls+"</controls>")})
		o.Created, want.CatchUp = created, workflow.CatchUpAll
		same(t, controls, s.Controls, want.Controls)
		same(t, controls, []time.Time{plan.Deadline(o), plan.SkipAt(o)}, []time.Time{want.deadline, want.skip})
	}
}

func TestRefusedCoordinators(t *testing.T) {
	set := hourly("h", "/h", "")
	one := awaiting(set, input("in", "h", "current(0)"))
	for _, c := range [][2]string{
		{coordinator(daily, "", "v=${concat('a', 'b')}"), "coordinator.xml:2: E1004: cannot call concat"},
		{coordinator(daily, "", "v=${coord:current(0)}"), "E1004: cannot call coord:current"},
		{coordinator(daily, "", "v=${queue}"), "E1004: variable [queue] cannot be resolved; set it"},
		{coordinator(daily, one, "v=${coord:dataIn('inn')}"), `E1004: coord:dataIn: there is no input "inn"`},
		{coordinator(daily, one, "v=${coord:dataOut('in')}"), `there is no output "in"`},
		{coordinator(daily, awaiting(set, input("in", "h", "nominalTime()"))), "E1004: cannot call coord:nominalTime"},
		{coordinator(daily, awaiting(set, input("in", "g", "current(0)"))), `E0803: undefined dataset "g"`},
		{coordinator(daily, awaiting(set, strings.Repeat(input("in", "h", "current(0)"), 2))), `E0803: <data-in> "in" is also defined`},
		{coordinator(daily, awaiting(strings.Replace(set, `"60"`, `"0 * * * *"`, 1), "")), "E1003: a dataset's frequency"},
		{coordinator(daily, one+`<input-logic><or><data-in dataset="h"/></or></input-logic>`), `E1028: dataset="h" must name a <data-in>`},
		{coordinator(daily, "<controls><execution>RANDOM</execution></controls>"), "E1003: execution must be"},
		{coordinator(daily, "<controls><timeout>1h</timeout></controls>"), "E1003: timeout must be"},
		{coordinator(daily, "<controls><timout>1</timout></controls>"), "E0701: unknown element <timout>"},
		{coordinator(daily, "<parameters><property><name>p</name></property></parameters>"), "E0738"},
		{coordinator(strings.Replace(daily, "${coord:days(1)}", "0 2 * * 0", 1), ""), "1 is Sunday"},
		{coordinator(strings.Replace(daily, "${coord:days(1)}", "0", 1), ""), "E1003: frequency must be"},
	} {
		_, err := app.Open(t.Context(), app.Request{Definition: c[0]})
		refused(t, err, c[1])
	}
	_, err := app.Open(t.Context(), app.Request{Definition: coordinator(daily, ""), Params: texts{"YEAR": "2024"}})
	refused(t, err, "E0803: E0808: YEAR")
	_, plan, o := planOf(t, app.Request{Definition: coordinator(daily, awaiting(set, input("in", "h", "current(-2000000000)", "current(0)")))})
	_, err = plan.Inputs(o)
	refused(t, err, "E1010", "the limit is 100000")
}

func bundle(coordinators string) string {
	return `<bundle-app xmlns="uri:oozie:bundle:0.2" name="b"><controls><kick-off-time>2024-03-01T06:00Z</kick-off-time></controls>` + coordinators + `</bundle-app>`
}

func TestBundles(t *testing.T) {
	const first = `<coordinator name="first"><app-path>c</app-path>
<configuration><property><name>region</name><value>${bundle:conf('a.b')}</value></property></configuration></coordinator>`
	const off = `<coordinator name="off" enabled="${on}"><app-path>gone</app-path></coordinator>`
	files := texts{"c/coordinator.xml": coordinator(daily, "", "v=${region}")}
	request := app.Request{
		Definition: bundle(first + off + `<coordinator name="second" critical="true"><app-path>c/coordinator.xml</app-path></coordinator>`),
		Files:      files, Params: texts{"a.b": "eu", "region": "us", "on": "false"},
	}
	b := must(app.Open(t.Context(), request))(t).Bundle
	same(t, "kick-off", b.KickOff, utc("2024-03-01 06:00"))
	var got []string
	for _, s := range must(app.Members(t.Context(), b, "7-B", app.Request{}))(t) {
		got = append(got, s.Name, s.Properties["region"], s.Properties["oozie.bundle.id"])
	}
	same(t, "members", got, []string{"first", "eu", "7-B", "second", "us", "7-B"})

	files["c/coordinator.xml"] = strings.Replace(files["c/coordinator.xml"], "0.5", "0.1", 1)
	for coordinators, says := range (texts{
		first + first: "E1310: E1304", off: "E1318", first: "E1319", strings.Replace(off, "${on}", "${of}", 1): "E1310: E1004: variable [of]",
		strings.Replace(off, "${on}", "true", 1): `the coordinator "off" cannot be submitted`,
	}) {
		request.Definition = bundle(coordinators)
		_, err := app.PreviewSchedule(t.Context(), request, "", 1)
		refused(t, err, says)
	}
}

func TestThePropertiesChooseAmongAFoldersDefinitions(t *testing.T) {
	request := application(t, texts{
		"bundle.xml": bundle(`<coordinator name="c"><app-path>.</app-path></coordinator>`), "coordinator.xml": coordinator(daily, ""), "workflow.xml": needsNotify,
	})
	folder := request.Path
	for _, c := range []struct{ path, property, want string }{
		{folder, "other", "bundle"}, {folder, "oozie.coord.application.path", "coordinator"}, {folder, "oozie.wf.application.path", "workflow"},
		{"", "oozie.bundle.application.path", "bundle"}, {"", "oozie.coord.application.path", "coordinator"},
		{folder + "/coordinator.xml", "oozie.wf.application.path", "coordinator"},
	} {
		request.Path, request.Params = c.path, texts{c.property: "hdfs://nn/", "notify": "x"}
		a := must(app.Open(t.Context(), request))(t)
		same(t, c.path+" "+c.property, []bool{a.Bundle != nil, a.Schedule != nil, a.Workflow != nil}, []bool{c.want == "bundle", c.want == "coordinator", c.want == "workflow"})
	}
	request.Path, request.Params = "", texts{"oozie.coord.application.path": "/", "oozie.wf.application.path": "/"}
	_, err := app.Open(t.Context(), request)
	refused(t, err, "E0302: both")
}

func TestTheOperatorsLimitOnADefinition(t *testing.T) {
	padded := coordinator(daily, "<!--"+strings.Repeat("x", 3000)+"-->")
	for _, request := range []app.Request{{Definition: padded}, application(t, texts{"coordinator.xml": padded})} {
		request.Settings = &config.Settings{Limits: config.Limits{DefinitionSize: 2048}}
		_, err := app.Open(t.Context(), request)
		refused(t, err, "E0736", "the limit is 2.0 KiB", "limits.definition_size")
		request.Settings.Limits.DefinitionSize = 4096
		must(app.Open(t.Context(), request))(t)
	}
}
