package oozie

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"flowd/internal/suggest"
	"flowd/internal/xmltree"
	"flowd/workflow"
)

// actionReaders fill in the part of an action that is its kind's own.
var actionReaders = map[string]func(e *xmltree.Element, action *workflow.Action){
	"hive":  readHive,
	"hive2": readHive,
	"shell": func(e *xmltree.Element, a *workflow.Action) {
		a.Shell = &workflow.Shell{
			Exec: text(e.Child("exec")), BaseName: true, Args: texts(e, "argument"),
			Env: workflow.Assignments(texts(e, "env-var")), CaptureOutput: captures(e),
		}
	},
	"fs": func(e *xmltree.Element, a *workflow.Action) {
		a.FS = &workflow.FS{Commands: fsCommands(e), NeedsScheme: true}
	},
	"sub-workflow": func(e *xmltree.Element, a *workflow.Action) {
		a.SubWorkflow = &workflow.SubWorkflow{AppPath: text(e.Child("app-path")), Propagate: e.Child("propagate-configuration") != nil}
	},
	"email": func(e *xmltree.Element, a *workflow.Action) {
		a.Email = &workflow.Email{
			To: texts(e, "to"), Cc: texts(e, "cc"), Bcc: texts(e, "bcc"), Subject: text(e.Child("subject")), Body: text(e.Child("body")),
			ContentType: text(e.Child("content_type")), Attachments: texts(e, "attachment"),
		}
	},
	"ssh": func(e *xmltree.Element, a *workflow.Action) {
		a.SSH = &workflow.SSH{
			Host: text(e.Child("host")), Command: text(e.Child("command")), Args: append(texts(e, "args"), texts(e, "arg")...),
			SplitArgs: e.Child("args") != nil, CaptureOutput: captures(e),
		}
	},
	"distcp": func(e *xmltree.Element, a *workflow.Action) {
		a.DistCp = &workflow.DistCp{Args: texts(e, "arg"), JavaOpts: text(e.Child("java-opts"))}
	},
	"git": func(e *xmltree.Element, a *workflow.Action) {
		a.Git = &workflow.Git{
			URI: text(e.Child("git-uri")), Branch: text(e.Child("branch")), KeyPath: text(e.Child("key-path")),
			Destination: text(e.Child("destination-uri")),
		}
	},
	"sqoop": func(e *xmltree.Element, a *workflow.Action) {
		a.Sqoop = &workflow.Sqoop{Command: text(e.Child("command")), Args: texts(e, "arg")}
	},
	"java": func(e *xmltree.Element, a *workflow.Action) {
		a.Java = &workflow.Java{
			MainClass: text(e.Child("main-class")), OptionLine: text(e.Child("java-opts")), Options: texts(e, "java-opt"),
			Args: texts(e, "arg"), CaptureOutput: captures(e),
		}
	},
	"spark": func(e *xmltree.Element, a *workflow.Action) {
		a.Spark = &workflow.Spark{
			Master: text(e.Child("master")), Mode: text(e.Child("mode")), Name: text(e.Child("name")), Class: text(e.Child("class")),
			Jar: text(e.Child("jar")), OptionLine: text(e.Child("spark-opts")), Args: texts(e, "arg"),
		}
	},
	"map-reduce": func(e *xmltree.Element, a *workflow.Action) {
		a.MapReduce = &workflow.MapReduce{
			Streaming: childrenAsProperties(e.Child("streaming")), Pipes: childrenAsProperties(e.Child("pipes")),
			ConfigClass: text(e.Child("config-class")),
		}
	},
	"pig": func(e *xmltree.Element, a *workflow.Action) {
		a.Pig = &workflow.Pig{Script: text(e.Child("script")), Params: workflow.Assignments(texts(e, "param")), Arguments: texts(e, "argument")}
	},
}

func readHive(e *xmltree.Element, a *workflow.Action) {
	a.Hive = &workflow.Hive{
		Script:    text(e.Child("script")),
		Query:     text(e.Child("query")),
		Vars:      workflow.Assignments(texts(e, "param")),
		Arguments: texts(e, "argument"),
		JDBCURL:   text(e.Child("jdbc-url")),
		Password:  text(e.Child("password")),
		Beeline:   e.Name == "hive2",
	}
}

func captures(e *xmltree.Element) bool { return e.Child("capture-output") != nil }

func actionHint(name string) string {
	known := slices.Sorted(maps.Keys(actionReaders))
	return cmp.Or(suggest.Hint(name, known), "; the actions are "+strings.Join(known, ", "))
}

// fsArguments names the attribute that holds each file command's second operand.
var fsArguments = map[workflow.FSOperation]string{
	workflow.FSDelete: "", workflow.FSMkdir: "", workflow.FSTouchz: "", workflow.FSMove: "target",
	workflow.FSChmod: "permissions", workflow.FSChgrp: "group", workflow.FSSetrep: "replication-factor",
}

func fsCommands(parent *xmltree.Element) []workflow.FSCommand {
	if parent == nil {
		return nil
	}
	var commands []workflow.FSCommand
	for _, e := range parent.Children {
		if argument, isCommand := fsArguments[workflow.FSOperation(e.Name)]; isCommand {
			commands = append(commands, workflow.FSCommand{
				Operation: workflow.FSOperation(e.Name),
				Path:      cmp.Or(attribute(e, "path"), attribute(e, "source")),
				Argument:  attribute(e, argument),
				SkipTrash: attribute(e, "skip-trash"),
				DirFiles:  attribute(e, "dir-files"),
				Recursive: e.Child("recursive") != nil,
			})
		}
	}
	return commands
}

// readAction reads the element of an action node that says what it does.
func (r *reader) readAction(node *xmltree.Element) (*workflow.Action, error) {
	e := node.Children[slices.IndexFunc(node.Children, func(e *xmltree.Element) bool {
		return e.Name != "ok" && e.Name != "error" && !isSLA(e)
	})]
	read, known := actionReaders[e.Name]
	if !known {
		return nil, r.at(e).Problemf(CodeUnknownAction, "the action type <%s> of %s is not supported%s", e.Name, e.Space, actionHint(e.Name))
	}
	action := &workflow.Action{Label: e.Name}
	read(e, action)
	switch {
	case action.Email != nil || action.SSH != nil:
	case action.SubWorkflow != nil:
		action.SubWorkflow.Properties = inherit(r.global, e).Configuration
		if action.SubWorkflow.Propagate {
			action.SubWorkflow.Properties = append(action.SubWorkflow.Properties, r.globalForChild())
		}
	default:
		action.Launcher = r.readLauncher(node, e)
	}
	if e.Name == "hive2" {
		r.warnOfLostSettings(e)
	}
	return action, nil
}

func (r *reader) readLauncher(node, e *xmltree.Element) workflow.Launcher {
	launcher := inherit(r.global, e)
	launcher.Configuration = slices.Concat(r.defaults, launcher.Configuration)
	launcher.Prepare = fsCommands(e.Child("prepare"))
	launcher.Files, launcher.Archives = texts(e, "file"), texts(e, "archive")
	names, err := r.resolve(node, "cred")
	if err != nil && !r.Partial {
		r.warnf(node, "cred: %v", err)
	}
	for _, name := range commaList(names) {
		if credential, declared := r.credentials[name]; declared {
			launcher.Credentials = append(launcher.Credentials, credential)
		} else {
			r.warnf(node, "the credential %q is not declared in <credentials>", name)
		}
	}
	return launcher
}

// warnOfLostSettings tells of the Hive settings in a hive2 action's configuration, which Oozie gives
// only to the launcher.
func (r *reader) warnOfLostSettings(e *xmltree.Element) {
	for _, property := range e.Child("configuration").All("property") {
		name := property.Child("name").Text
		if !strings.HasPrefix(name, "oozie.") && name != workflow.SubstitutionProperty {
			r.warnf(property, "as in Oozie, the <configuration> of a hive2 action does not reach its queries; "+
				"to set %s there, pass the two arguments --hiveconf and %s=VALUE", name, name)
		}
	}
}
