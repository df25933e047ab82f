package yaml

import (
	"regexp"
	"slices"
	"strings"

	goyaml "go.yaml.in/yaml/v4"

	"flowd/internal/textfile"
	"flowd/workflow"
	"flowd/workflow/el"
)

var (
	// objectUse finds the uses of schedule, run and steps in a Hive script.
	objectUse = regexp.MustCompile(`\$\{(?:hivevar:)?((?:schedule|run|steps)\.[\pL\pN_.-]+)\}`)
	// hiveReference finds what Hive takes for a variable, with any backslash that escapes it.
	hiveReference = regexp.MustCompile(`\\?\$\{(hivevar:|hiveconf:|system:|env:)?([\w.-]+)\}`)
)

func readHive(f *fields, step *workflow.Step) {
	r := f.reader
	script, query := f.either("script", "query")
	hive := &workflow.Hive{
		Script:       script.text(),
		Query:        query.text(),
		Vars:         f.get("vars").assignments(),
		Substitution: workflow.Plain(oneOf(f.get("substitution"), "engine", "beeswax")),
		JDBCURL:      f.get("jdbc_url").text(),
		Password:     f.get("password").text(),
	}
	step.Action.Hive = hive
	hive.Query.Template = false

	own := map[string]bool{}
	for _, assignment := range hive.Vars {
		name, _, _ := strings.Cut(assignment.Value, "=")
		own[name] = true
	}
	for i := range hive.Vars {
		r.leaveToHive(&hive.Vars[i], own)
	}
	for i := range step.Action.Launcher.Configuration {
		r.leaveToHive(&step.Action.Launcher.Configuration[i].Value, own)
	}

	line := max(hive.Script.Line, hive.Query.Line)
	hive.Params = slices.DeleteFunc(r.data(step, line), func(p workflow.TypedValue) bool { return own[p.Name] })
	uses := objectUses(hive.Query.Value)
	if script.is(goyaml.ScalarNode) {
		uses = r.scriptUses(script)
	}
	for _, name := range uses {
		if !own[name] {
			hive.Params = append(hive.Params, workflow.TypedValue{Name: name, Type: workflow.StringParam, Value: workflow.Template(expressionFor(name), line)})
		}
	}
}

// data lists the values that every script gets: the parameters, and the item of a repeated step.
func (r *reader) data(step *workflow.Step, line int) []workflow.TypedValue {
	var data []workflow.TypedValue
	add := func(name string, t workflow.ParamType) {
		data = append(data, workflow.TypedValue{Name: name, Type: t, Value: workflow.Template("${"+name+"}", line)})
	}
	for _, param := range r.workflow.Params {
		add(param.Name, param.Type)
	}
	if step.ForEach != nil {
		add(workflow.ItemObject, workflow.StringParam)
	}
	return data
}

// leaveToHive keeps the references that are Hive's own out of a text's evaluation.
func (r *reader) leaveToHive(text *workflow.Text, vars map[string]bool) {
	if !text.Template {
		return
	}
	text.Value = hiveReference.ReplaceAllStringFunc(text.Value, func(reference string) string {
		match := hiveReference.FindStringSubmatch(reference)
		namespace, name := match[1], match[2]
		hives := namespace != "" || vars[name] && !r.isParam(name) && name != workflow.ItemObject
		if hives && reference[0] != '\\' {
			return el.Quote(reference)
		}
		return reference
	})
}

func (r *reader) isParam(name string) bool {
	return slices.ContainsFunc(r.workflow.Params, func(p workflow.Param) bool { return p.Name == name })
}

// scriptUses lists the objects' fields that a script file uses.
func (r *reader) scriptUses(script value) []string {
	name := script.text()
	if name.Template || workflow.IsAbsolute(name.Value) {
		// Such a script is read only when its step starts, so it gets every field that always has a value.
		return workflow.FixedFields()
	}
	if uses, known := r.references[name.Value]; known {
		return uses
	}
	data, err := r.folder.Read(name.Value)
	text := ""
	if err == nil {
		text, err = textfile.Decode(data)
	}
	if err != nil {
		script.problemf("script: %v", err)
		return nil
	}
	r.references[name.Value] = objectUses(text)
	return r.references[name.Value]
}

func objectUses(script string) []string {
	var names []string
	for _, match := range objectUse.FindAllStringSubmatch(script, -1) {
		names = append(names, match[1])
	}
	slices.Sort(names)
	return slices.Compact(names)
}

// expressionFor reads a dotted name key by key, since a step's or an output's name may hold - or a dot.
func expressionFor(name string) string {
	object, rest, _ := strings.Cut(name, ".")
	keys := []string{rest}
	if object == workflow.StepsObject {
		if step, output, found := strings.Cut(rest, ".outputs."); found {
			keys = []string{step, "outputs", output}
		} else if dot := strings.LastIndexByte(rest, '.'); dot >= 0 {
			keys = []string{rest[:dot], rest[dot+1:]}
		}
	}
	return "${" + object + "['" + strings.Join(keys, "']['") + "']}"
}
