package workflow

import (
	"reflect"
	"slices"
	"strings"
)

// ActionKind names a kind of action. It is the JSON name of the kind's field in Action.
type ActionKind string

// The kinds of action.
const (
	HiveAction        ActionKind = "hive"
	ShellAction       ActionKind = "shell"
	FSAction          ActionKind = "fs"
	SubWorkflowAction ActionKind = "sub-workflow"
	EmailAction       ActionKind = "email"
	SSHAction         ActionKind = "ssh"
	DistCpAction      ActionKind = "distcp"
	GitAction         ActionKind = "git"
	HTTPAction        ActionKind = "http"
	SqoopAction       ActionKind = "sqoop"
	JavaAction        ActionKind = "java"
	SparkAction       ActionKind = "spark"
	MapReduceAction   ActionKind = "map-reduce"
	PigAction         ActionKind = "pig"
)

// Action is the work of a step: the Launcher part that all kinds share, and exactly one of the rest.
// Evaluation finds every Text by itself, so a new kind needs only its struct and a field here.
type Action struct {
	// Label is the definition's own word for the kind, such as hive2. It is only for display.
	Label    string   `json:"label"`
	Launcher Launcher `json:"launcher,omitzero"`

	Hive        *Hive        `json:"hive,omitempty"`
	Shell       *Shell       `json:"shell,omitempty"`
	FS          *FS          `json:"fs,omitempty"`
	SubWorkflow *SubWorkflow `json:"sub-workflow,omitempty"`
	Email       *Email       `json:"email,omitempty"`
	SSH         *SSH         `json:"ssh,omitempty"`
	DistCp      *DistCp      `json:"distcp,omitempty"`
	Git         *Git         `json:"git,omitempty"`
	HTTP        *HTTP        `json:"http,omitempty"`
	Sqoop       *Sqoop       `json:"sqoop,omitempty"`
	Java        *Java        `json:"java,omitempty"`
	Spark       *Spark       `json:"spark,omitempty"`
	MapReduce   *MapReduce   `json:"map-reduce,omitempty"`
	Pig         *Pig         `json:"pig,omitempty"`
}

// Kind tells which of the action's specifications is set.
func (a *Action) Kind() ActionKind {
	value := reflect.ValueOf(a).Elem()
	for i := range value.NumField() {
		if field := value.Field(i); field.Kind() == reflect.Pointer && !field.IsNil() {
			name, _, _ := strings.Cut(value.Type().Field(i).Tag.Get("json"), ",")
			return ActionKind(name)
		}
	}
	return ""
}

// Scripts names the files whose text says what the action does.
func (a *Action) Scripts() Texts {
	scripts := slices.Clone(a.Launcher.JobXML)
	if a.Hive != nil && !a.Hive.Script.IsZero() {
		scripts = append(scripts, a.Hive.Script)
	}
	if a.Pig != nil {
		scripts = append(scripts, a.Pig.Script)
	}
	return scripts
}

// Launcher is what is set up around an action before each attempt.
type Launcher struct {
	// NameNode is the file system of paths that name none.
	NameNode Text `json:"name_node,omitzero"`
	// ResourceManager is the job tracker or resource manager, for actions that go to a cluster.
	ResourceManager Text `json:"resource_manager,omitzero"`
	// Prepare holds delete and mkdir commands.
	Prepare []FSCommand `json:"prepare,omitempty"`
	// Files appear in the working folder, each as "path" (under its base name) or "path#name".
	// See SplitLink and Snapshot.Locate.
	Files Texts `json:"files,omitempty"`
	// Archives are named like Files, and are unpacked under their name.
	Archives Texts `json:"archives,omitempty"`
	// JobXML names configuration files, weakest first. Evaluation reads them into the front of
	// Configuration, so an action never opens them.
	JobXML        Texts        `json:"job_xml,omitempty"`
	Configuration Properties   `json:"configuration,omitempty"`
	Credentials   []Credential `json:"credentials,omitempty"`
}

// SplitLink separates "path#name" into a file's path and its name in the working folder.
func SplitLink(link string) (path, name string) {
	path, name, _ = strings.Cut(link, "#")
	if name == "" {
		trimmed := strings.TrimRight(path, "/")
		name = trimmed[strings.LastIndexByte(trimmed, '/')+1:]
	}
	return path, name
}

// Credential says how an action logs in to a cluster service.
type Credential struct {
	Name       string     `json:"name"`
	Type       string     `json:"type"`
	Properties Properties `json:"properties,omitempty"`
}
