package el

import (
	"cmp"
	"errors"
	"fmt"
	"net/url"
	"strconv"
	"time"

	"flowd/workflow/calendar"
)

// ErrUnavailable is the error of a function whose facts the job cannot supply.
var ErrUnavailable = errors.New("not available here")

// Job holds the facts of a run that the wf:, fs:, hadoop: and hcat: functions give.
type Job struct {
	ID, Name, AppPath, User, Group string
	// Run is 0, and grows by one with each rerun.
	Run        int
	Properties map[string]string

	Now time.Time
	// Notation is how timestamp writes it, if not in UTC.
	Notation calendar.Notation
	// NominalTime is the time that the run stands for: its schedule's, or else that of its submission.
	NominalTime time.Time

	// LastErrorNode names the step that failed most recently, if any has.
	LastErrorNode string
	// Node describes a step that the run has reached.
	Node func(name string) (Node, bool)
	// CallbackURL is the base of wf:callback's result, with the query that identifies the step.
	CallbackURL string

	// Secret gives what stands for a named secret. It is set only while an action is evaluated.
	Secret func(name string) (string, error)

	Files Files
	// PartitionExists answers for a URI of the form hcat://host:port/db/table/k=v;k2=v2.
	PartitionExists func(uri string) (bool, error)
}

// Node is what a run knows of one step.
type Node struct {
	Status                                 string
	ErrorCode, ErrorMessage                string
	ExternalID, ExternalStatus, TrackerURI string
	// Transition names the step that came next.
	Transition string
	// Data holds the step's outputs.
	Data map[string]string
	// Counters holds the step's counts by group and name.
	Counters map[string]map[string]int64
}

// Files answers questions about the run's mounts.
type Files interface {
	// Exists reports whether a path, which may be a glob, matches anything.
	Exists(pattern string) (bool, error)
	// Stat describes a path. It gives the zero FileInfo if there is nothing.
	Stat(path string) (FileInfo, error)
	// DirSize adds up the sizes of the files directly inside a folder.
	DirSize(path string) (int64, error)
	// ReadFile reads a small file, such as an action's configuration.
	ReadFile(path string) ([]byte, error)
}

// FileInfo describes a file or a folder.
type FileInfo struct {
	Exists, IsDir bool
	Size          int64
}

// blockSize is HDFS's default, which mounted files are said to have.
const blockSize = 128 << 20

// Scope gives the job's properties as variables, with the constants and functions of a workflow.
func (j *Job) Scope() *Scope {
	return &Scope{
		Variable: func(name string) (Value, bool) {
			if value, found := j.Properties[name]; found {
				return String(value), true
			}
			value, found := constants[name]
			return value, found
		},
		Libraries: []Library{jobFunctions.Bind(j), basic.Bind(struct{}{})},
	}
}

// Step describes the step of a name, or gives the zero Node if the run has not reached it.
func (j *Job) Step(name string) Node {
	if j.Node == nil {
		return Node{}
	}
	node, _ := j.Node(name)
	return node
}

var jobFunctions = Table[*Job]{
	"timestamp":        jobField(func(j *Job) string { return cmp.Or(j.Notation, calendar.UTC).Format(j.Now) }),
	"wf:id":            jobField(func(j *Job) string { return j.ID }),
	"wf:name":          jobField(func(j *Job) string { return j.Name }),
	"wf:appPath":       jobField(func(j *Job) string { return j.AppPath }),
	"wf:user":          jobField(func(j *Job) string { return j.User }),
	"wf:group":         jobField(func(j *Job) string { return j.Group }),
	"wf:lastErrorNode": jobField(func(j *Job) string { return j.LastErrorNode }),
	"wf:run":           {0, func(j *Job, _ []Value) (Value, error) { return Int(j.Run), nil }},
	"wf:conf":          onName(func(j *Job, name string) (Value, error) { return Property(j.Properties, name), nil }),
	"wf:callback":      onName(callback),
	"secret": onName(func(j *Job, name string) (Value, error) {
		if j.Secret == nil {
			return nil, fmt.Errorf("secrets are %w, but only in an action", ErrUnavailable)
		}
		mark, err := j.Secret(name)
		return String(mark), err
	}),

	"wf:errorCode":            nodeField(func(n Node) string { return n.ErrorCode }),
	"wf:errorMessage":         nodeField(func(n Node) string { return n.ErrorMessage }),
	"wf:transition":           nodeField(func(n Node) string { return n.Transition }),
	"wf:actionExternalId":     nodeField(func(n Node) string { return n.ExternalID }),
	"wf:actionTrackerUri":     nodeField(func(n Node) string { return n.TrackerURI }),
	"wf:actionExternalStatus": nodeField(func(n Node) string { return n.ExternalStatus }),
	"wf:actionData":           onName(func(j *Job, name string) (Value, error) { return MapOf(j.Step(name).Data), nil }),

	"fs:exists": onPath(func(files Files, path string) (Value, error) {
		exists, err := files.Exists(path)
		return Bool(exists), err
	}),
	"fs:isDir": onPath(func(files Files, path string) (Value, error) {
		info, err := files.Stat(path)
		return Bool(info.IsDir), err
	}),
	"fs:fileSize":  fileMeasure(func(info FileInfo) int64 { return info.Size }),
	"fs:blockSize": fileMeasure(func(FileInfo) int64 { return blockSize }),
	"fs:dirSize":   onPath(dirSize),

	"hadoop:counters": onName(counters),
	// There is no cluster to ask, so the job's properties stand for its settings.
	"hadoop:conf": {2, func(j *Job, args []Value) (Value, error) { return String(j.Properties[ToString(args[1])]), nil }},
	"hcat:exists": onName(func(j *Job, uri string) (Value, error) {
		if j.PartitionExists == nil {
			return nil, fmt.Errorf("the catalog is %w", ErrUnavailable)
		}
		exists, err := j.PartitionExists(uri)
		return Bool(exists), err
	}),
}

// Property gives one of a job's properties, or null.
func Property(properties map[string]string, name string) Value {
	if value, found := properties[name]; found {
		return String(value)
	}
	return nil
}

func orNull(text string) Value {
	if text == "" {
		return nil
	}
	return String(text)
}

func jobField(field func(*Job) string) Definition[*Job] {
	return Definition[*Job]{0, func(j *Job, _ []Value) (Value, error) { return orNull(field(j)), nil }}
}

func onName(function func(*Job, string) (Value, error)) Definition[*Job] {
	return Definition[*Job]{1, func(j *Job, args []Value) (Value, error) { return function(j, ToString(args[0])) }}
}

func nodeField(field func(Node) string) Definition[*Job] {
	return onName(func(j *Job, name string) (Value, error) { return orNull(field(j.Step(name))), nil })
}

func onPath(function func(Files, string) (Value, error)) Definition[*Job] {
	return onName(func(j *Job, path string) (Value, error) {
		switch {
		case j.Files == nil:
			return nil, fmt.Errorf("files are %w", ErrUnavailable)
		case path == "":
			return nil, cannotConvert(nil, "a path")
		}
		return function(j.Files, path)
	})
}

// fileMeasure gives -1 for a missing path and, as HDFS does, 0 for a folder.
func fileMeasure(measure func(FileInfo) int64) Definition[*Job] {
	return onPath(func(files Files, path string) (Value, error) {
		info, err := files.Stat(path)
		switch {
		case !info.Exists:
			return Int(-1), err
		case info.IsDir:
			return Int(0), err
		}
		return Int(measure(info)), err
	})
}

func dirSize(files Files, path string) (Value, error) {
	if info, err := files.Stat(path); !info.IsDir {
		return Int(-1), err
	}
	size, err := files.DirSize(path)
	return Int(size), err
}

func callback(j *Job, state string) (Value, error) {
	if j.CallbackURL == "" {
		return nil, fmt.Errorf("a callback address is %w", ErrUnavailable)
	}
	return String(j.CallbackURL + "&status=" + url.QueryEscape(state)), nil
}

func counters(j *Job, step string) (Value, error) {
	groups := Map{}
	for group, counts := range j.Step(step).Counters {
		values := Map{}
		for name, count := range counts {
			values[name] = Int(count)
		}
		groups[group] = values
	}
	if len(groups) == 0 {
		return nil, fmt.Errorf("counters of the action %s are %w: only sqoop and map-reduce actions that have run have them. "+
			"A Hive action's row count is wf:actionData(name)['rows']", strconv.Quote(step), ErrUnavailable)
	}
	return groups, nil
}
