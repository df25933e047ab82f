// Package app loads an application, in either format, into a validated workflow with the properties
// of one submission. Every error that is the submitter's matches workflow.ErrInvalid.
package app

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"slices"
	"time"

	"flowd/internal/config"
	"flowd/internal/vfs"
	"flowd/workflow"
	"flowd/workflow/el"
	"flowd/workflow/oozie"
	"flowd/workflow/yaml"
)

// Request says what to load. Without a Path or a Definition, the properties name the application.
type Request struct {
	// Path is a folder or a definition file: a local path, or a URI that Mounts serve.
	Path string
	// Definition is the text of a definition, and Files are those that it names.
	Definition string
	Files      map[string]string

	// PropertiesFile is the local path of a job.properties, or of its XML form.
	PropertiesFile string
	// Params are stronger than the PropertiesFile.
	Params map[string]string
	// Earlier are the properties of the run that Load reads again for a rerun. They are the weakest.
	Earlier map[string]string
	// User, if it is set, is stronger than any user.name in the properties.
	User string
	// NominalTime is the time that the run stands for. Zero means now.
	NominalTime time.Time
	// Deploy lets a required parameter stay without a value, for each run to supply.
	Deploy bool

	Mounts vfs.FS
	// Settings are the operator's. They may be nil.
	Settings *config.Settings

	// partial is Deploy without its look at a coordinator's workflow.
	partial bool
}

// Load reads an application that must be a workflow.
func Load(ctx context.Context, request Request) (*workflow.Workflow, error) {
	if err := ctx.Err(); err != nil {
		return nil, err
	}
	submitted, err := request.properties(request.Earlier)
	if err != nil {
		return nil, err
	}
	snapshot, err := request.open(submitted, oozie.Workflow, oozie.Coordinator, oozie.Bundle) // The others get a clear refusal.
	if err != nil {
		return nil, invalid(err)
	}
	return request.load(snapshot, submitted)
}

// Reload gives a workflow that was loaded earlier the properties of a new run: the request's on top
// of those that it was loaded with. Its files come from its snapshot.
func Reload(ctx context.Context, loaded *workflow.Workflow, request Request) (*workflow.Workflow, error) {
	if err := ctx.Err(); err != nil {
		return nil, err
	}
	submitted, err := request.properties(loaded.Submitted)
	if err != nil {
		return nil, err
	}
	if !isOozie(&loaded.Snapshot) {
		// A YAML definition does not depend on its parameters, so it need not be read again.
		return request.bind(loaded, submitted)
	}
	snapshot := loaded.Snapshot
	snapshot.Files = maps.Clone(snapshot.Files)
	return request.load(&snapshot, submitted)
}

// Child loads the application that an evaluated sub-workflow action names, with the properties that it
// inherits. Of the request it uses NominalTime, Mounts and Settings.
func Child(ctx context.Context, parent *workflow.Workflow, action *workflow.SubWorkflow, request Request) (*workflow.Workflow, error) {
	if err := ctx.Err(); err != nil {
		return nil, err
	}
	snapshot, err := request.openChild(&parent.Snapshot, action.AppPath.Value, oozie.Workflow)
	if err != nil {
		return nil, invalid(err)
	}
	child := Request{NominalTime: request.NominalTime, Mounts: request.Mounts}
	return child.load(snapshot, oozie.ChildProperties(parent.Properties, action))
}

// properties lays the request's properties over some that are weaker.
func (r Request) properties(weaker map[string]string) (map[string]string, error) {
	values := map[string]string{}
	if r.Settings != nil && r.Settings.Oozie.ProcessingTimezone != "" {
		values[workflow.ProcessingZoneProperty] = string(r.Settings.Oozie.ProcessingTimezone)
	}
	maps.Copy(values, weaker)
	if r.PropertiesFile != "" {
		data, err := readLocal(r.Mounts, r.PropertiesFile)
		if err != nil {
			return nil, invalid(err)
		}
		fromFile, err := oozie.ReadProperties(r.PropertiesFile, data)
		if err != nil {
			return nil, err
		}
		maps.Copy(values, fromFile)
	}
	maps.Copy(values, r.Params)
	if user := cmp.Or(r.User, values[workflow.UserProperty], r.Mounts.User); user != "" {
		values[workflow.UserProperty] = user
	}
	return values, nil
}

func isOozie(snapshot *workflow.Snapshot) bool {
	return oozie.IsXML(snapshot.Definition, snapshot.Files[snapshot.Definition].Data)
}

func (r Request) load(snapshot *workflow.Snapshot, submitted map[string]string) (*workflow.Workflow, error) {
	files := folder{r.Mounts, snapshot}
	w, err := r.read(files, submitted)
	if err != nil {
		// The error may quote a property, or a line of the definition.
		secrets := (&workflow.Workflow{Properties: submitted}).Secrets()
		return nil, secrets.With(workflow.CredentialsIn(snapshot.Files[snapshot.Definition].Text())...).MaskError(err)
	}
	snapshot.Reachable = files.reachable()
	w.Snapshot = *snapshot
	files.keepFiles(w, w.Scope(el.Job{NominalTime: r.nominalTime()}))
	if w.FindCredentials(); len(w.Warnings) > 0 {
		w.Warnings = w.Secrets().MaskProblems(w.Warnings)
	}
	return w, w.CheckOperatorPatterns()
}

func (r Request) read(files folder, submitted map[string]string) (*workflow.Workflow, error) {
	name := files.snapshot.Definition
	data := files.snapshot.Files[name].Data
	if isOozie(files.snapshot) {
		submission := r.submission(files.snapshot, submitted)
		submission.Partial = r.Deploy || r.partial
		return oozie.Read(submission)
	}
	w, err := yaml.Read(name, data, files)
	if err != nil {
		return nil, err
	}
	return r.bind(w, submitted)
}

func (r Request) bind(w *workflow.Workflow, submitted map[string]string) (*workflow.Workflow, error) {
	warnings, err := yaml.CheckGiven(w, r.Params)
	if err != nil {
		return nil, err
	}
	if w, err = w.Bind(submitted, r.nominalTime(), r.Deploy || r.partial); err != nil {
		return nil, err
	}
	w.Warnings = slices.Concat(w.Warnings, warnings)
	return w, nil
}

func (r Request) nominalTime() time.Time {
	if r.NominalTime.IsZero() {
		return time.Now()
	}
	return r.NominalTime
}

// invalid marks the failure to read a file that the submitter named as the submitter's.
func invalid(err error) error {
	if errors.Is(err, workflow.ErrInvalid) {
		return err
	}
	return &workflow.Problem{Code: unreadableCode(err), Message: err.Error()}
}

func unreadableCode(err error) string {
	if errors.Is(err, ErrTooLarge) {
		return oozie.CodeTooLong
	}
	return oozie.CodeUnreadable
}
