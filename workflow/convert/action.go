package convert

import (
	"maps"
	"path"
	"slices"
	"strconv"
	"strings"

	goyaml "go.yaml.in/yaml/v4"

	"flowd/workflow"
	"flowd/workflow/el"
	"flowd/workflow/oozie"
)

func (c *converter) action(step *workflow.Step, node *goyaml.Node) {
	if retry := step.Retry; retry.Count > 0 {
		put(node, "retries", scalar(strconv.Itoa(retry.Count)))
		put(node, "retry_interval", scalar(strconv.Itoa(int(retry.Interval.Minutes()))+"m"))
		if retry.Policy == workflow.RetryExponential {
			put(node, "retry_policy", scalar(string(retry.Policy)))
		}
	}
	a, body := step.Action, mapping()
	launcher := a.Launcher
	switch {
	case a.FS != nil:
		if body = c.commands(a.FS.Commands, launcher.NameNode); len(body.Content) == 0 {
			c.blockf("an fs action without a command")
		}
		if len(launcher.Configuration)+len(launcher.JobXML) > 0 {
			c.notef("the configuration of fs actions is left out")
		}
	case a.Hive != nil:
		c.hive(a.Hive, &launcher, body)
	case a.Shell != nil:
		c.shell(a.Shell, body)
	case a.SubWorkflow != nil:
		c.subWorkflow(a.SubWorkflow, body)
	case a.SSH != nil:
		c.ssh(a.SSH, body)
	default:
		c.plainAction(a, body)
	}
	if a.FS == nil {
		put(body, "prepare", c.commands(launcher.Prepare, launcher.NameNode))
		put(body, "files", list(c.texts(launcher.Files)...))
		put(body, "archives", list(c.texts(launcher.Archives)...))
		put(body, "conf_files", list(c.texts(launcher.JobXML)...))
		put(body, "conf", c.properties(launcher.Configuration))
	}
	if len(launcher.Credentials) > 0 {
		c.notef("credentials are left out: YAML has none, and the embedded engine needs none")
	}
	if put(node, string(a.Kind()), body); len(body.Content) == 0 && a.FS == nil {
		c.blockf("a %s action that says nothing", a.Label)
	}
	c.sla(step.SLA)
}

// plainAction writes the kinds whose keys are their elements under other names.
func (c *converter) plainAction(a *workflow.Action, body *goyaml.Node) {
	text := func(key string, t workflow.Text) { put(body, key, c.optional(t)) }
	texts := func(key string, line workflow.Text, each workflow.Texts) {
		put(body, key, list(slices.Concat(c.words(line), c.texts(each))...))
	}
	var none workflow.Text
	switch {
	case a.Email != nil:
		texts("to", none, a.Email.To)
		texts("cc", none, a.Email.Cc)
		texts("bcc", none, a.Email.Bcc)
		put(body, "subject", scalar(c.text(a.Email.Subject)))
		text("body", a.Email.Body)
		text("content_type", a.Email.ContentType)
		texts("attachments", none, a.Email.Attachments)
	case a.DistCp != nil && len(a.DistCp.Args) >= 2:
		args, last := a.DistCp.Args, len(a.DistCp.Args)-1
		texts("options", none, args[:last-1])
		texts("from", none, args[last-1:last])
		text("to", args[last])
	case a.Git != nil:
		text("url", a.Git.URI)
		text("branch", a.Git.Branch)
		text("key", a.Git.KeyPath)
		text("to", a.Git.Destination)
	case a.Sqoop != nil:
		texts("args", a.Sqoop.Command, a.Sqoop.Args)
	case a.Java != nil:
		text("class", a.Java.MainClass)
		texts("options", a.Java.OptionLine, a.Java.Options)
		texts("args", none, a.Java.Args)
		flag(body, "capture_output", a.Java.CaptureOutput)
	case a.Spark != nil:
		text("app", a.Spark.Jar)
		text("class", a.Spark.Class)
		text("master", a.Spark.Master)
		text("mode", a.Spark.Mode)
		text("name", a.Spark.Name)
		texts("options", a.Spark.OptionLine, a.Spark.Options)
		texts("args", none, a.Spark.Args)
	case a.MapReduce != nil:
		put(body, "streaming", c.properties(a.MapReduce.Streaming))
		put(body, "pipes", c.properties(a.MapReduce.Pipes))
		text("config_class", a.MapReduce.ConfigClass)
	case a.Pig != nil:
		text("script", a.Pig.Script)
		put(body, "vars", inline(c.assignments(a.Pig.Params)))
		texts("args", none, a.Pig.Arguments)
	default:
		c.blockf("this form of the %s action", a.Label)
	}
	if a.Launcher.NameNode.Value+a.Launcher.ResourceManager.Value != "" {
		c.notef("%s steps no longer name a cluster: they get the mounts, and the Hadoop settings of the machine", a.Kind())
	}
}

func flag(to *goyaml.Node, key string, set bool) {
	if set {
		put(to, key, scalar("true"))
	}
}

// fsArguments gives the key of each operation's second operand.
var fsArguments = map[workflow.FSOperation]string{
	workflow.FSMove: "to", workflow.FSChmod: "permissions", workflow.FSChgrp: "group", workflow.FSSetrep: "factor",
}

func (c *converter) commands(commands []workflow.FSCommand, nameNode workflow.Text) *goyaml.Node {
	all := &goyaml.Node{Kind: goyaml.SequenceNode}
	for _, command := range commands {
		target := c.text(command.Path)
		// YAML has no name node for the paths that name none.
		value, err := c.scope.Text(command.Path)
		if err != nil {
			value = command.Path.Value
		}
		if strings.HasPrefix(value, "/") {
			target = strings.TrimRight(c.text(nameNode), "/") + target
		}
		node := mapping()
		put(node, string(command.Operation), scalar(target))
		if key := fsArguments[command.Operation]; key != "" {
			put(node, key, scalar(c.text(command.Argument)))
		}
		if command.SkipTrash.Template || command.DirFiles.Template {
			c.blockf("an expression in skip-trash or dir-files")
		}
		flag(node, "trash", strings.EqualFold(command.SkipTrash.Value, "false"))
		if (command.Operation == workflow.FSChmod || command.Operation == workflow.FSChgrp) && !strings.EqualFold(command.DirFiles.Value, "false") {
			flag(node, "recursive", command.Recursive)
			flag(node, "children", !command.Recursive)
		}
		all.Content = append(all.Content, inline(node))
	}
	return all
}

func (c *converter) shell(shell *workflow.Shell, body *goyaml.Node) {
	program := shell.Exec
	// Oozie takes only the base name.
	if value, err := c.scope.Text(program); err != nil {
		program.Value = program.Value[strings.LastIndexByte(program.Value, '/')+1:]
	} else if strings.Contains(value, "/") {
		program = workflow.Plain(path.Base(value))
	}
	if i := slices.IndexFunc(shell.Args, func(t workflow.Text) bool { return t.Value == "-c" }); i >= 0 && i+1 < len(shell.Args) &&
		shell.Args[i+1].Template && strings.HasSuffix(program.Value, "sh") && !strings.HasSuffix(program.Value, ".sh") {
		c.blockf("values spliced into a shell's script; in YAML, the script reads them from its environment")
	}
	put(body, "command", list(c.texts(append(workflow.Texts{program}, shell.Args...))...))
	put(body, "env", inline(c.assignments(shell.Env)))
	flag(body, "capture_output", shell.CaptureOutput)
}

func (c *converter) ssh(ssh *workflow.SSH, body *goyaml.Node) {
	put(body, "host", c.optional(ssh.Host))
	if !ssh.Command.Template && len(ssh.Args) == 0 {
		put(body, "command", c.optional(ssh.Command))
	} else {
		words := c.words(ssh.Command)
		for _, arg := range ssh.Args {
			if ssh.SplitArgs {
				words = append(words, c.words(arg)...)
			} else {
				words = append(words, c.text(arg))
			}
		}
		for _, t := range append(workflow.Texts{ssh.Command}, ssh.Args...) {
			if slices.ContainsFunc(c.parts(t), func(p el.Part) bool { return !p.IsExpression && strings.ContainsAny(p.Text, "|&;<>*?~`$") }) {
				c.blockf("values spliced into a line for the remote shell")
			}
		}
		put(body, "command", list(words...))
	}
	flag(body, "capture_output", ssh.CaptureOutput)
}

func (c *converter) subWorkflow(sub *workflow.SubWorkflow, body *goyaml.Node) {
	put(body, "app", c.optional(sub.AppPath))
	flag(body, "propagate", sub.Propagate)
	put(body, "params", c.properties(slices.DeleteFunc(slices.Clone(sub.Properties), func(p workflow.Property) bool {
		return p.Name.Value == oozie.GlobalProperty
	})))
	if !sub.Propagate {
		return
	}
	c.notef("a sub-workflow no longer inherits the name-node and job-xml of <global>")
	for _, name := range slices.Sorted(maps.Keys(c.Properties)) {
		if el.IsName(name) {
			c.declare(name)
		} else if !strings.HasPrefix(name, "oozie.") && name != workflow.UserProperty {
			c.notef("the job property %s is not in the file; give it with -D where it is needed", name)
		}
	}
}

// jobSettings are the job properties that hold for every Hive action.
var jobSettings = []string{workflow.SubstitutionProperty, "flowd.substitute.unresolved"}

// hive leaves in the launcher only the settings that reach the script, and adds those of the arguments.
func (c *converter) hive(hive *workflow.Hive, launcher *workflow.Launcher, body *goyaml.Node) {
	var settings workflow.Properties
	for _, name := range jobSettings {
		settings = append(settings, workflow.Property{Name: workflow.Plain(name), Value: workflow.Plain(c.Properties[name])})
	}
	for _, property := range launcher.Configuration {
		if !hive.Beeline || strings.HasPrefix(property.Name.Value, "flowd.") {
			settings = append(settings, property)
		}
	}
	if hive.Beeline {
		launcher.JobXML = nil
	}
	vars := c.assignments(hive.Vars)
	for arguments := hive.Arguments; len(arguments) > 0; arguments = arguments[1:] {
		switch option := strings.TrimLeft(arguments[0].Value, "-"); {
		case slices.Contains([]string{"v", "verbose", "S", "silent"}, strings.TrimSuffix(option, "=true")):
		case option == "hiveconf" && len(arguments) > 1 && strings.Contains(arguments[1].Value, "="):
			arguments = arguments[1:]
			name, value, _ := strings.Cut(arguments[0].Value, "=")
			settings = append(settings, workflow.Property{Name: workflow.Template(name, 0), Value: workflow.Template(value, 0)})
		case (option == "hivevar" || option == "define") && len(arguments) > 1:
			arguments = arguments[1:]
			c.assign(vars, arguments[0])
		default:
			c.blockf("the Hive argument %s", arguments[0])
		}
	}
	launcher.Configuration = settings
	put(body, "script", c.optional(hive.Script))
	if hive.Script.IsZero() {
		put(body, "query", scalar(c.query(hive.Query, vars)))
	}
	put(body, "vars", inline(vars))
	put(body, "jdbc_url", c.optional(hive.JDBCURL))
	put(body, "password", c.optional(hive.Password))
}

// query hands each expression over in a variable, since YAML does not evaluate a query.
func (c *converter) query(query workflow.Text, vars *goyaml.Node) string {
	var text strings.Builder
	for _, part := range c.parts(query) {
		if !part.IsExpression {
			text.WriteString(part.Text)
			continue
		}
		name, value := paramName(part.Text), "${"+part.Text+"}"
		for get(vars, name) != nil && get(vars, name).Value != value {
			name += "_"
		}
		put(vars, name, scalar(value))
		text.WriteString("${" + name + "}")
	}
	return withoutMargin(text.String())
}

// withoutMargin takes XML's indentation off a query, unless a line may be inside a quoted string.
func withoutMargin(query string) string {
	lines := strings.Split(query, "\n")
	margin := len(query)
	for i, line := range lines {
		if strings.Count(line, "'")%2+strings.Count(line, `"`)%2 > 0 {
			return query
		}
		if lines[i] = strings.TrimRight(line, " \t"); i > 0 && lines[i] != "" {
			margin = min(margin, len(line)-len(strings.TrimLeft(line, " \t")))
		}
	}
	for i := 1; i < len(lines); i++ {
		lines[i] = lines[i][min(margin, len(lines[i])):]
	}
	return strings.Join(lines, "\n")
}
