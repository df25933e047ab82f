package cli

import (
	"cmp"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"strconv"
	"strings"
	"time"

	"flowd/api/oozie/wire"
	"flowd/workflow"
)

func jobCommand() command {
	return command{
		summary: "job operations",
		operations: []operation{
			{flag{"run", "", "submit a job and start it"}, func(s *session) error { return s.submit(nil, "action", "start") }},
			{flag{"submit", "", "submit a job; a workflow waits for -start"}, func(s *session) error { return s.submit(nil) }},
			{flag{"dryrun", "", "check a job, or an -update, and change nothing"}, (*session).dryRun},
			{flag{"start", "ID", "start a job"}, act("start")},
			{flag{"suspend", "ID", "suspend a job"}, act("suspend")},
			{flag{"resume", "ID", "resume a job"}, act("resume")},
			{flag{"kill", "ID", "kill a job, or a coordinator's actions"}, (*session).kill},
			{flag{"rerun", "ID", "run a workflow, or actions of a coordinator or bundle, again"}, (*session).rerun},
			{flag{"change", "ID", "change a coordinator or bundle as -value says"}, (*session).change},
			{flag{"update", "ID", "read a coordinator's definition and properties again"}, (*session).update},
			{flag{"ignore", "ID", "ignore a coordinator or its actions"}, (*session).ignore},
			{flag{"info", "ID", "show a job or an action"}, (*session).info},
			{flag{"poll", "ID", "wait for a job's end"}, (*session).poll},
			{flag{"log", "ID", "print a job's log"}, showLog("log")},
			{flag{"errorlog", "ID", "print the errors in a job's log"}, showLog("errorlog")},
			{flag{"auditlog", "ID", "print who changed a job"}, showLog("auditlog")},
			{flag{"definition", "ID", "print a job's definition"}, (*session).definition},
			{flag{"configcontent", "ID", "print a job's properties"}, (*session).configContent},
			{flag{"retries", "ID", "list the attempts at a workflow's action"}, (*session).retries},
			{flag{"missingdeps", "ID", "list the data that a coordinator's actions lack"}, (*session).missingDependencies},
			{flag{"slaenable", "ID", "turn a job's SLA alerts on"}, changeSLA("sla-enable")},
			{flag{"sladisable", "ID", "turn a job's SLA alerts off"}, changeSLA("sla-disable")},
			{flag{"slachange", "ID", "change a job's SLA as -value says"}, changeSLA("sla-change")},
		},
		options: append([]flag{
			configFlag, propertyFlag, filterFlag, offsetFlag, lenFlag,
			{"order", "asc|desc", "the order of a coordinator's actions"},
			{"action", "NUMBERS", "a coordinator's actions, as in 1,3-5"},
			{"date", "TIMES", "a coordinator's actions by nominal time, as in T1,T2::T3"},
			{"coordinator", "NAMES", "a bundle's coordinators"},
			{"value", "CHANGES", "NAME=VALUE pairs between semicolons"},
			{"refresh", "", "with -rerun, resolve the inputs again"},
			{"nocleanup", "", "with -rerun, keep the outputs"},
			{"failed", "", "with -rerun, keep the nodes that succeeded"},
			{"diff", "true|false", "with -update, print what changed"},
			{"allruns", "", "with -info, list the workflows of a coordinator's action"},
			{"logfilter", "FILTER", "with -log, select lines"},
			{"timeout", "MINUTES", "with -poll, give up after this long (default 30)"},
			{"interval", "MINUTES", "with -poll, print the status this often (default 5)"},
		}, printingFlags...),
	}
}

func (s *session) jobPath() string { return "/v2/job/" + url.PathEscape(s.target) }

func (s *session) show(what string, query ...string) request {
	return request{method: http.MethodGet, path: s.jobPath(), query: append([]string{"show", what}, query...)}
}

func (s *session) action(name string, query ...string) request {
	return request{method: http.MethodPut, path: s.jobPath(), query: append([]string{"action", name}, query...)}
}

func act(name string) func(*session) error {
	return func(s *session) error { return s.call(s.action(name), nil) }
}

func (s *session) post(more map[string]string, query []string, show func(wire.Submitted)) error {
	if !s.hasConfiguration() && more == nil {
		return errors.New("configuration is not specified")
	}
	body, err := s.configuration(more)
	if err != nil {
		return err
	}
	return fetch(s, request{http.MethodPost, "/v2/jobs", append(query, "user", s.User), body}, show)
}

func (s *session) submit(more map[string]string, query ...string) error {
	return s.post(more, query, func(job wire.Submitted) { s.println("job: ", job.ID) })
}

func (s *session) dryRun() error { return s.post(nil, []string{"action", "dryrun"}, s.printDryRun) }

// scope gives the query for the actions that -action or -date names. It is empty without either.
func (s *session) scope() ([]string, error) {
	switch {
	case s.has("action") && s.has("date"):
		return nil, errors.New("give either -action or -date, not both")
	case s.has("action") && s.flags["action"] != "":
		return []string{"type", "action", "scope", s.flags["action"]}, nil
	case s.has("date") && s.flags["date"] != "":
		return []string{"type", "date", "scope", s.flags["date"]}, nil
	case s.has("action") || s.has("date"):
		return nil, errors.New("-action or -date is empty")
	}
	return nil, nil
}

func (s *session) kill() error {
	scope, err := s.scope()
	switch {
	case err != nil:
		return err
	case scope == nil:
		return s.call(s.action("kill"), nil)
	}
	return fetch(s, s.action("kill", scope...), s.printChangedActions)
}

func (s *session) ignore() error {
	scope, err := s.scope()
	switch {
	case err != nil:
		return err
	case scope == nil:
		return s.call(s.action("ignore"), nil)
	}
	return fetch(s, s.action("ignore", scope...), s.printIgnoredActions)
}

// switches passes on flags that take no value.
func (s *session) switches(names ...string) (query []string) {
	for _, name := range names {
		query = append(query, name, strconv.FormatBool(s.has(name)))
	}
	return query
}

func (s *session) rerun() (err error) {
	if strings.HasSuffix(s.target, "-B") {
		return s.rerunBundle()
	}
	scope, err := s.scope()
	switch {
	case err != nil:
		return err
	case strings.HasSuffix(s.target, "-W"):
		r := s.action("rerun")
		if r.body, err = s.configuration(nil); err != nil {
			return err
		}
		return s.call(r, nil)
	case scope == nil:
		return errors.New("Invalid options provided for rerun: date or action expected.")
	case s.hasConfiguration():
		fmt.Fprintln(s.Stderr, "Warning: a coordinator's rerun takes no properties; -update changes them")
	}
	return fetch(s, s.action("coord-rerun", append(scope, s.switches("refresh", "nocleanup", "failed")...)...), s.printChangedActions)
}

func (s *session) rerunBundle() error {
	if s.has("action") {
		return errors.New("Invalid options provided for bundle rerun. action is not valid for bundle rerun")
	}
	names := s.flags["coordinator"]
	query := append(s.switches("refresh", "nocleanup"), "coord-scope", names, "date-scope", s.flags["date"])
	if err := s.call(s.action("bundle-rerun", query...), nil); err != nil {
		return err
	}
	if dates := s.value("date", "null"); names == "" {
		s.println("All coordinators of bundle ", s.target, " are scheduled to rerun on the date ranges [", dates, "].")
	} else {
		s.println("Coordinators [", names, "] of bundle ", s.target, " are scheduled to rerun on date ranges [", dates, "].")
	}
	return nil
}

func (s *session) change() error {
	if !s.has("value") {
		return errors.New("-value option needs to be specified for -change option")
	}
	return s.call(s.action("change", "value", s.flags["value"]), nil)
}

func (s *session) update() (err error) {
	r := s.action("update", append(s.switches("dryrun"), "diff", s.flags["diff"])...)
	if r.body, err = s.configuration(nil); err != nil {
		return err
	}
	return fetch(s, r, func(answer wire.Updated) { s.println(answer.Update.Diff) })
}

func changeSLA(action string) func(*session) error {
	return func(s *session) error {
		err := s.call(s.action(action, "action-list", s.flags["action"], "date", s.flags["date"],
			"coordinators", s.flags["coordinator"], "value", s.flags["value"]), nil)
		if err == nil {
			s.println("Done")
		}
		return err
	}
}

func (s *session) info() error {
	switch id := s.target; {
	case strings.HasSuffix(id, "-C"):
		return fetch(s, s.show("info", "offset", s.flags["offset"], "len", s.value("len", "-1"),
			"filter", s.flags["filter"], "order", s.flags["order"]), s.printCoordinator)
	case s.has("filter"):
		return errors.New("Filter option is supported only for a Coordinator job")
	case strings.Contains(id, "-C@") && s.has("allruns"):
		return fetch(s, s.show("allruns"), s.printRuns)
	case strings.Contains(id, "-C@"):
		return fetch(s, s.show("info"), s.printCoordinatorAction)
	case strings.Contains(id, "-W@"):
		return fetch(s, s.show("info"), s.printWorkflowAction)
	case strings.HasSuffix(id, "-B"):
		return fetch(s, s.show("info"), s.printBundle)
	}
	return fetch(s, s.show("info", "offset", s.flags["offset"], "len", s.flags["len"]), s.printWorkflow)
}

// pollPause is far shorter than -interval, so that a script goes on soon after its job has ended.
const pollPause = 500 * time.Millisecond

func (s *session) poll() error {
	timeout, badTimeout := s.number("timeout", 30)
	interval, badInterval := s.number("interval", 5)
	if err := cmp.Or(badTimeout, badInterval); err != nil {
		return err
	}
	if interval < 1 {
		return errors.New("interval must be a positive integer")
	}
	began, printed := time.Now(), time.Time{}
	for {
		var answer wire.Status
		if err := s.call(s.show("status"), &answer); err != nil {
			return err
		}
		ended := workflow.ScheduleStatus(answer.Status).Ended()
		if strings.Contains(s.target, "-C@") {
			ended = workflow.OccurrenceStatus(answer.Status).Ended()
		}
		last := ended || timeout > 0 && time.Since(began).Minutes() >= float64(timeout)
		if s.has("verbose") && (last || time.Since(printed).Minutes() >= float64(interval)) {
			s.println(answer.Status)
			printed = time.Now()
		}
		if last {
			return nil
		}
		select {
		case <-time.After(pollPause):
		case <-s.ctx.Done():
			return s.ctx.Err()
		}
	}
}

func showLog(kind string) func(*session) error {
	return func(s *session) error {
		scope, err := s.scope()
		if err != nil {
			return err
		}
		return s.call(s.show(kind, append(scope, "logfilter", s.flags["logfilter"])...), s.Stdout)
	}
}

func (s *session) definition() error {
	err := s.call(s.show("definition"), s.Stdout)
	if err == nil {
		s.println()
	}
	return err
}

func (s *session) configContent() error {
	return fetch(s, s.show("info"), func(job struct{ Conf string }) { s.println(job.Conf) })
}

func (s *session) retries() error { return fetch(s, s.show("retries"), s.printRetries) }

func (s *session) missingDependencies() error {
	return fetch(s, s.show("missing-dependencies", "action-list", s.flags["action"], "date", s.flags["date"]), s.printMissing)
}
