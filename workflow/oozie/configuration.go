package oozie

import (
	"cmp"
	"encoding/base64"
	"encoding/json"
	"errors"
	"io/fs"
	"maps"
	"slices"
	"strings"

	"flowd/internal/hadoopconf"
	"flowd/internal/xmltree"
	"flowd/workflow"
	"flowd/workflow/el"
)

const (
	// defaultsProperty lists further files of defaults, strongest first.
	defaultsProperty = "oozie.default.configuration.path"
	// GlobalProperty carries a parent's <global> to a sub-workflow. It is encoded so that the
	// expansion of properties leaves it alone.
	GlobalProperty = "oozie.wf.globalconf"
)

// readProperties resolves the job's properties. Strongest first, they are those submitted, those of the
// files of defaults, and the defaults in <parameters>.
func (r *reader) readProperties(root *xmltree.Element) error {
	values, defaults, err := r.withDefaults(Workflow)
	if err != nil {
		return err
	}
	if r.workflow.Params, err = r.readParameters(root.Child("parameters"), values); err != nil {
		return err
	}
	if name := reservedName(values, func(string) bool { return false }); name != "" {
		return workflow.Position{}.Problemf(codeReservedProperty, reservedMessage, name)
	}
	for _, name := range slices.Sorted(maps.Keys(values)) {
		if strings.Contains(values[name], "&amp;") {
			r.workflow.Warn(workflow.Position{}.Problemf("", "the property %s holds &amp;, which Oozie reads as & but flowd leaves as it is; write &", name))
		}
	}
	if r.workflow.Properties, err = Expand(values); err != nil {
		return err
	}
	if _, err := notationOf(r.workflow.Properties); err != nil {
		return err
	}
	// An action gets each default as it is written, not the job's value for its name.
	delete(defaults, workflow.SubstitutionProperty)
	for _, name := range slices.Sorted(maps.Keys(defaults)) {
		value, err := expand(name, defaults[name], values)
		if err != nil {
			return err
		}
		r.defaults = append(r.defaults, workflow.Property{Name: workflow.Plain(name), Value: workflow.Template(value, 0)})
	}
	return nil
}

const reservedMessage = "%s is a constant of the expression language, so no property may have that name"

// reservedName gives the first property that is named like a constant, if there is one.
func reservedName(values map[string]string, alsoReserved func(string) bool) string {
	for _, name := range slices.Sorted(maps.Keys(values)) {
		if el.IsConstant(name) || workflow.IsSLAConstant(name) || alsoReserved(name) {
			return name
		}
	}
	return ""
}

// withDefaults gives the submitted properties on top of those in the files of defaults, and the latter alone.
func (s Submission) withDefaults(kind Kind) (values, defaults map[string]string, err error) {
	values = received(s.Properties)
	if s.AppPath != "" {
		values[kind.PathProperty()] = s.AppPath
	}
	var list string
	if kind == Workflow {
		if list, err = expand(defaultsProperty, values[defaultsProperty], values); err != nil {
			return nil, nil, err
		}
	}
	defaults, err = s.readDefaults(commaList(list), kind.DefaultsFile())
	for name, value := range defaults {
		values[name] = cmp.Or(values[name], value)
	}
	return values, defaults, err
}

// readDefaults reads files, strongest first. Only the application's own may be missing.
func (s Submission) readDefaults(listed []string, own string) (map[string]string, error) {
	defaults := map[string]string{}
	for _, name := range append(listed, own) {
		data, err := s.Folder.Read(name)
		if name == own && errors.Is(err, fs.ErrNotExist) {
			continue
		} else if err != nil {
			return nil, workflow.Position{}.Problemf(CodeUnreadable, "%v", err)
		}
		settings, err := hadoopconf.Parse(data)
		if err != nil {
			return nil, workflow.XMLProblem(name, CodeSchema, err)
		}
		for _, setting := range slices.Backward(settings) {
			if setting.Name == workflow.UserProperty || setting.Name == "mapreduce.job.user.name" {
				return nil, workflow.Position{File: name, Line: setting.Line}.Problemf(codeReservedProperty, "a file of defaults may not set %s", setting.Name)
			}
			defaults[setting.Name] = cmp.Or(defaults[setting.Name], setting.Value)
		}
	}
	return defaults, nil
}

func commaList(list string) []string {
	return strings.FieldsFunc(list, func(r rune) bool { return r == ',' || r == ' ' })
}

// readParameters gives the declared parameters, and adds their defaults to the values.
func (s Submission) readParameters(parameters *xmltree.Element, values map[string]string) ([]workflow.Param, error) {
	var params []workflow.Param
	var missing []string
	var first workflow.Position
	for _, e := range parameters.All("property") {
		param := workflow.Param{
			Name:        e.Child("name").Text,
			Type:        workflow.StringParam,
			Description: text(e.Child("description")).Value,
			Position:    s.at(e.Child("name")),
		}
		if param.Name == "" {
			return nil, param.Position.Problemf(codeEmptyParameter, "a parameter has an empty name")
		}
		if fallback := e.Child("value"); fallback != nil {
			param.Default = new(workflow.Plain(fallback.Text))
			values[param.Name] = cmp.Or(values[param.Name], fallback.Text)
		} else if _, given := values[param.Name]; !given {
			missing, first = append(missing, param.Name), cmp.Or(first, param.Position)
		}
		params = append(params, param)
	}
	if len(missing) > 0 && !s.Partial {
		return nil, first.Problemf(codeMissingParameter, "these parameters are required but have no value: %s; set them in a file "+
			"given with -c, or with -D %s=VALUE (an empty value counts as none)", strings.Join(missing, ", "), missing[0])
	}
	return params, nil
}

// readGlobal reads what actions share: <global>, on top of a parent's, and <credentials>.
func (r *reader) readGlobal(root *xmltree.Element) error {
	var inherited workflow.Launcher
	if encoded := r.workflow.Properties[GlobalProperty]; encoded != "" {
		if json.NewDecoder(base64.NewDecoder(base64.StdEncoding, strings.NewReader(encoded))).Decode(&inherited) != nil {
			return workflow.Position{}.Problemf(codeBadProperty, "%s is set only by a parent workflow; remove it", GlobalProperty)
		}
	}
	r.global = inherit(inherited, root.Child("global"))
	r.credentials = map[string]workflow.Credential{}
	for _, e := range root.Child("credentials").All("credential") {
		name := attribute(e, "name").Value
		r.credentials[name] = workflow.Credential{Name: name, Type: attribute(e, "type").Value, Properties: propertiesIn(e)}
	}
	return nil
}

// globalForChild is the property that hands the workflow's <global> on.
func (r *reader) globalForChild() workflow.Property {
	data, _ := json.Marshal(r.global) // The model always encodes.
	return workflow.Property{Name: workflow.Plain(GlobalProperty), Value: workflow.Plain(base64.StdEncoding.EncodeToString(data))}
}

// launcherSettings maps the children of <launcher> whose property is not named as they are.
var launcherSettings = map[string]string{"java-opts": "javaopts", "view-acl": "view.acl", "modify-acl": "modify.acl"}

// inherit lays the settings of an element, which may be nil, over weaker ones.
func inherit(weaker workflow.Launcher, e *xmltree.Element) workflow.Launcher {
	var settings workflow.Properties
	for _, setting := range childrenAsProperties(e.Child("launcher")) {
		setting.Name.Value = "oozie.launcher." + cmp.Or(launcherSettings[setting.Name.Value], setting.Name.Value)
		settings = append(settings, setting)
	}
	return workflow.Launcher{
		NameNode:        cmp.Or(text(e.Child("name-node")), weaker.NameNode),
		ResourceManager: cmp.Or(text(e.Child("resource-manager")), text(e.Child("job-tracker")), weaker.ResourceManager),
		JobXML:          slices.Concat(weaker.JobXML, texts(e, "job-xml")),
		Configuration:   slices.Concat(weaker.Configuration, settings, propertiesIn(e.Child("configuration"))),
	}
}

func propertiesIn(parent *xmltree.Element) workflow.Properties {
	var all workflow.Properties
	for _, e := range parent.All("property") {
		all = append(all, workflow.Property{Name: text(e.Child("name")), Value: text(e.Child("value"))})
	}
	return all
}

func childrenAsProperties(parent *xmltree.Element) workflow.Properties {
	if parent == nil {
		return nil
	}
	var all workflow.Properties
	for _, e := range parent.Children {
		all = append(all, workflow.Property{Name: workflow.Plain(e.Name), Value: text(e)})
	}
	return all
}
