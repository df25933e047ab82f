package app_test

import (
	"fmt"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"pgregory.net/rapid"

	"flowd/internal/testenv"
	"flowd/workflow"
	"flowd/workflow/app"
	"flowd/workflow/el"
)

const dailySales = `name: daily-sales
schedule: {cron: "0 2 * * *", timezone: Europe/Berlin}
params:
  day: {type: date, default: "${schedule.day}"}
steps:
  load:
    hive: {script: load.hql}
  report:
    needs: [load]
    retries: 2
    hive:
      query: SELECT region, sum(amount) FROM sales WHERE dt = '${day}' GROUP BY region
      substitution: beeswax
      conf: {hive.mapred.mode: strict}
  notify:
    needs: [report]
    shell: {command: [./notify.sh, "${day}"]}
`

var dailySalesFiles = texts{"load.hql": "SELECT '${schedule.previous_day}', '${other}'", "notify.sh": "echo"}

func TestDailySales(t *testing.T) {
	for name, definition := range (texts{"plain": dailySales, "saved on Windows": "\ufeff" + strings.ReplaceAll(dailySales, "\n", "\r\n")}) {
		w := load(t, app.Request{Definition: definition, Files: dailySalesFiles, NominalTime: nominal})
		same(t, name, w.Start, []string{"load"})
		same(t, name, w.Properties, texts{"day": "2024-03-02"})
		same(t, name, fmt.Sprint(evaluated(t, w, "load").Hive.Params), "[{day date 2024-03-02} {schedule.previous_day string 2024-03-01}]")

		report := evaluated(t, w, "report")
		same(t, name, report.Hive.Query, workflow.Text{Value: "SELECT region, sum(amount) FROM sales WHERE dt = '${day}' GROUP BY region", Line: 12})
		same(t, name, report.Hive.Substitution.Value, "beeswax")
		same(t, name, report.Launcher.Configuration.Map(), texts{"hive.mapred.mode": "strict"})
		retry := step(w, "report").Retry
		same(t, name, []time.Duration{retry.Delay(0), retry.Delay(1)}, []time.Duration{time.Second, 2 * time.Second})

		notify := evaluated(t, w, "notify")
		same(t, name, fmt.Sprint(notify.Shell.Exec, notify.Shell.Args, notify.Launcher.Files), "./notify.sh [2024-03-02] [notify.sh#notify.sh]")
		same(t, name, step(w, "notify").Action.Shell.Args[0].Value, "${day}")
	}
}

func TestEachRunOfADeploymentBindsItsOwnParameters(t *testing.T) {
	deployed := load(t, app.Request{Definition: dailySales, Files: dailySalesFiles, NominalTime: nominal, Deploy: true})
	later, err := app.Reload(t.Context(), deployed, app.Request{NominalTime: nominal.AddDate(0, 0, 7)})
	if err != nil {
		t.Fatal(err)
	}
	same(t, "days", []string{deployed.Properties["day"], later.Properties["day"]}, []string{"2024-03-02", "2024-03-09"})
	_, err = app.Reload(t.Context(), deployed, app.Request{Params: texts{"day": "x' OR '1'='1"}})
	refused(t, err, `workflow.yaml:4: the parameter "day" must be a date`)
	_, err = app.Reload(t.Context(), deployed, app.Request{Params: texts{"dya": "2024-01-01"}})
	refused(t, err, `no parameter "dya"; did you mean "day"?`)
	unused, err := app.Reload(t.Context(), deployed, app.Request{Params: texts{"ticket": "7", "flowd.hive.substitution": "beeswax"}})
	if err != nil || len(unused.Warnings) != 1 {
		t.Fatalf("got %v, %v", unused, err)
	}
	same(t, "mode", evaluated(t, unused, "load").Hive.Substitution.Value, "beeswax")
}

func TestDeployingWithoutARequiredParameter(t *testing.T) {
	const definition = "name: w\nparams: {n: {type: int}}\nsteps: {a: {shell: {command: [ls]}}}\n"
	_, err := app.Reload(t.Context(), load(t, app.Request{Definition: definition, Deploy: true}), app.Request{})
	refused(t, err, `"n" has no value`)
	_, err = app.Load(t.Context(), app.Request{Definition: definition + "schedule: '@daily'", Deploy: true})
	refused(t, err, `"n" has no value`)
}

func TestParameterTypes(t *testing.T) {
	for kind, c := range map[string]struct{ given, want, bad string }{
		"int":       {" 08 ", "08", "1.5"},
		"number":    {"-1.50", "-1.50", "NaN"},
		"bool":      {"TRUE", "true", "yes"},
		"date":      {"2024-02-29", "2024-02-29", "2024-3-1"},
		"timestamp": {"2024-03-01 14:30:00", "2024-03-01 14:30:00", "2024-03-01"},
	} {
		request := app.Request{Definition: "name: w\nparams: {p: {type: " + kind + "}}\nsteps: {a: {shell: {command: [echo, '${p}']}}}"}
		request.Params = texts{"p": c.given}
		same(t, kind, evaluated(t, load(t, request), "a").Shell.Args.Strings(), []string{c.want})
		request.Params = texts{"p": c.bad}
		_, err := app.Load(t.Context(), request)
		refused(t, err, `:2: the parameter "p" must be`)
	}
}

func TestControlFlow(t *testing.T) {
	w := load(t, app.Request{Definition: `
name: w
params: {low: {type: int, default: 9}, high: {type: int, default: 10}}
x-common: &common {timeout: 1h 30m, pool: slow, priority: 5}
steps:
  list: {<<: *common, pool: fast, outputs: [names], on_failure: tidy, shell: {command: [ls]}}
  tidy: {shell: {command: [ls]}}
  each:
    needs: [list, list]
    when: ${high > low}
    for_each: ${steps.list.outputs.names}
    parallel: 2
    hive:
      query: SELECT '${item}', '${steps.list.outputs.names}'
      vars: {outer: "${inner}-${hiveconf:x}-${low}", inner: "#{x}"}
on_failure:
  tell: {shell: {command: [echo, "${run.failed_step}: ${run.error} ${steps.list.status}"]}}
`})
	list, each := step(w, "list"), step(w, "each")
	same(t, "entries", [][]string{w.Start, w.OnFailure}, [][]string{{"list"}, {"tell"}})
	same(t, "merged keys", fmt.Sprint(list.Timeout, " ", list.Pool, " ", list.Priority), "1h30m0s fast 5")
	same(t, "edges", fmt.Sprint(list.Edges), "[{tidy error  workflow.yaml:6} {each ok  workflow.yaml:9}]")
	same(t, "firing", fmt.Sprint(step(w, "tidy").Firing, " ", each.Firing, " ", each.Arrivals), "any all 1")

	node := el.Node{Status: "FAILED", ErrorMessage: "exit 3"}
	scope := w.Scope(el.Job{LastErrorNode: "list", Node: func(string) (el.Node, bool) { return node, true }})
	if holds, err := scope.Holds(each.When); !holds || err != nil {
		t.Errorf("10 > 9: got %v, %v", holds, err)
	}
	_, err := scope.Items(each.ForEach)
	refused(t, err, `:11: EL_ERROR: steps.list.outputs has no "names"`)
	for names, want := range map[string][]string{"a, b,": {"a", "b"}, `["a,b", 1.50]`: {"a,b", "1.50"}, "": {}} {
		node.Data = texts{"names": names}
		if items, err := scope.Items(each.ForEach); err != nil || !slices.Equal(items, want) {
			t.Errorf("%s: got %q, %v", names, items, err)
		}
	}

	node.Data = texts{"names": "a,b"}
	action, err := scope.WithItem("a").Action(each)
	if err != nil {
		t.Fatal(err)
	}
	same(t, "data", fmt.Sprint(action.Hive.Params[2:]), "[{item string a} {steps.list.outputs.names string a,b}]")
	same(t, "vars", fmt.Sprint(action.Hive.Vars), "[outer=${inner}-${hiveconf:x}-9 inner=#{x}]")
	if action, err = scope.Action(step(w, "tell")); err != nil || action.Shell.Args[0].Value != "list: exit 3 FAILED" {
		t.Errorf("got %+v, %v", action, err)
	}
}

func TestAValueNeverBecomesShellCode(t *testing.T) {
	const value = `a "b" 'c'; echo $(echo d) ${HOME} *`
	for _, command := range []string{
		`'printf "%s|%s|%s" "${v}" "${trim(v)}" "${schedule.day}"'`,
		`[sh, -ec, 'printf "%s|%s|%s" "${v}" "$v" "${schedule.day}"']`,
		`[printf, "%s|%s|%s", "${v}", "${v}", "${schedule.day}"]`,
	} {
		w := load(t, app.Request{Definition: "name: w\nparams: {v: {}}\nsteps: {a: {shell: {command: " + command + "}}}", Params: texts{"v": value}})
		shell := evaluated(t, w, "a").Shell
		process := exec.CommandContext(t.Context(), shell.Exec.Value, shell.Args.Strings()...)
		process.Env = workflow.Texts(shell.Env).Strings()
		if got, err := process.Output(); err != nil || string(got) != value+"|"+value+"|2024-03-01" || len(w.Warnings) > 0 {
			t.Errorf("%s: got %q, %v, %v", command, got, err, w.Warnings)
		}
	}
	w := load(t, app.Request{Definition: "name: w\nsteps: {a: {shell: {command: \"echo '${run.id}'\"}}}"})
	if len(w.Warnings) != 1 || !strings.Contains(w.Warnings[0].Message, "single quotes") {
		t.Errorf("got %v", w.Warnings)
	}
}

func TestShellStepsBringTheFilesThatTheyName(t *testing.T) {
	request := application(t, texts{"common.sh": "", "app/bin/a.py": "", "app/b.sh": "", "app/workflow.yaml": `
name: w
steps:
  argument: {shell: {command: [python3, bin/a.py, other.txt]}}
  script: {shell: {command: "./b.sh | sort && ./made-later.sh"}}
  outside: {shell: {command: [../common.sh]}}
`})
	request.Path += "/app"
	w := load(t, request)
	for name, want := range (texts{"argument": "python3 [bin/a.py#bin/a.py]", "script": "sh [b.sh#b.sh]", "outside": "./common.sh [../common.sh]"}) {
		action := evaluated(t, w, name)
		same(t, name, fmt.Sprint(action.Shell.Exec, action.Launcher.Files), want)
	}
	same(t, "files kept", len(w.Snapshot.Files), 4)
}

func TestAChildAmongSubmittedFiles(t *testing.T) {
	parent := load(t, app.Request{
		Definition: "name: p\nsteps: {a: {sub-workflow: {app: child, params: {n: 3}}}}",
		Files:      texts{"child/workflow.yaml": "name: c\nparams: {n: {type: int}}\nsteps: {a: {hive: {script: ../a.hql}}}", "a.hql": "SELECT 1"},
		User:       "ana",
	})
	child, err := app.Child(t.Context(), parent, evaluated(t, parent, "a").SubWorkflow, app.Request{})
	if err != nil {
		t.Fatal(err)
	}
	same(t, "properties", child.Properties, texts{"n": "3", "user.name": "ana"})
}

// Every whole workflow in the manual must load, and together they show every kind of action.
func TestTheManualsExamples(t *testing.T) {
	docs := filepath.Join(testenv.Root(), "docs")
	manual := append(contents(t, docs+"/workflows.md"), contents(t, docs+"/schedules.md")...)
	files := texts{}
	for _, name := range []string{"load.hql", "notify.sh", "list-regions.sh", "clean.pig", "archive/workflow.yaml"} {
		files[name] = ""
	}
	kinds := map[workflow.ActionKind]bool{}
	for _, block := range regexp.MustCompile("(?s)```yaml\n(name: .*?)```").FindAllSubmatch(manual, -1) {
		w := load(t, app.Request{Definition: string(block[1]), Files: files, Deploy: true})
		for _, step := range w.Steps {
			kinds[step.Action.Kind()] = true
			same(t, step.Name, string(step.Action.Kind()), step.Action.Label)
		}
	}
	same(t, "kinds", len(kinds), 14)
}

func TestALongChain(t *testing.T) {
	var definition strings.Builder
	definition.WriteString("name: w\nsteps:\n  s0: {outputs: [n], shell: {command: [ls]}}\n")
	for i := range 10_000 {
		fmt.Fprintf(&definition, "  s%d: {needs: s%d, shell: {command: [echo, '${steps.s0.outputs.n}']}}\n", i+1, i)
	}
	w, err := app.Load(t.Context(), app.Request{Definition: definition.String()})
	if err != nil || len(w.Steps) != 10_001 {
		t.Fatal(err)
	}
}

func TestAGraphIsRefusedExactlyWhenItHasACycle(t *testing.T) {
	rapid.Check(t, func(r *rapid.T) {
		n := rapid.IntRange(1, 6).Draw(r, "steps")
		definition, needs := "name: w\nsteps:\n", make([][]int, n)
		for i := range needs {
			needs[i] = rapid.SliceOfN(rapid.IntRange(0, n-1), 0, 2).Draw(r, "needs")
			definition += fmt.Sprintf("  %d: {needs: %s, fs: []}\n", i, strings.ReplaceAll(fmt.Sprint(needs[i]), " ", ","))
		}
		done := map[int]bool{}
		for range n {
			for i := range needs {
				if !slices.ContainsFunc(needs[i], func(need int) bool { return !done[need] }) {
					done[i] = true
				}
			}
		}
		if _, err := app.Load(t.Context(), app.Request{Definition: definition}); (err == nil) != (len(done) == n) {
			r.Fatalf("got %v for\n%s", err, definition)
		}
	})
}

// Whatever stands in place of one value, loading ends in a workflow or in a problem with a line.
func TestAnyValueAnywhere(t *testing.T) {
	hasLine := regexp.MustCompile(`^workflow\.\w+:\d+: `)
	words := regexp.MustCompile(`"[^"]*"|\[[^\]]*\]|[\w./-]+`).FindAllStringIndex(dailySales, -1)
	for _, at := range words {
		for _, value := range []string{"", "~", "[]", "{}", "[[a]]", "[{a: b}]", "{a: b}", "<<", "''", "-1", "'${'"} {
			definition := dailySales[:at[0]] + value + dailySales[at[1]:]
			_, err := app.Load(t.Context(), app.Request{Definition: definition, Files: dailySalesFiles})
			if err != nil && !hasLine.MatchString(err.Error()) {
				t.Errorf("got %v for\n%s", err, definition)
			}
		}
	}
}
