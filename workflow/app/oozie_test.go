package app_test

import (
	"errors"
	"fmt"
	"strings"
	"testing"
	"time"

	"pgregory.net/rapid"

	"flowd/workflow"
	"flowd/workflow/app"
	"flowd/workflow/el"
)

func workflowXML(body string) string {
	return `<workflow-app xmlns="uri:oozie:workflow:1.0" name="w">` + body + `<kill name="kill"><message>no</message></kill><end name="end"/></workflow-app>`
}

// oneAction is a workflow whose only action is named a.
func oneAction(head, action string) string {
	return workflowXML(head + `<start to="a"/><action name="a">` + action + `<ok to="end"/><error to="kill"/></action>`)
}

// propertiesXML writes NAME=VALUE words as the properties of an element.
func propertiesXML(element, words string) string {
	var out strings.Builder
	for word := range strings.FieldsSeq(words) {
		name, value, _ := strings.Cut(word, "=")
		fmt.Fprintf(&out, "<property><name>%s</name><value>%s</value></property>", name, value)
	}
	return "<" + element + ">" + out.String() + "</" + element + ">"
}

// graphXML writes nodes given as KIND NAME TARGET..., between semicolons. The first is the start's target.
func graphXML(nodes string) string {
	var out strings.Builder
	fmt.Fprintf(&out, `<start to="%s"/>`, strings.Fields(nodes)[1])
	for node := range strings.SplitSeq(nodes, ";") {
		words := strings.Fields(node)
		kind, name, to := words[0], words[1], words[2:]
		switch kind {
		case "action":
			fmt.Fprintf(&out, `<action name="%s"><fs/><ok to="%s"/><error to="%s"/></action>`, name, to[0], append(to, "kill")[1])
		case "join":
			fmt.Fprintf(&out, `<join name="%s" to="%s"/>`, name, to[0])
		case "fork":
			fmt.Fprintf(&out, `<fork name="%s"><path start="%s"/></fork>`, name, strings.Join(to, `"/><path start="`))
		case "decision":
			fmt.Fprintf(&out, `<decision name="%s"><switch><case to="%s">${go}</case><default to="%s"/></switch></decision>`, name, to[0], to[1])
		}
	}
	return workflowXML(out.String())
}

func codeOf(err error) string {
	if problem, ok := errors.AsType[*workflow.Problem](err); ok {
		return problem.Code
	}
	return fmt.Sprint(err)
}

const accepted = "<nil>"

func TestGraphRules(t *testing.T) {
	for _, c := range []struct{ nodes, checked, unchecked string }{
		{"fork f d b; decision d x y; action x y; action y j; action b j; join j end", accepted, accepted},
		{"fork f a b; action a j mail; action b j mail; action mail kill; join j end", accepted, accepted},
		{"fork f a j j; action a j j; join j end", accepted, accepted},
		{"action a end; action unused nowhere; action x y; action y x", accepted, accepted},
		{"action a end; action a end", "E0705", "E0705"},
		{"action a end; action unused unused", "E0706", "E0706"},
		{"action a b; action b end a", "E0707", "E0707"},
		{"action a nowhere", "E0708", "E0708"},
		{"action " + strings.Repeat("a", 129) + " end", "E0724", "E0724"},
		{"fork f a b; action a end; action b end", "E0730", accepted},
		{"fork f a a; action a j; join j end", "E0744", accepted},
		{"fork f a b; action a c; action b c; action c j; join j end", "E0743", accepted},
		{"fork f a b; action a j; action b j end; join j end", "E0737", accepted},
		{"decision d j f; fork f a b; action a j; action b j; join j end", "E0742", accepted},
		{"decision d f g; fork f j j; fork g j k; join j end; join k end", "E0758", accepted},
		{"decision d f g; fork f j j; fork g j j j; join j end", "E0730", "E0758"},
		{"decision d f g; fork f kill kill; fork g j k; join j end; join k end", "E0733", accepted},
		{"decision d f g; fork f j k; fork g kill kill; join j end; join k end", "E0757", accepted},
	} {
		request := app.Request{Definition: graphXML(c.nodes)}
		_, err := app.Load(t.Context(), request)
		same(t, c.nodes, codeOf(err), c.checked)
		request.Params = texts{"oozie.wf.validate.ForkJoin": "false"}
		_, err = app.Load(t.Context(), request)
		same(t, "unchecked: "+c.nodes, codeOf(err), c.unchecked)
	}
}

// nest draws well-formed nodes that lead to next, and notes how many paths lead to each join.
func nest(t *rapid.T, depth int, next string, nodes *[]string, paths map[string]int) string {
	at := len(*nodes)
	name := fmt.Sprint("n", at)
	*nodes = append(*nodes, "")
	switch rapid.IntRange(0, min(depth, 2)).Draw(t, "kind") {
	case 0:
		(*nodes)[at] = "action " + name + " " + next
	case 1:
		(*nodes)[at] = "decision " + name + " " + nest(t, depth-1, next, nodes, paths) + " " + next
	default:
		join := name + "-join"
		(*nodes)[at], paths[join] = "fork "+name, rapid.IntRange(2, 4).Draw(t, "paths")
		for range paths[join] {
			first := nest(t, depth-1, join, nodes, paths)
			(*nodes)[at] += " " + first
		}
		after := nest(t, depth-1, next, nodes, paths)
		*nodes = append(*nodes, "join "+join+" "+after)
	}
	return name
}

func TestEachJoinWaitsForItsOwnFork(t *testing.T) {
	rapid.Check(t, func(r *rapid.T) {
		var nodes []string
		paths := map[string]int{}
		nest(r, 4, "end", &nodes, paths)
		w, err := app.Load(t.Context(), app.Request{Definition: graphXML(strings.Join(nodes, ";"))})
		if err != nil {
			r.Fatal(err)
		}
		for join, want := range paths {
			if got := step(w, join); got.Firing != workflow.FireOnCount || got.Arrivals != want {
				r.Fatalf("%s waits for %d, want %d", join, got.Arrivals, want)
			}
		}
	})
}

func TestLargeGeneratedWorkflows(t *testing.T) {
	var nodes strings.Builder
	for i := range 5_000 {
		fmt.Fprintf(&nodes, "decision n%d a%[1]d n%d; action a%[1]d n%[2]d;", i, i+1)
	}
	if _, err := app.Load(t.Context(), app.Request{Definition: graphXML(nodes.String() + "action n5000 end")}); err != nil {
		t.Fatal(err)
	}
}

func TestDecisions(t *testing.T) {
	definition := workflowXML(`<start to="d"/><decision name="d"><switch><default to="end"/>
		<case to="a"> ${first} </case><case to="kill">${n gt 1}</case></switch></decision>
		<action name="a"><fs/><ok to="end"/><error to="kill"/></action>`)
	for want, params := range map[string]texts{
		"a": {"first": "true", "n": "2"}, "kill": {"first": "TRUE", "n": "2"}, "end": {"first": "no", "n": "1"}, "": {"first": "true"},
	} {
		w := load(t, app.Request{Definition: definition, Params: params})
		if got, err := w.Scope(el.Job{}).Choose(step(w, "d")); got != want || (err != nil) != (want == "") {
			t.Errorf("%v: got %q, %v; want %q", params, got, err, want)
		}
	}
}

func TestPrecedenceOfJobProperties(t *testing.T) {
	request := application(t, texts{
		"workflow.xml":       oneAction(propertiesXML("parameters", "a=param b=param c=param d=param e=param f=${a}/${e} none="), "<fs/>"),
		"config-default.xml": propertiesXML("configuration", "a=default b=default c=default d=default"),
		"site.xml":           propertiesXML("configuration", "a=site b=site c=site"),
		"job.properties":     "a=file\nb=file\nd=\nuser.name=other\nhome=/user/${user.name}/${unknown}/${a}\noozie.default.configuration.path=hdfs://nn/site.xml",
	})
	request.PropertiesFile, request.Params = request.Path+"/job.properties", texts{"a": " option "}
	got := load(t, request).Properties
	delete(got, "oozie.wf.application.path")
	delete(got, "oozie.default.configuration.path")
	same(t, "properties", got, texts{
		"a": "option", "b": "file", "c": "site", "d": "default", "e": "param", "f": "option/param",
		"user.name": "ana", "home": "/user/ana/${unknown}/${a}",
	})
}

func TestPrecedenceOfAnActionsConfiguration(t *testing.T) {
	global := "<global><name-node>${nn}</name-node><job-xml>global.xml</job-xml>" + propertiesXML("configuration", "a=global b=global") + "</global>"
	request := application(t, texts{
		"workflow.xml": oneAction(global, `<hive xmlns="uri:oozie:hive-action:1.0"><launcher><queue>q</queue></launcher><job-xml>${site}.xml</job-xml>`+
			propertiesXML("configuration", "a=own b=${wf:conf('none')}")+"<script>a.hql</script></hive>"),
		"config-default.xml": propertiesXML("configuration", "a=default b=default c=default-${site}"),
		"own.xml":            propertiesXML("configuration", "a=xml c=xml d=xml-${wf:id()} flowd.hive.substitution=beeswax"),
		"global.xml":         propertiesXML("configuration", "d=first e=/tmp/${system:user.name}/${user.name}"),
		"a.hql":              "",
	})
	request.Params = texts{"nn": "hdfs://nn", "site": "own", "c": "job", "flowd.hive.substitution": "engine"}
	action := evaluated(t, load(t, request), "a")
	same(t, "configuration", action.Launcher.Configuration.Map(), texts{
		"a": "own", "b": "global", "c": "default-own", "d": "xml-run-1", "e": "/tmp/${system:user.name}/ana",
		"oozie.launcher.queue": "q", "flowd.hive.substitution": "beeswax",
	})
	same(t, "the rest", action.Launcher.NameNode.Value+" "+action.Hive.Substitution.Value, "hdfs://nn beeswax")
}

func TestAnUndefinedVariableFailsOnlyItsAction(t *testing.T) {
	definition := oneAction("", `<hive2 xmlns="uri:oozie:hive2-action:0.2">`+propertiesXML("configuration", "shade=red")+`
		<jdbc-url>jdbc:hive2://h</jdbc-url><script>a.hql</script>
		<param>src=${inputDir}</param></hive2>`)
	for says, params := range map[string]texts{"-D inputDir=VALUE": nil, `did you mean "inputdir"`: {"inputdir": "/in"}, "empty value": {"inputDir": ""}} {
		w := load(t, app.Request{Definition: definition, Params: params})
		_, err := w.Scope(el.Job{}).Action(step(w, "a"))
		refused(t, err, `workflow.xml:3: EL_ERROR: step "a": variable [inputDir] cannot be resolved`, says)
		for _, warning := range []string{"variable [inputDir]", "--hiveconf and shade=VALUE", "a.hql: file does not exist"} {
			if !strings.Contains(fmt.Sprint(w.Warnings), warning) {
				t.Errorf("%q is missing from %v", warning, w.Warnings)
			}
		}
	}
}

func TestActionsAreReadWhole(t *testing.T) {
	for element, want := range (texts{
		`<shell xmlns="uri:oozie:shell-action:0.1"><capture-output/><exec>bin/x</exec><argument>${v}</argument><argument/><env-var>K=${v}</env-var></shell>`:      "&{bin/x true [<a> & b ] [K=<a> & b] true}",
		`<fs><move source="/a" target="/b"/><chmod path="/b" permissions="755" dir-files="false"><recursive/></chmod><delete path="/c" skip-trash="false"/></fs>`: "&{[{move /a /b   false} {chmod /b 755  false true} {delete /c  false  false}] true}",
		`<email xmlns="uri:oozie:email-action:0.2"><to>t</to><bcc>b</bcc><subject>s</subject><body><![CDATA[${1 < 2}]]></body></email>`:                           "&{[t] [] [b] s true  []}",
		`<ssh xmlns="uri:oozie:ssh-action:0.1"><host>h</host><command>c</command><args>1 2</args></ssh>`:                                                          "&{h c [1 2] false true false}",
		`<java><main-class>M</main-class><java-opt>-Dx</java-opt><arg>1</arg></java>`:                                                                             "&{M  [-Dx] [1] false}",
		`<s:spark xmlns:s="uri:oozie:spark-action:1.0"><s:master>m</s:master><s:name>n</s:name><s:jar>j</s:jar><s:spark-opts>--x 1</s:spark-opts></s:spark>`:      "&{m  n  j --x 1 [] []}",
	}) {
		a := evaluated(t, load(t, app.Request{Definition: oneAction("", element), Params: texts{"v": "<a> & b"}}), "a")
		same(t, element, strings.ReplaceAll(fmt.Sprintf("%v%v%v%v%v%v", a.Shell, a.FS, a.Email, a.SSH, a.Java, a.Spark), "<nil>", ""), want)
	}
}

func TestRetriesAndCredentialsOfADeployment(t *testing.T) {
	definition := strings.Replace(oneAction(`<parameters><property><name>n</name></property></parameters>
		<credentials><credential name="h" type="hcat"><property><name>uri</name><value>thrift://${n}</value></property></credential></credentials>`, "<fs/>"),
		`name="a"`, `name="a" cred="h" retry-max="${n}" retry-policy="Exponential"`, 1)
	w, err := app.Reload(t.Context(), load(t, app.Request{Definition: definition, Deploy: true}), app.Request{Params: texts{"n": "7"}})
	if err != nil {
		t.Fatal(err)
	}
	same(t, "retry", step(w, "a").Retry, workflow.Retry{Count: 7, Interval: 10 * time.Minute, Policy: workflow.RetryExponential})
	same(t, "credentials", fmt.Sprint(evaluated(t, w, "a").Launcher.Credentials), "[{h hcat [{uri thrift://7}]}]")
}

func TestWhatASubWorkflowInherits(t *testing.T) {
	for propagate, want := range (texts{"": "ana|x||own|global|", "<propagate-configuration/>": "ana|x|blue|own|global|hdfs://blue"}) {
		request := application(t, texts{
			"workflow.xml": oneAction("<global><name-node>hdfs://${zone}</name-node>"+propertiesXML("configuration", "g=global")+"</global>",
				"<sub-workflow><app-path>${wf:appPath()}/child</app-path>"+propagate+propertiesXML("configuration", "p=own user.name=other zone=")+"</sub-workflow>"),
			"child/workflow.xml": oneAction("", "<fs/>"),
		})
		request.Params = texts{"zone": "blue", "p": "parent", "oozie.libpath": "x"}
		parent := load(t, request)
		child, err := app.Child(t.Context(), parent, evaluated(t, parent, "a").SubWorkflow, request)
		if err != nil {
			t.Fatal(err)
		}
		p := child.Properties
		got := []string{p["user.name"], p["oozie.libpath"], p["zone"], p["p"], p["g"], evaluated(t, child, "a").Launcher.NameNode.Value}
		same(t, propagate, strings.Join(got, "|"), want)
	}
}
