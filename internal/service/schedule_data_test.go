package service_test

import (
	"testing"

	"flowd/internal/service"
)

func withHive(c *service.Config) { c.Actions = nil }

func (s *site) hive(query string) {
	s.Helper()
	s.ends(s.submit(yaml(`a: {hive: {query: "`+query+`"}}`)), "SUCCEEDED a:succeeded")
}

func TestWaitingForPartitions(t *testing.T) {
	s := newSite(t, withHive)
	s.coordinate(coordinator{from: -1, to: 1, data: hourly("hcat://meta:9083/Default/T/H=${HOUR}", 0)})
	s.deploy("schedule: {cron: '@daily', start: 2030-03-01, wait_for: [{table: t, partition: {dt: '${schedule.day}', h: '12'}}]}\n" + yaml(`a: {when: "false", HIVE}`))
	s.contains(s.stays("test", "RUNNING waiting").Occurrences[0].Reason, "partition dt=2030-03-01/h=12 of default.t")
	s.hive("CREATE TABLE t (n INT) PARTITIONED BY (dt STRING, h STRING); INSERT INTO t PARTITION (dt='2030-03-01', h='11') VALUES (1)")
	s.shows("c", "RUNNING succeeded waiting")
	s.stays("test", "RUNNING waiting")
	s.hive("ALTER TABLE t ADD PARTITION (dt='2030-03-01', h='12')")
	s.shows("c", "SUCCEEDED succeeded succeeded")
	s.shows("test", "RUNNING succeeded")

	const uri = "hcat://meta:9083/default/t/h=11"
	decide := func(name, ifThere, ifNot string) string {
		return `<decision name="` + name + `"><switch><case to="` + ifThere + `">${hcat:exists('` + uri + `')}</case><default to="` + ifNot + `"/></switch></decision>`
	}
	drop := `<hive xmlns="uri:oozie:hive-action:0.6"><prepare><delete path="` + uri + `"/></prepare><query>SELECT 1</query></hive>`
	s.ends(s.submit(oozie("before", decide("before", "drop", "fail"), action("drop", drop, "after"), decide("after", "fail", "end"))), "SUCCEEDED drop:succeeded")
}

func TestEachNewPartitionMakesOneRun(t *testing.T) {
	s := newSite(t, withHive)
	s.hive("CREATE TABLE t (n INT) PARTITIONED BY (dt STRING); ALTER TABLE t ADD PARTITION (dt='old')")
	s.deploy("schedule: {on_partition: t}\nparams: {dt: {}}\n" + yaml(`a: {when: "false", HIVE}`))
	s.hive("INSERT INTO t PARTITION (dt='old') VALUES (1); ALTER TABLE t ADD PARTITION (dt='a/b')")
	s.shows("test", "RUNNING succeeded")
	s.config.Server = false
	s.restartAfter(0)
	s.hive("INSERT OVERWRITE TABLE t PARTITION (dt='a/b') VALUES (2); ALTER TABLE t ADD PARTITION (dt='c')")
	s.config.Server = true
	s.restartAfter(0)
	for i, o := range s.stays("test", "RUNNING succeeded succeeded").Occurrences {
		if dt := must(s.Get(s.Context(), o.RunID))(t).Params["dt"]; dt != []string{"a/b", "c"}[i] {
			t.Errorf("run %d is for %s", i, dt)
		}
	}
}

func TestAStepStartsTheRunThatWaitsForItsFolder(t *testing.T) {
	s := newSite(t)
	s.coordinate(coordinator{to: 1, data: hourly("/deep/in/${HOUR}", 0)})
	s.stays("c", "RUNNING waiting")
	const move = `<fs><name-node>hdfs://</name-node><touchz path="/made/in/12/_SUCCESS"/><move source="/made" target="/deep"/></fs>`
	s.ends(s.submit(oozie("a", action("a", move, "end"))), "SUCCEEDED a:succeeded")
	s.shows("c", "SUCCEEDED succeeded")
}
