package service_test

import (
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"flowd/internal/service"
	"flowd/workflow"
)

func TestDecisionsSeeOutputsAndFiles(t *testing.T) {
	s := newSite(t)
	s.write(filepath.Join(s.config.DataDir, "fs/in/part-0"), "12345")
	id := s.submit(oozie("count",
		action("count", shellXML("echo n=12"), "route"),
		`<decision name="route"><switch>
			<case to="end">${wf:actionData('count')['n'] gt 12}</case>
			<case to="load">${wf:actionData('count')['n'] eq 12 and fs:dirSize('/in') eq 5 and not fs:exists('/out')}</case>
			<default to="end"/></switch></decision>`,
		action("load", hiveXML("${wf:id()} ${wf:run()} ${wf:transition('count')} ${wf:actionExternalStatus('route')}"), "end")))
	load := s.next("load")
	if query := load.Spec.Hive.Query.Value; query != id+" 0 route load" {
		t.Errorf("the query is %q", query)
	}
	load.fail()
	if run := s.ends(id, "KILLED count:succeeded load:failed:X1"); run.Error != "load gave X1: it broke" || run.ErrorCode != "E0729" {
		t.Errorf("the run ended with %s %q", run.ErrorCode, run.Error)
	}
}

func TestAnUnresolvedVariableFailsTheJobAndSaysWhere(t *testing.T) {
	s := newSite(t)
	run := s.ends(s.submit(oozie("load", action("load", hiveXML("${inputDir}"), "end"))), "FAILED load:failed:EL_ERROR")
	s.contains(run.Error, "inputDir", "workflow.xml:2", "load")
	if stepOf(run, "fail").Status != "" {
		t.Error("the error edge was taken")
	}
}

// pipe is a named pipe by which a test meets a step's process.
type pipe struct {
	site *site
	path string
}

func (s *site) pipe() pipe {
	p := pipe{s, filepath.Join(s.TempDir(), "pipe")}
	if err := syscall.Mkfifo(p.path, 0o600); err != nil {
		s.Fatal(err)
	}
	return p
}

// open returns once the process has opened the other end.
func (p pipe) open(flag int) *os.File {
	file := must(os.OpenFile(p.path, flag, 0))(p.site.T)
	p.site.Cleanup(func() { file.Close() })
	return file
}

// expectClosed waits until no process has the other end of a pipe open.
func (s *site) expectClosed(file *os.File) {
	s.Helper()
	_ = file.SetReadDeadline(time.Now().Add(patience)) // not every system has deadlines on pipes
	must(io.ReadAll(file))(s.T)
}

func TestAFailedBranchLeavesNoProcessOfTheOther(t *testing.T) {
	s := newSite(t)
	pipe := s.pipe()
	id := s.submit(oozie("both", `<fork name="both"><path start="a"/><path start="gate"/></fork>`,
		action("a", shellXML("exec 3>"+pipe.path+"; sleep 600 & sleep 600"), "join"),
		action("gate", hiveXML("SELECT 1"), "b"), action("b", hiveXML("${nope}"), "join"), `<join name="join" to="end"/>`))
	held := pipe.open(os.O_RDONLY)
	s.next("gate").succeed()
	s.ends(id, "FAILED a:killed gate:succeeded b:failed:EL_ERROR")
	s.expectClosed(held)
}

func TestRerunFromTheFailedStep(t *testing.T) {
	s := newSite(t)
	definition := func(query string) string {
		return oozie("insert", action("insert", shellXML("echo key=kept"), "move"), action("move", hiveXML(query), "end"))
	}
	dir := s.folder("workflow.xml", definition("old"))
	id := s.submitSource(service.Source{App: dir, Params: pairs([]string{"a=1", "b=1"})})
	first := s.next("move")
	first.fail()
	before := s.ends(id, "KILLED insert:succeeded move:failed:X1")

	s.write(filepath.Join(dir, "workflow.xml"), definition("${a} ${b} ${wf:run()} ${wf:actionData('insert')['key']}"))
	must(s.Rerun(s.Context(), id, service.RerunRequest{Params: pairs([]string{"oozie.wf.rerun.failnodes=true", "b=2"})}))(t)
	second := s.next("move")
	if query := second.Spec.Hive.Query.Value; query != "1 2 1 kept" || second.JournalKey() == first.JournalKey() {
		t.Errorf("the rerun has the query %q and the journal %s", query, second.JournalKey())
	}
	second.succeed()
	after := s.ends(id, "SUCCEEDED insert:succeeded move:succeeded")
	if stepOf(after, "insert").AttemptID != stepOf(before, "insert").AttemptID || after.Error != "" || len(stepOf(after, "move").Earlier) != 1 {
		t.Errorf("after the rerun: %+v", after)
	}
}

func subWorkflowXML(path, more string) string {
	return "<sub-workflow><app-path>" + path + "</app-path>" + more + "</sub-workflow>"
}

// family submits a parent whose one step runs a child with the given nodes.
func (s *site) family(more string, childNodes ...string) string {
	s.Helper()
	return s.submitSource(service.Source{Params: pairs([]string{"zone=blue"}), App: s.folder(
		"workflow.xml", oozie("call", action("call", subWorkflowXML("child", more), "end")),
		"child/workflow.xml", oozie("a", childNodes...))})
}

func TestSubWorkflowProperties(t *testing.T) {
	s := newSite(t)
	child := action("a", hiveXML("${zone}"), "end")
	id := s.family("<propagate-configuration/>", child)
	a := s.next("a")
	if a.Spec.Hive.Query.Value != "blue" || a.Run.Parent.RunID != id {
		t.Errorf("the child of %s has the query %q", a.Run.Parent.RunID, a.Spec.Hive.Query)
	}
	a.succeed()
	s.ends(id, "SUCCEEDED call:succeeded")

	call := stepOf(s.ends(s.family("", child), "KILLED call:failed:EL_ERROR"), "call")
	s.ends(call.ExternalID, "FAILED a:failed:EL_ERROR")
	s.contains(call.Error, call.ExternalID, "zone")
}

func TestSubWorkflowIsKilledAndRerunWithItsParent(t *testing.T) {
	s := newSite(t)
	id := s.family("", action("a", hiveXML("x"), "b"), action("b", hiveXML("x"), "end"))
	s.next("a").succeed()
	child := s.next("b").Run.ID
	s.compare(must(s.Kill(s.Context(), id))(t), "KILLED call:killed")
	s.compare(must(s.Get(s.Context(), child))(t), "KILLED a:succeeded b:killed")

	must(s.Rerun(s.Context(), id, service.RerunRequest{FailedOnly: true}))(t)
	s.next("b")
	s.close()
	s.open()
	s.next("b").succeed()
	s.ends(id, "SUCCEEDED call:succeeded")
	s.ends(child, "SUCCEEDED a:succeeded b:succeeded")
	if runs := must(s.List(s.Context(), service.ListRequest{}))(t).Runs; len(runs) != 2 {
		t.Errorf("there are %d runs", len(runs))
	}
}

func TestWaitingForASubWorkflowTakesNoSlot(t *testing.T) {
	s := newSite(t, func(c *service.Config) { c.Pools = map[string]int{"default": 2} })
	var paths, calls string
	for i := range 6 {
		paths += fmt.Sprintf(`<path start="c%d"/>`, i)
		calls += action(fmt.Sprint("c", i), subWorkflowXML("child.xml", ""), "join")
	}
	id := s.submitSource(service.Source{
		Definition: oozie("all", `<fork name="all">`+paths+`</fork>`, calls, `<join name="join" to="end"/>`),
		Files:      map[string]string{"child.xml": oozie("a", action("a", hiveXML("SELECT 1"), "end"))},
	})
	for range 3 {
		one, two := s.next("a"), s.next("a")
		one.succeed()
		two.succeed()
	}
	if run := must(s.Wait(s.patiently(), id))(t); run.Status != workflow.RunSucceeded {
		t.Error(summary(run))
	}
}

func TestSubWorkflowDepthIsLimited(t *testing.T) {
	s := newSite(t)
	id := s.submitSource(service.Source{App: s.folder("workflow.xml", oozie("call", action("call", subWorkflowXML(".", ""), "end")))})
	run := s.ends(id, "KILLED call:failed:E0729")
	s.contains(run.Error, "SUBWF001")
	if runs := must(s.List(s.Context(), service.ListRequest{Limit: 100}))(t).Runs; len(runs) != 51 {
		t.Errorf("there are %d runs", len(runs))
	}
}

func TestNotifications(t *testing.T) {
	s := newSite(t)
	heard := make(chan string, 100)
	var refused atomic.Bool
	listener := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		heard <- r.URL.RawQuery
		if strings.Contains(r.URL.RawQuery, "SUCCEEDED") && !refused.Swap(true) {
			w.WriteHeader(http.StatusServiceUnavailable)
		}
	}))
	defer listener.Close()
	id := s.submit(oozie("a", strings.Replace(action("a", hiveXML("x"), "end"), ">", ` retry-max="1" retry-interval="0">`, 1)),
		"oozie.wf.workflow.notification.url="+listener.URL+"/?$jobId=$status",
		"oozie.wf.action.notification.url="+listener.URL+"/?$nodeName=$status")
	s.next("a").fail()
	s.next("a").succeed()
	s.advance(1, time.Minute)
	for _, want := range []string{
		id + "=RUNNING", ":start:=T:a", "a=S:RUNNING", "a=S:USER_RETRY", "a=S:RUNNING", "a=T:end", "end=T:null", id + "=SUCCEEDED", id + "=SUCCEEDED",
	} {
		if got := <-heard; got != want {
			t.Fatalf("heard %s, want %s", got, want)
		}
	}
}
