package server_test

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"flowd/internal/auth"
	"flowd/internal/client"
	"flowd/internal/service"
	"flowd/workflow"
)

func TestAnOperatorsTextStaysData(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	operator, marker := client.New(s.url, s.token(auth.Operator)), filepath.Join(t.TempDir(), "marker")
	must(s.admin.Deploy(t.Context(), service.Source{Files: map[string]string{"own.sh": `printf %s "$1"`}, Definition: `
name: data
params: {p: {}}
steps:
  engine: {hive: {query: "SELECT '${p}'"}}
  beeswax: {hive: {query: 'SELECT "${p}"', substitution: beeswax}}
  line: {shell: {command: 'printf %s "${p}"'}}
  own: {shell: {command: [./own.sh, "${p}"]}}
`}))(t)
	for _, value := range []string{
		"'; CREATE TABLE made (a INT); --", `" FROM (SELECT 1) t; CREATE TABLE made (a INT); SELECT "`, `\' || 'x`,
		"$(touch " + marker + ")`touch " + marker + "`\"; touch " + marker + "; \"", "${env:PATH} ${secret('a')} ${run.id}", "<secret-0 a>",
	} {
		run := s.run(operator, service.SubmitRequest{Workflow: "data", Source: service.Source{Params: map[string]string{"p": value}}})
		for _, step := range run.Steps {
			got := must(operator.Log(t.Context(), run.ID, service.LogRequest{Step: step.Name}))(t).Text
			if step.Action == "hive" && len(step.Statements) == 1 && step.Statements[0].Result != nil {
				got = step.Statements[0].Result.Rows[0][0]
			}
			if got != value {
				t.Errorf("step %s was given %q, and made of it %q %s", step.Name, value, got, step.Error)
			}
		}
	}
	if _, err := os.Stat(marker); err == nil || len(must(operator.Tables(t.Context(), "", service.Paging{}))(t).Tables) > 0 {
		t.Error("a value was run")
	}
}

func TestWhatAnOperatorMayPass(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	operator := client.New(s.url, s.token(auth.Operator))
	yaml := func(params, step string) string {
		return "name: w\nparams: {" + params + "}\nsteps: {first: {when: 'false', outputs: [o], shell: {command: [echo]}}, a: {needs: [first], " + step + "}}"
	}
	const echo = `shell: {command: [echo, "${p}"]}`
	const oozie = `<workflow-app name="w" xmlns="uri:oozie:workflow:0.5"><parameters><property><name>p</name><value>1</value></property></parameters>
		<start to="end"/><end name="end"/></workflow-app>`
	for _, c := range []struct{ definition, pattern, allowed, refused string }{
		{yaml("p: {}", echo), "", "p=any; text", "other=a"},
		{yaml("p: {}", echo), "", "p=a", "oozie.wf.workflow.notification.url=a"},
		{yaml("p: {}", echo), "", "p=a", "user.name=hdfs"},
		{yaml("p: {}", echo), "", "p=a", "flowd.operator.q=.*"},
		{yaml("p: {}", echo), "[a-z]+", "p=abc", "p=abc\nd"},
		{yaml("p: {type: sql}", echo), "", "", "p=1"},
		{yaml("p: {type: sql, choices: [a > 1]}", echo), "", "p=a > 1", ""},
		{yaml("p: {type: sql}", echo), "a|b", "p=b", "p=a OR b"},
		{yaml("p: {}", `hive: {query: "SELECT ${v}", vars: {v: "${p}"}}`), "", "p=eu-west", "p=1 --"},
		{yaml(`p: {}, q: {type: sql, default: "a = '${p}'"}`, `hive: {query: "SELECT ${q}"}`), "", "p=eu", "p=' OR ''='"},
		{yaml("p: {}", `for_each: "${p}", hive: {query: "SELECT ${v}", vars: {v: "${item}"}}`), "", "p=a", "p=a'"},
		{yaml("p: {}", `hive: {query: "SELECT ${v}", vars: {v: "${steps.first.outputs.o}"}}`), "", "p=a", "p=a'"},
		{yaml("p: {}", `hive: {query: "SELECT ${v}", vars: {v: "${wf:conf('p')}"}}`), "", "p=a", "p=a'"},
		{yaml("p: {}", `hive: {script: "${p}"}`), "", "", "p=a.hql"},
		{yaml("p: {}", `fs: [{delete: "/data/${p}"}]`), "", "p=2024.01", "p=.."},
		{yaml("p: {}", `shell: {command: ["${p}"]}`), "", "", "p=true"},
		{yaml("p: {}", `shell: {command: [env, "${p}"]}`), "", "", "p=true"},
		{yaml("p: {}", `shell: {command: [python3, -c, "print('${p}')"]}`), "", "", "p=a"},
		{yaml("p: {}", `shell: {command: [sort, "${p}"]}`), "", "p=a", "p=--output=a"},
		{yaml("p: {}", `shell: {command: [sh, -c, 'echo "$0"', "${p}"]}`), "", "p=any; text", ""},
		{yaml("p: {type: int}", `shell: {command: ["job${p}"]}`), "", "p=1", ""},
		{oozie, "", "", "p=2"},
		{oozie, `\d+`, "p=2", "p=2 x"},
		{oozie, `.*`, "p=2", "p=${db_password}"},
	} {
		source := service.Source{Definition: c.definition, Params: map[string]string{}}
		if c.pattern != "" {
			source.Params[workflow.PatternPrefix+"p"] = c.pattern
		}
		must(s.admin.Deploy(t.Context(), source))(t)
		earlier := s.run(s.admin, service.SubmitRequest{Workflow: "w", Source: service.Source{Params: pairs(cmp.Or(c.allowed, "p=1"))}})
		if c.allowed != "" {
			s.run(operator, service.SubmitRequest{Workflow: "w", Source: service.Source{Params: pairs(c.allowed)}})
		}
		if c.refused == "" {
			continue
		}
		_, onSubmit := operator.Submit(t.Context(), service.SubmitRequest{Workflow: "w", Source: service.Source{Params: pairs(c.refused)}})
		_, onRerun := operator.Rerun(t.Context(), earlier.ID, service.RerunRequest{Params: pairs(c.refused)})
		if !errors.Is(onSubmit, auth.ErrForbidden) || !errors.Is(onRerun, auth.ErrForbidden) {
			t.Errorf("%s\nwith %s: %v; %v", c.definition, c.refused, onSubmit, onRerun)
		}
	}
	if _, err := s.admin.Deploy(t.Context(), service.Source{Definition: oozie, Params: pairs("flowd.operator.p=a)|(b")}); !errors.Is(err, workflow.ErrInvalid) {
		t.Errorf("a broken pattern: %v", err)
	}
}

func pairs(assignment string) map[string]string {
	name, value, _ := strings.Cut(assignment, "=")
	return map[string]string{name: value}
}

func TestAnOperatorRunsOnlyWhatIsDeployed(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	operator := client.New(s.url, s.token(auth.Operator))
	must(s.admin.Deploy(t.Context(), service.Source{Definition: trivial}))(t)
	for _, request := range []service.SubmitRequest{
		definition(trivial),
		{Source: service.Source{App: s.data}},
		{Source: service.Source{Params: pairs("oozie.wf.application.path=/app")}},
		{Workflow: "trivial", Source: service.Source{PropertiesFile: filepath.Join(s.data, "job.properties")}},
	} {
		if _, err := operator.Submit(t.Context(), request); !errors.Is(err, auth.ErrForbidden) {
			t.Errorf("%+v: %v", request, err)
		}
	}
	if _, err := operator.Rerun(t.Context(), s.run(s.admin, definition(trivial)).ID, service.RerunRequest{}); !errors.Is(err, auth.ErrForbidden) {
		t.Errorf("the rerun of an admin's text: %v", err)
	}
	id := s.run(operator, service.SubmitRequest{Workflow: "trivial"}).ID
	must(operator.Rerun(t.Context(), id, service.RerunRequest{Params: pairs("n=2")}))(t)

	var log []string
	for cursor, first := "", true; first || cursor != ""; first = false {
		page := must(s.admin.Audit(t.Context(), service.AuditRequest{Caller: "an-operator", Paging: service.Paging{Cursor: cursor, Limit: 2}}))(t)
		for _, entry := range page.Entries {
			log = append(log, fmt.Sprint(entry.Action, " ", entry.Target == id, entry.Denied))
		}
		cursor = page.Next
	}
	want := "run.rerun true false,run.submit true false,run.rerun false true" + strings.Repeat(",run.submit false true", 4)
	if got := strings.Join(log, ","); got != want {
		t.Errorf("the audit log is %s", got)
	}
}
