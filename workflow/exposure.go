package workflow

import (
	"errors"
	"path"
	"regexp"
	"slices"
	"strings"
	"sync"

	"flowd/workflow/el"
)

// exposure says how much a text's value decides about what a step does.
type exposure int

const (
	// asData: the value is escaped, or handed over whole to the application's own script.
	asData exposure = iota
	// spliced: the value becomes part of a statement, a path, or an argument that an installed program interprets.
	spliced
	// asCode: the value picks the program or the script.
	asCode
)

var plainWord = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^[\pL\pN_]+([.-][\pL\pN_]+)*$`) })

func (e exposure) admit(value string) error {
	switch {
	case e == asCode:
		return errors.New("can choose what a step runs")
	case e == spliced && !plainWord().MatchString(value):
		return errors.New("is spliced into a step as it is, so its value must be one plain word")
	}
	return nil
}

// launchers are programs whose arguments name, or are, the code that they run.
var launchers = strings.Fields(`sh bash dash ksh zsh env sudo su doas xargs nohup nice timeout time flock exec eval find
	awk sed perl python ruby node php java make ssh docker kubectl hive beeline hadoop yarn spark-submit psql mysql sqlite`)

// anyName stands for every parameter, in a text that can reach one without naming it.
const anyName = "*"

// exposures gives each parameter's greatest exposure. A value is followed through defaults and lists. What
// steps print cannot be followed, so a use of it counts as a use of every parameter.
func (w *Workflow) exposures() map[string]exposure {
	all := map[string]exposure{}
	note := func(t Text, level exposure) {
		for _, name := range namesIn(t) {
			all[name] = max(all[name], level)
		}
	}
	for i := range w.Steps {
		step := &w.Steps[i]
		if step.Action == nil {
			continue
		}
		delete(all, ItemObject)
		step.Action.eachExposure(note)
		(&Step{ForEach: step.ForEach}).EachText(func(t Text) { note(t, all[ItemObject]) })
	}
	// A default can use only the parameters above it.
	for _, param := range slices.Backward(w.Params) {
		all[param.Name] = max(all[param.Name], all[anyName])
		if param.Default != nil && len(param.Choices) == 0 && (param.Type == StringParam || param.Type == SQLParam) {
			note(*param.Default, all[param.Name])
		}
	}
	return all
}

// indirectCall finds the functions that give a property, or what a step printed.
var indirectCall = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`:\s*(conf|actionData|errorMessage)\b`) })

func namesIn(t Text) (names []string) {
	if !t.Template {
		return nil
	}
	template, err := el.Parse(t.Value, el.Dollar)
	if err != nil || indirectCall().MatchString(t.Value) {
		return []string{anyName}
	}
	for _, reference := range template.References() {
		printed := reference.Path[0] == StepsObject && (len(reference.Path) != 3 || reference.Path[2] != "status") ||
			reference.Path[0] == RunObject && (len(reference.Path) == 1 || reference.Path[1] == "error")
		if names = append(names, reference.Path[0]); printed {
			names = append(names, anyName)
		}
	}
	return names
}

// eachExposure visits every text of an action. One that is not known to be data counts as spliced.
func (a *Action) eachExposure(visit func(Text, exposure)) {
	each := func(level exposure, texts ...Text) {
		for _, t := range texts {
			visit(t, level)
		}
	}
	everything := Template("${wf:conf('')}", 0)
	rest := *a
	each(asCode, slices.Concat(a.Scripts(), a.Launcher.Archives)...)
	if len(a.Launcher.JobXML) > 0 {
		visit(everything, spliced) // such a file is evaluated too
	}
	switch {
	case a.Hive != nil:
		hive := *a.Hive
		hive.Params = slices.DeleteFunc(slices.Clone(hive.Params), func(p TypedValue) bool { return p.Type != SQLParam })
		rest.Hive = &hive
	case a.Shell != nil:
		visit(a.Shell.Exec, asCode)
		for i, arg := range a.Shell.Args {
			visit(arg, a.Shell.argumentExposure(i))
		}
		rest.Shell = nil // the environment is data
	case a.Email != nil:
		email := *a.Email
		email.Subject, email.Body = Text{}, Text{}
		rest.Email = &email
	case a.SSH != nil:
		each(asCode, a.SSH.Host, a.SSH.Command)
		if isLauncher(a.SSH.Command.Value) {
			each(asCode, a.SSH.Args...)
		}
	case a.SubWorkflow != nil:
		// What the child does with a value is not known until it is read.
		(&Step{Action: a}).EachText(func(t Text) { visit(t, asCode) })
		if a.SubWorkflow.Propagate {
			visit(everything, asCode)
		}
	case a.Java != nil:
		each(asCode, append(Texts{a.Java.MainClass}, a.Java.Options...)...)
	case a.Spark != nil:
		each(asCode, append(Texts{a.Spark.Jar, a.Spark.Class}, a.Spark.Options...)...)
	case a.MapReduce != nil:
		(&Step{Action: &Action{MapReduce: a.MapReduce}}).EachText(func(t Text) { visit(t, asCode) })
	}
	(&Step{Action: &rest}).EachText(func(t Text) { visit(t, spliced) })
}

func isLauncher(program string) bool {
	return slices.Contains(launchers, strings.TrimRight(path.Base(program), "0123456789."))
}

func (s *Shell) argumentExposure(i int) exposure {
	before := s.Args[:i]
	isOwn := func(t Text) bool { return !t.Template && !IsAbsolute(t.Value) && strings.Contains(t.Value, "/") }
	switch program := path.Base(s.Exec.Value); {
	case isOwn(s.Exec), program == "echo":
		return asData
	case !isLauncher(program):
		return spliced
	case !strings.HasSuffix(program, "sh") && !strings.HasPrefix(program, "python") || program == "ssh":
	// These take a script, as a file or after -c, and hand it the arguments that follow.
	case slices.ContainsFunc(before, func(t Text) bool {
		return !t.Template && !strings.HasPrefix(t.Value, "-") && strings.ContainsAny(t.Value, " ./")
	}):
		return asData
	}
	return asCode
}
