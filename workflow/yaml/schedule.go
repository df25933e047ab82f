package yaml

import (
	"cmp"
	"strings"
	"time"

	goyaml "go.yaml.in/yaml/v4"

	"flowd/workflow"
	"flowd/workflow/calendar"
	"flowd/workflow/schedule"
)

const maxConcurrency = 10_000

func readSchedule(v value) *workflow.Schedule {
	s := &workflow.Schedule{Position: v.position(), Controls: workflow.Controls{
		Timeout: workflow.Unlimited, Concurrency: 1, Throttle: workflow.MaxThrottle, Execution: workflow.FIFO, CatchUp: workflow.CatchUpLatest,
	}}
	if v.is(goyaml.ScalarNode) {
		s.Cron = readCron(v)
		return s
	}
	f := v.fields()
	cron, table := f.either("cron", "on_partition")
	s.Cron = readCron(cron)
	if table.present() {
		var err error
		if s.OnPartition, err = schedule.QualifyTable(table.string()); err != nil {
			table.problemf("on_partition: %v", err)
		}
		s.Controls.CatchUp = workflow.CatchUpAll
	} else {
		s.Controls.CatchUp = cmp.Or(oneOf(f.get("catch_up"), workflow.CatchUpLatest, workflow.CatchUpAll, workflow.CatchUpNone), workflow.CatchUpLatest)
	}
	readBounds(f, s)
	s.Controls.Concurrency = cmp.Or(f.get("concurrency").integer(1, maxConcurrency), 1)
	s.WaitFor = each(f.get("wait_for").items(), readWait)
	if timeout := f.get("timeout"); timeout.present() {
		if s.Controls.Timeout = timeout.duration(); len(s.WaitFor) == 0 {
			timeout.problemf("timeout limits the wait for data, and this schedule has no wait_for; to limit a step, give it a timeout")
		}
	}
	f.finish()
	return s
}

func readCron(v value) string {
	cron := v.string()
	if _, err := calendar.Parse(cron, ""); err != nil && v.is(goyaml.ScalarNode) {
		v.problemf("%v", err)
	}
	return cron
}

func readBounds(f *fields, s *workflow.Schedule) {
	name := f.get("timezone")
	s.Timezone = name.string()
	zone, err := calendar.Zone(s.Timezone)
	if err != nil {
		name.problemf("%v", err)
		zone = time.UTC
	}
	end := f.get("end")
	s.Start, s.End = f.get("start").time(zone), end.time(zone)
	if !s.End.IsZero() && !s.End.After(s.Start) {
		end.problemf("end must be later than start")
	}
}

func (v value) time(zone *time.Location) time.Time {
	if !v.present() {
		return time.Time{}
	}
	t, err := calendar.ParseLocal(v.node.Value, zone)
	if err != nil {
		v.expected("a date or a time, such as 2024-03-01 or 2024-03-01 14:30")
	}
	return t
}

// items lets a single mapping stand for a list of one.
func (v value) items() value {
	if v.is(goyaml.MappingNode) {
		v.node = &goyaml.Node{Kind: goyaml.SequenceNode, Content: []*goyaml.Node{v.node}}
	}
	return v
}

func readWait(v value) workflow.Wait {
	path := v
	var wait workflow.Wait
	if !v.is(goyaml.ScalarNode) {
		f := v.fields()
		var table value
		if path, table = f.either("path", "table"); table.present() {
			partition := f.require("partition")
			wait.Table, wait.Partition = table.text(), partition.properties()
			if partition.present() && len(wait.Partition) == 0 {
				partition.expected(`keys with their values, such as {dt: "${schedule.day}"}`)
			}
		}
		f.finish()
	}
	wait.Path = path.text()
	return wait
}

func readSLA(v value) *workflow.SLA {
	if !v.present() {
		return nil
	}
	f := v.fields()
	sla := &workflow.SLA{
		Position: v.position(), ShouldStart: f.get("start").span(), ShouldEnd: f.get("end").span(), MaxDuration: f.get("duration").span(),
		Contacts: joined(f.get("email").texts()), Webhook: f.get("webhook").text(), Message: f.get("message").text(),
		Alerts: joined(each(f.get("alerts"), func(v value) workflow.Text { return workflow.Plain(string(oneOf(v, workflow.SLAEvents...))) })),
	}
	if sla.Alerts.IsZero() {
		sla.Alerts = workflow.Plain(string(workflow.StartMiss + "," + workflow.DurationMiss + "," + workflow.EndMiss))
	}
	if sla.ShouldStart.IsZero() && sla.ShouldEnd.IsZero() && sla.MaxDuration.IsZero() {
		f.missing = append(f.missing, "start, end or duration")
	}
	f.finish()
	if !sla.Webhook.Template && sla.Webhook.Value != "" && !workflow.IsWebURL(sla.Webhook.Value) {
		f.get("webhook").expected("an http or https URL")
	}
	return sla
}

func (v value) span() workflow.Text {
	if !v.present() {
		return workflow.Text{}
	}
	return workflow.Text{Value: v.duration().String(), Line: v.line}
}

func joined(texts workflow.Texts) workflow.Text {
	if len(texts) == 0 {
		return workflow.Text{}
	}
	return workflow.Template(strings.Join(texts.Strings(), ","), texts[0].Line)
}

// earlyTexts lists the texts that are evaluated before any step has run.
func earlyTexts(w *workflow.Workflow) workflow.Texts {
	texts := w.SLA.Texts()
	for _, step := range w.Steps {
		texts = append(texts, step.SLA.Texts()...)
	}
	if w.Schedule == nil {
		return texts
	}
	for _, wait := range w.Schedule.WaitFor {
		texts = append(texts, wait.Path, wait.Table)
		for _, pair := range wait.Partition {
			texts = append(texts, pair.Value)
		}
	}
	return texts
}
