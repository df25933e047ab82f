package service_test

import (
	"testing"
	"time"

	"flowd/internal/service"
	"flowd/workflow"
)

func TestAHeldRunWaitsForItsStartAcrossARestart(t *testing.T) {
	s := newSite(t)
	id := must(s.Submit(s.Context(), service.SubmitRequest{Source: service.Source{Definition: yaml(`a: {HIVE}`)}, Hold: true}))(t).ID
	s.restartAfter(time.Hour)
	if run := must(s.Resume(s.Context(), id))(t); run.Status != workflow.RunPrep || run.Steps[0].WaitingFor != "the run to be started" {
		t.Fatalf("before its start it is %+v", run)
	}
	if run := must(s.Start(s.Context(), id))(t); run.Status != workflow.RunRunning || run.Started.Sub(run.Created) != time.Hour {
		t.Errorf("after its start it is %+v", run)
	}
	a := s.next("a")
	must(s.Start(s.Context(), id))(t)
	a.succeed()
	if run := must(s.Wait(s.patiently(), id))(t); run.Status != workflow.RunSucceeded || run.Steps[0].Attempts != 1 {
		t.Errorf("it ended as %+v", run)
	}
}
