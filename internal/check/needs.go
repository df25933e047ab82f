package check

import (
	"errors"
	"io/fs"
	"os"
	"path"
	"slices"
	"strings"

	"flowd/engine"
	"flowd/internal/suggest"
	"flowd/internal/vfs"
	"flowd/workflow"
)

// needMount reports a URI that no mount covers. It touches no disk.
func (c *checker) needMount(d *document, line int, uri string) {
	scheme, rest, found := strings.Cut(uri, "://")
	host, _, _ := strings.Cut(rest, "/")
	if !found || scheme == "hcat" || engine.HasStandIn(scheme+host) || strings.Contains(host, "${") {
		return
	}
	if _, err := c.Mounts.Qualify(uri); errors.Is(err, vfs.ErrNotMounted) {
		c.addf(d, line, Needs, codeMount, "a folder for %s://%s; give one with --mount %[1]s://%[2]s=DIR", scheme, host)
	}
}

// needs reports what an evaluated action takes from the machine and the network.
func (w *walk) needs(step *workflow.Step, action *workflow.Action) {
	need := func(code, what string) { w.addf(w.file, step.Position.Line, Needs, code, "%s", what) }
	commands := action.Launcher.Prepare
	var paths workflow.Texts
	switch action.Kind() {
	case workflow.JavaAction:
		need(codeJVM, "a JVM, and the jar of "+action.Java.MainClass.Value)
	case workflow.SparkAction:
		need(codeJVM, "a JVM with Spark's spark-submit")
	case workflow.MapReduceAction, workflow.PigAction:
		need(codeJVM, "a JVM with Hadoop, and a command for "+string(action.Kind())+" actions in flowd.yaml")
	case workflow.EmailAction:
		need(codeService, "a mail server, named in flowd.yaml")
	case workflow.SSHAction:
		need(codeService, "a login to "+action.SSH.Host.Value)
	case workflow.SqoopAction:
		need(codeService, "the database that Sqoop connects to")
	case workflow.GitAction:
		need(codeService, "the repository that git clones")
		paths = workflow.Texts{action.Git.Destination}
	case workflow.DistCpAction:
		paths = action.DistCp.Args
	case workflow.SubWorkflowAction:
		paths = workflow.Texts{action.SubWorkflow.AppPath}
	case workflow.FSAction:
		commands = action.FS.Commands
	default:
	}
	for _, command := range commands {
		if strings.HasPrefix(command.Path.Value, "/") {
			command.Path.Value = strings.TrimRight(action.Launcher.NameNode.Value, "/") + command.Path.Value
		}
		paths = append(paths, command.Path, command.Argument)
	}
	for _, uri := range slices.Concat(paths, action.Scripts(), action.Launcher.Files, action.Launcher.Archives) {
		w.needMount(w.file, uri.Line, uri.Value)
	}
}

// files reports the files that an evaluated step names and that are not there. It leaves such a job-xml out of the
// step, and reports whether none had to be.
func (w *walk) files(step *workflow.Step) (complete bool) {
	launcher := &step.Action.Launcher
	links := slices.Concat(launcher.Files, launcher.Archives)
	if pig := step.Action.Pig; pig != nil {
		links = append(links, pig.Script)
	}
	for _, link := range links {
		name, _ := workflow.SplitLink(link.Value)
		if _, err := w.folder.Stat(name); err != nil && name != "" {
			w.missingFile(link.Line, name)
		}
	}
	named := len(launcher.JobXML)
	launcher.JobXML = slices.DeleteFunc(launcher.JobXML, func(link workflow.Text) bool {
		name, _ := workflow.SplitLink(link.Value)
		_, err := w.folder.Read(name)
		if err != nil {
			w.missingFile(link.Line, name)
		}
		return err != nil
	})
	return len(launcher.JobXML) == named
}

// missingFile takes a file for one that a build or the cluster supplies, unless it looks like a misspelling.
func (w *walk) missingFile(line int, name string) {
	if hint := w.similar(name); hint != "" {
		w.addf(w.file, line, Error, codeFile, "%s does not exist%s", name, hint)
	} else if !engine.HasStandIn(path.Base(name)) {
		w.addf(w.file, line, Needs, codeFile, "the file %s, which is not at hand", name)
	}
}

// similar suggests a file of the application's folder that has nearly a name.
func (w *walk) similar(name string) string {
	if isElsewhere(name) || !strings.HasPrefix(w.Snapshot.AppPath, "file://") {
		return ""
	}
	entries, err := os.ReadDir(path.Dir(localPath(w.folder.uri(name))))
	if errors.Is(err, fs.ErrNotExist) {
		return ""
	}
	var names []string
	for _, e := range entries {
		// A file that the definition names too is another file.
		if !strings.Contains(string(w.file.data), e.Name()) {
			names = append(names, e.Name())
		}
	}
	return suggest.Hint(path.Base(name), names)
}
