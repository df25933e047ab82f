package oozie

import (
	"cmp"
	"strconv"
	"strings"

	"flowd/api/oozie/wire"
	"flowd/internal/service"
)

const proxyScript = "script.hql"

// proxySource wraps a script that is submitted by itself in a workflow of one action.
func proxySource(jobType string, source service.Source) (service.Source, error) {
	switch jobType {
	case "hive":
	case "pig", "sqoop", "mapreduce":
		return source, unsupported("jobtype="+jobType, "only a Hive script can be submitted without a workflow")
	default:
		return source, badValue("jobtype", jobType, "hive, or leave it out")
	}
	properties := source.Params
	if properties[wire.HiveScript] == "" {
		return source, refusef(codeMissingParameter, "Missing parameter [%s]", wire.HiveScript)
	}
	params, badParams := numbered(properties, wire.HiveParams)
	options, badOptions := numbered(properties, wire.HiveOptions)
	if err := cmp.Or(badParams, badOptions); err != nil {
		return source, err
	}
	root := newElement("uri:oozie:workflow:0.5", "workflow-app", "name", "oozie-hive")
	root.add("start", "to", "hive1")
	action := root.add("action", "name", "hive1")
	hive := action.add("hive")
	hive.Space = "uri:oozie:hive-action:0.5"
	fillHive(hive, properties, params, options)
	action.add("ok", "to", "end")
	action.add("error", "to", "fail")
	root.add("kill", "name", "fail").addTexts("message", "hive failed, error message[${wf:errorMessage(wf:lastErrorNode())}]")
	root.add("end", "name", "end")

	source.Definition, source.Files = root.String(), map[string]string{proxyScript: properties[wire.HiveScript]}
	delete(properties, wire.HiveScript) // as a property, its ${...} would be expanded
	return source, nil
}

func fillHive(hive element, properties map[string]string, params, options []string) {
	if nameNode := cmp.Or(properties["fs.default.name"], properties["fs.defaultFS"]); nameNode != "" {
		hive.addTexts("name-node", nameNode)
	}
	configuration := hive.add("configuration")
	hive.addTexts("script", proxyScript)
	for _, param := range params {
		hive.addTexts("param", param)
	}
	for _, option := range options {
		if setting, found := strings.CutPrefix(option, "-D"); found {
			name, value, _ := strings.Cut(setting, "=")
			configuration.add("property").addTexts("name", name, "value", value)
		} else {
			hive.addTexts("argument", option)
		}
	}
	if len(configuration.Children) == 0 {
		hive.remove(configuration)
	}
	for _, kind := range []string{"file", "archive"} {
		for _, path := range splitList(properties["oozie."+kind+"s"]) {
			hive.addTexts(kind, path)
		}
	}
}

// numbered reads a list from the properties NAME.size, NAME.0, NAME.1 and so on.
func numbered(properties map[string]string, name string) ([]string, error) {
	size, err := strconv.Atoi(cmp.Or(properties[name+".size"], "0"))
	if err != nil || size < 0 || size > len(properties) {
		return nil, badValue(name+".size", properties[name+".size"], "the number of values that are given")
	}
	values := make([]string, size)
	for i := range values {
		key := name + "." + strconv.Itoa(i)
		if values[i] = properties[key]; values[i] == "" {
			return nil, refusef(codeMissingParameter, "Missing parameter [%s]", key)
		}
	}
	return values, nil
}
