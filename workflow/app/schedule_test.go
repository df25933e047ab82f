package app_test

import (
	"strings"
	"testing"
	"time"

	"flowd/workflow"
	"flowd/workflow/app"
	"flowd/workflow/el"
	"flowd/workflow/schedule"
)

const oneStep = "\nsteps: {a: {hive: {query: SELECT 1}}}\n"

func TestAYAMLScheduleWaitsForData(t *testing.T) {
	s, plan, o := planOf(t, app.Request{Params: texts{"root": "/in"}, Definition: `name: w
params: {root: {}, day: {type: date, default: "${schedule.previous_day}"}}
schedule:
  cron: 0 0 * * *
  timezone: Europe/Berlin
  start: 2024-03-31
  end: 2024-04-02
  catch_up: all
  concurrency: 3
  timeout: 6h
  wait_for:
    - ${root}/${day}/_SUCCESS
    - {table: Sales.Orders, partition: {DT: "${day}", shop: "a;b/100%"}}
sla: {start: 90s, end: 2h, email: [a@example.com, b@example.com], webhook: "https://example.com/${day}"}` + oneStep})
	same(t, "controls", s.Controls, workflow.Controls{Timeout: 6 * time.Hour, Concurrency: 3, Throttle: 500, Execution: workflow.FIFO, CatchUp: workflow.CatchUpAll})
	same(t, "times", []time.Time{plan.Time(1), plan.Time(2), plan.Time(3), plan.Deadline(o)}, []time.Time{utc("2024-03-30 23:00"), utc("2024-03-31 22:00"), {}, utc("2024-03-31 05:00")})
	missing := must(plan.Check(o, o.Nominal, existing()))(t).Missing
	partition, _ := missing[1].Partition()
	same(t, "path", missing[0], "/in/2024-03-30/_SUCCESS")
	same(t, "partition", partition, schedule.Partition{Database: "sales", Table: "orders", Values: []schedule.KeyValue{{Key: "dt", Value: "2024-03-30"}, {Key: "shop", Value: "a;b/100%"}}})
	same(t, "ready", must(plan.Check(o, o.Nominal, existing(missing...)))(t).Ready, true)
	same(t, "SLA", *must(plan.SLA(o))(t), workflow.Expectation{
		Nominal: o.Nominal, Start: utc("2024-03-30 23:01:30"), End: utc("2024-03-31 01:00"), Webhook: "https://example.com/2024-03-30",
		Alerts: []workflow.SLAEvent{workflow.StartMiss, workflow.DurationMiss, workflow.EndMiss}, Contacts: []string{"a@example.com", "b@example.com"},
	})
}

func TestANewPartitionFillsTheParametersOfItsKeys(t *testing.T) {
	a := must(app.Open(t.Context(), app.Request{Deploy: true, Definition: "name: w\nparams: {dt: {type: date}}\nschedule: {on_partition: Orders}" + oneStep}))(t)
	plan := must(schedule.New(a.Schedule))(t)
	same(t, "table", a.Schedule.OnPartition, "default.orders")
	same(t, "times", plan.Next(nominal), time.Time{})
	start := func(day string) (*workflow.Workflow, error) {
		params := must(plan.Params(schedule.Occurrence{Nominal: nominal, Partition: texts{"dt": day, "shop": "x"}}, nil))(t)
		return app.Scheduled(t.Context(), a.Schedule, a.Workflow, app.Request{Params: params, NominalTime: nominal})
	}
	same(t, "properties", must(start("2024-03-01"))(t).Properties, texts{"dt": "2024-03-01"})
	_, err := start("soon")
	refused(t, err, `"dt" must be a date`)
}

func TestRefusedSchedules(t *testing.T) {
	for keys, says := range (texts{
		"schedule: {timezone: UTC}":                                      "schedule needs cron or on_partition",
		"schedule: {cron: '@daily', on_partition: t}":                    "not both",
		"schedule: {on_partition: a.b.c}":                                "not the name of a table",
		"schedule: {cron: '0 0 ? * 2#1'}":                                "Quartz",
		"schedule: {cron: '@daily', catchup: all}":                       "catch_up",
		"schedule: {cron: '@daily', catch_up: true}":                     "one of latest, all, none",
		"schedule: {cron: '@daily', start: 01/02/2024}":                  "start must be a date or a time",
		"schedule: {cron: '@daily', start: 2024-03-02, end: 2024-03-01}": "end must be later than start",
		"schedule: {cron: '@daily', timeout: 1h}":                        "no wait_for",
		"schedule: {cron: '@daily', wait_for: {table: t}}":               "needs partition",
		"schedule: {cron: '@daily', wait_for: '/in/${dya}'}":             "variable [dya]",
		"schedule: {cron: '@daily', wait_for: '/in/${run.id}'}":          "but not run",
		"schedule: {cron: '@daily', wait_for: in/_SUCCESS}":              "must be an absolute path",
		"sla: {email: a@example.com}":                                    "sla needs start, end or duration",
		"sla: {end: 30}":                                                 "a time with its unit",
		"sla: {end: 1h, alerts: [late]}":                                 "one of START_MET",
		"sla: {end: 1h, webhook: example.com}":                           "an http or https URL",
	}) {
		_, err := app.Open(t.Context(), app.Request{Deploy: true, Definition: "name: w\n" + keys + oneStep})
		refused(t, err, "workflow.yaml:2: ", says)
	}
}

func slaInfo(version, nominal, rest string) string {
	return `<info xmlns="uri:oozie:sla:` + version + `"><nominal-time>` + nominal + `</nominal-time>
<should-start>${10 * MINUTES}</should-start><should-end>${limit}</should-end><alert-contact>a@example.com, b@example.com</alert-contact>` + rest + "</info>"
}

func TestOozieSLAs(t *testing.T) {
	start := utc("2024-03-01")
	want := workflow.Expectation{
		Nominal: start, Start: start.Add(10 * time.Minute), End: start.Add(2 * time.Hour), Duration: 110 * time.Minute,
		Alerts: []workflow.SLAEvent{workflow.StartMiss, workflow.EndMiss}, Contacts: []string{"a@example.com", "b@example.com"},
	}
	const events = "<alert-events>start_miss, whatever,end_miss</alert-events>"
	definition := strings.Replace(coordinator(daily, ""), "</action>", slaInfo("0.2", "${coord:nominalTime()}", events)+"</action>", 1)
	_, plan, o := planOf(t, app.Request{Definition: definition, Params: texts{"limit": "${2 * HOURS}"}})
	same(t, "coordinator", *must(plan.SLA(o))(t), want)

	request := app.Request{Params: texts{"limit": "120", "at": "2024-03-01T00:00Z"}, Definition: `<workflow-app xmlns="uri:oozie:workflow:0.5" name="w">
<start to="a"/><action name="a"><fs/><ok to="e"/><error to="e"/>` + slaInfo("0.1", "${at}", "<app-name>w</app-name><dev-contact/>") + `</action>
<end name="e"/>` + slaInfo("0.2", "${at}", events+"<max-duration>5</max-duration>") + "</workflow-app>"}
	w := load(t, request)
	ofStep, ofWorkflow := want, want
	ofStep.Alerts, ofWorkflow.Duration = nil, 5*time.Minute
	same(t, "step", *must(w.Scope(el.Job{}).SLA(step(w, "a").SLA))(t), ofStep)
	same(t, "workflow", *must(w.Scope(el.Job{}).SLA(w.SLA))(t), ofWorkflow)
	same(t, "warnings", w.Warnings, nil)

	request.Params["limit"] = "soon"
	refused(t, &load(t, request).Warnings[0], "workflow.xml:5", `"soon" is not a number of minutes`)
}
