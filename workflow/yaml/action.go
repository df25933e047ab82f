package yaml

import (
	"strconv"
	"strings"

	goyaml "go.yaml.in/yaml/v4"

	"flowd/workflow"
)

// kind says how to read one kind of action, whose key in a step is the kind's name.
type kind struct {
	name workflow.ActionKind
	// launched kinds take prepare, files, archives, conf and conf_files.
	launched bool
	read     func(f *fields, step *workflow.Step)
}

var kinds = []kind{
	{workflow.HiveAction, true, readHive},
	{workflow.ShellAction, true, readShell},
	{workflow.FSAction, false, nil},
	{workflow.SubWorkflowAction, false, readSubWorkflow},
	{workflow.EmailAction, false, readEmail},
	{workflow.HTTPAction, false, readHTTP},
	{workflow.SSHAction, false, readSSH},
	{workflow.DistCpAction, true, readDistCp},
	{workflow.GitAction, true, readGit},
	{workflow.SqoopAction, true, readSqoop},
	{workflow.JavaAction, true, readJava},
	{workflow.SparkAction, true, readSpark},
	{workflow.MapReduceAction, true, readMapReduce},
	{workflow.PigAction, true, readPig},
}

func (r *reader) readAction(stepFields *fields, step *workflow.Step) {
	for _, kind := range kinds {
		v := stepFields.get(string(kind.name))
		switch {
		case !v.present():
		case step.Action != nil:
			v.problemf("step %q has both %s and %s; give each a step of its own", step.Name, step.Action.Label, v.key)
		case kind.name == workflow.FSAction:
			step.Action = &workflow.Action{Label: v.key, FS: &workflow.FS{Commands: each(v, readFSCommand)}}
		default:
			step.Action = &workflow.Action{Label: v.key}
			f := v.fields()
			if kind.launched {
				step.Action.Launcher = readLauncher(f)
			}
			kind.read(f, step)
			f.finish()
		}
	}
	if step.Action == nil {
		stepFields.missing = append(stepFields.missing, "an action, such as hive or shell")
	}
}

func readLauncher(f *fields) workflow.Launcher {
	return workflow.Launcher{
		Prepare: each(f.get("prepare"), func(v value) workflow.FSCommand {
			command := readFSCommand(v)
			if operation := command.Operation; operation != "" && operation != workflow.FSDelete && operation != workflow.FSMkdir {
				v.problemf("prepare takes only delete and mkdir; use an fs step for %s", operation)
			}
			return command
		}),
		Files:         each(f.get("files"), value.file),
		Archives:      each(f.get("archives"), value.file),
		JobXML:        each(f.get("conf_files"), value.file),
		Configuration: f.get("conf").properties(),
	}
}

// file reads the path of a file that must be there when the workflow is submitted.
func (v value) file() workflow.Text {
	link := v.text()
	if v.is(goyaml.ScalarNode) {
		v.reader.checkFile(strings.TrimPrefix(v.key, "an item of "), link)
	}
	return link
}

// fsOperations gives the key of each operation's second operand, if it has one.
var fsOperations = []struct {
	operation workflow.FSOperation
	argument  string
}{
	{workflow.FSDelete, ""}, {workflow.FSMkdir, ""}, {workflow.FSTouchz, ""}, {workflow.FSMove, "to"},
	{workflow.FSChmod, "permissions"}, {workflow.FSChgrp, "group"}, {workflow.FSSetrep, "factor"},
}

// readFSCommand reads a mapping such as {move: /a, to: /b}.
func readFSCommand(v value) workflow.FSCommand {
	var command workflow.FSCommand
	f := v.fields()
	defer f.finish()
	for _, known := range fsOperations {
		path := f.get(string(known.operation))
		if !path.present() {
			continue
		}
		if command.Operation != "" {
			path.problemf("%s and %s each need a list item of their own", command.Operation, known.operation)
		}
		command.Operation, command.Path = known.operation, path.text()
		if known.argument != "" {
			command.Argument = f.require(known.argument).text()
		}
	}
	switch command.Operation {
	case "":
		f.missing = append(f.missing, "an operation, such as delete or mkdir")
	case workflow.FSDelete:
		command.SkipTrash = workflow.Plain(strconv.FormatBool(!f.get("trash").boolean()))
	case workflow.FSChmod, workflow.FSChgrp:
		command.Recursive = f.get("recursive").boolean()
		command.DirFiles = workflow.Plain(strconv.FormatBool(f.get("children").boolean() || command.Recursive))
	default:
	}
	return command
}

// captures reports whether a step's output is to be read as its outputs.
func captures(f *fields, step *workflow.Step) bool {
	return f.get("capture_output").boolean() || len(step.Outputs) > 0
}

func readSubWorkflow(f *fields, step *workflow.Step) {
	step.Action.SubWorkflow = &workflow.SubWorkflow{
		AppPath:    f.require("app").file(),
		Properties: f.get("params").properties(),
		Propagate:  f.get("propagate").boolean(),
	}
}

func readEmail(f *fields, step *workflow.Step) {
	step.Action.Email = &workflow.Email{
		To:          f.require("to").texts(),
		Cc:          f.get("cc").texts(),
		Bcc:         f.get("bcc").texts(),
		Subject:     f.require("subject").text(),
		Body:        f.get("body").text(),
		ContentType: f.get("content_type").text(),
		Attachments: f.get("attachments").texts(),
	}
}

func readHTTP(f *fields, step *workflow.Step) {
	step.Action.HTTP = &workflow.HTTP{
		URL:     f.require("url").text(),
		Method:  f.get("method").text(),
		Headers: f.get("headers").properties(),
		Body:    f.get("body").text(),
		Expect:  each(f.get("expect"), func(v value) int { return v.integer(100, 599) }),
	}
}

func readSSH(f *fields, step *workflow.Step) {
	ssh := &workflow.SSH{Host: f.require("host").text(), CaptureOutput: captures(f, step)}
	command := f.require("command")
	if command.is(goyaml.ScalarNode) && command.text().Template {
		command.problemf(`a value cannot be spliced into a remote command line; write a list, such as [report.sh, "${day}"]`)
	}
	ssh.Command, ssh.Args = command.words()
	ssh.Program = !command.is(goyaml.ScalarNode)
	step.Action.SSH = ssh
}

// words reads a program and its arguments.
func (v value) words() (program workflow.Text, args workflow.Texts) {
	words := v.texts()
	if len(words) > 0 {
		return words[0], words[1:]
	}
	if v.present() && !v.is(goyaml.MappingNode) {
		v.problemf("%s is empty; it needs at least the program", v.key)
	}
	return workflow.Text{}, nil
}

func readDistCp(f *fields, step *workflow.Step) {
	args := append(f.get("options").texts(), f.require("from").texts()...)
	step.Action.DistCp = &workflow.DistCp{Args: append(args, f.require("to").text())}
}

func readGit(f *fields, step *workflow.Step) {
	step.Action.Git = &workflow.Git{
		URI:         f.require("url").text(),
		Branch:      f.get("branch").text(),
		KeyPath:     f.get("key").text(),
		Destination: f.require("to").text(),
	}
}

func readSqoop(f *fields, step *workflow.Step) {
	step.Action.Sqoop = &workflow.Sqoop{Args: f.require("args").texts()}
}

func readJava(f *fields, step *workflow.Step) {
	step.Action.Java = &workflow.Java{
		MainClass:     f.require("class").text(),
		Options:       f.get("options").texts(),
		Args:          f.get("args").texts(),
		CaptureOutput: captures(f, step),
	}
}

func readSpark(f *fields, step *workflow.Step) {
	step.Action.Spark = &workflow.Spark{
		Jar:     f.require("app").text(),
		Class:   f.get("class").text(),
		Master:  f.get("master").text(),
		Mode:    f.get("mode").text(),
		Name:    f.get("name").text(),
		Options: f.get("options").texts(),
		Args:    f.get("args").texts(),
	}
}

func readMapReduce(f *fields, step *workflow.Step) {
	step.Action.MapReduce = &workflow.MapReduce{
		Streaming:   f.get("streaming").properties(),
		Pipes:       f.get("pipes").properties(),
		ConfigClass: f.get("config_class").text(),
	}
}

func readPig(f *fields, step *workflow.Step) {
	step.Action.Pig = &workflow.Pig{
		Script:    f.require("script").file(),
		Params:    f.get("vars").assignments(),
		Arguments: f.get("args").texts(),
	}
}
