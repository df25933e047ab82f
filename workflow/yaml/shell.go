package yaml

import (
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"

	goyaml "go.yaml.in/yaml/v4"

	"flowd/workflow"
)

var (
	shells = []string{"sh", "bash", "dash", "ksh", "zsh"}
	// scriptOption is the option, or group of options, after which a shell takes its script.
	scriptOption = regexp.MustCompile(`^-[a-z]*c[a-z]*$`)
	// notShellSyntax finds the expressions in a script that cannot be meant for the shell: uses of
	// objects, and calls of functions.
	notShellSyntax = regexp.MustCompile(`\\?\$\{(?:(?:schedule|run|steps)(?:\.|\[')|\w+(?::\w+)?\()[^}]*\}`)
	// shellQuoting finds a script's escapes, comments and quoted strings.
	shellQuoting = regexp.MustCompile(`(?s)\\.|(?:^|\s)#[^\n]*|"(?:[^"\\]|\\.)*"|'[^']*'`)
)

func readShell(f *fields, step *workflow.Step) {
	r, shell := f.reader, &workflow.Shell{CaptureOutput: captures(f, step)}
	step.Action.Shell = shell
	command := f.require("command")
	shell.Exec, shell.Args = command.words()
	if command.is(goyaml.ScalarNode) {
		shell.Exec, shell.Args = workflow.Plain("sh"), workflow.Texts{workflow.Plain("-e"), workflow.Plain("-c"), shell.Exec}
	}
	for _, datum := range r.data(step, command.line) {
		shell.Env = append(shell.Env, assign(datum.Name, datum.Value))
	}
	r.shipProgram(shell, &step.Action.Launcher)
	script := scriptArgument(shell)
	for i, arg := range shell.Args {
		switch {
		case i == script:
			r.warnOfSingleQuotes(arg)
			shell.Args[i] = keepValuesOut(arg, shell)
			for word := range strings.FieldsFuncSeq(arg.Value, func(r rune) bool { return strings.ContainsRune(" \t\n;|&()<>'\"", r) }) {
				if strings.HasPrefix(word, "./") {
					r.ship(word, &step.Action.Launcher)
				}
			}
		case !arg.Template:
			r.ship(arg.Value, &step.Action.Launcher)
		}
	}
	shell.Env = append(shell.Env, f.get("env").assignments()...)
}

// scriptArgument finds the script in a command such as [bash, -c, script], or gives -1.
func scriptArgument(shell *workflow.Shell) int {
	if slices.Contains(shells, path.Base(shell.Exec.Value)) {
		if i := slices.IndexFunc(shell.Args, func(t workflow.Text) bool { return scriptOption.MatchString(t.Value) }); i >= 0 {
			return i + 1
		}
	}
	return -1
}

// keepValuesOut makes a script plain, so that no value can become code. Parameters are in its
// environment already, and each other expression is handed over in a variable of its own.
func keepValuesOut(script workflow.Text, shell *workflow.Shell) workflow.Text {
	plain := notShellSyntax.ReplaceAllStringFunc(script.Value, func(expression string) string {
		if expression[0] == '\\' {
			return expression
		}
		name := "FLOWD_VALUE_" + strconv.Itoa(len(shell.Env))
		shell.Env = append(shell.Env, assign(name, workflow.Template(expression, script.Line)))
		return "${" + name + "}"
	})
	return workflow.Text{Value: plain, Line: script.Line}
}

// warnOfSingleQuotes tells of values that the shell will not fill in. Quotes mean nothing in a
// here-document, so a script with one is left alone.
func (r *reader) warnOfSingleQuotes(script workflow.Text) {
	if !script.Template || strings.Contains(script.Value, "<<") {
		return
	}
	for _, quoted := range shellQuoting.FindAllString(script.Value, -1) {
		uses := func(param workflow.Param) bool { return strings.Contains(quoted, "${"+param.Name+"}") }
		if quoted[0] == '\'' && (notShellSyntax.MatchString(quoted) || slices.ContainsFunc(r.workflow.Params, uses)) {
			at := workflow.Position{File: r.file, Line: script.Line}
			r.workflow.Warn(at.Problemf("", "the shell does not fill in ${...} between single quotes, as in %.60s; use double quotes", quoted))
		}
	}
}

// shipProgram brings a program of the application into the working folder.
func (r *reader) shipProgram(shell *workflow.Shell, launcher *workflow.Launcher) {
	program := shell.Exec.Value
	if shell.Exec.Template || !strings.Contains(program, "/") || workflow.IsAbsolute(program) {
		return
	}
	first, _, _ := strings.Cut(path.Clean(program), "/")
	if slices.ContainsFunc(slices.Concat(launcher.Files, launcher.Archives), linkNamed(first)) {
		return
	}
	r.checkFile("command", shell.Exec)
	if filepath.IsLocal(program) {
		r.ship(program, launcher)
		return
	}
	launcher.Files = append(launcher.Files, shell.Exec)
	shell.Exec.Value = "./" + path.Base(program)
}

// ship puts a file of the application, if a word names one, at the same place in the working folder.
func (r *reader) ship(word string, launcher *workflow.Launcher) {
	if !filepath.IsLocal(word) || workflow.IsAbsolute(word) || strings.ContainsAny(word, "#\n") {
		return
	}
	name := path.Clean(word)
	first, _, _ := strings.Cut(name, "/")
	if slices.ContainsFunc(launcher.Files, linkNamed(name)) || slices.ContainsFunc(launcher.Files, linkNamed(first)) {
		return
	}
	if isFolder, err := r.folder.Stat(name); err == nil && !isFolder {
		launcher.Files = append(launcher.Files, workflow.Plain(name+"#"+name))
	}
}

func linkNamed(name string) func(workflow.Text) bool {
	return func(link workflow.Text) bool {
		_, linked := workflow.SplitLink(link.Value)
		return linked == name
	}
}
