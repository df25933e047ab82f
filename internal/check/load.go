package check

import (
	"cmp"
	"errors"
	"io/fs"
	"maps"
	"path"
	"path/filepath"
	"slices"
	"time"

	"flowd/engine"
	"flowd/internal/hadoopconf"
	"flowd/internal/xmltree"
	"flowd/workflow"
	"flowd/workflow/app"
	"flowd/workflow/oozie"
	"flowd/workflow/schedule"
	"flowd/workflow/yaml"
)

// root checks a file that nothing has led to.
func (c *checker) root(e *entry, given map[string]string) {
	c.begin(c.name(e.path), e.kind)
	d := c.document(e.path, e.kind, e.data)
	switch {
	case e.err != nil:
		c.addf(d, 1, Error, codeFile, "%v", e.err)
	case e.kind == Script:
		c.looseScript(e, given)
	case e.kind == Properties:
		c.propertiesIn(e.path)
	case e.kind == Configuration:
		if _, err := xmltree.Parse(e.data); err != nil {
			problem := workflow.XMLProblem("", "", err)
			c.addf(d, problem.Position.Line, Error, codeDefinition, "%s", problem.Message)
		}
	default:
		c.load(e.snapshot(), e.kind, c.propertiesFor(e, given), call{open: true})
	}
}

func (e *entry) snapshot() *workflow.Snapshot {
	name := filepath.Base(e.path)
	return &workflow.Snapshot{AppPath: "file://" + filepath.Dir(e.path), Definition: name, Files: map[string]workflow.File{name: {Data: e.data}}}
}

// folder is an application's files.
type folder struct {
	checker  *checker
	snapshot *workflow.Snapshot
	// found maps the names of the files that were read to where they are.
	found map[string]string
}

func (c *checker) folderOf(snapshot *workflow.Snapshot) *folder {
	own := *snapshot
	own.Files = maps.Clone(own.Files)
	return &folder{checker: c, snapshot: &own, found: map[string]string{}}
}

// uri tells where a file of the application is.
func (f *folder) uri(name string) string {
	if uri, found := f.found[name]; found {
		return uri
	}
	if _, uri, err := (&workflow.Snapshot{AppPath: f.snapshot.AppPath}).Locate(name); err == nil {
		return uri
	}
	return name
}

// document enters a file that has been read, or the definition for an empty name.
func (f *folder) document(name string, kind Kind) *document {
	name = cmp.Or(name, f.snapshot.Definition)
	return f.checker.document(f.uri(name), kind, f.snapshot.Files[workflow.FileKey(name)].Data)
}

// Read finds a file as a run would. For a cluster's path, it takes the file of the repository that is meant.
func (f *folder) Read(name string) ([]byte, error) {
	data, err := app.ReadFile(f.checker.ctx, f.checker.Mounts, f.snapshot, name)
	if err != nil && isElsewhere(name) {
		return f.guess(name, err)
	}
	if err == nil {
		f.snapshot.Files[workflow.FileKey(name)] = workflow.File{Data: data}
	}
	return data, err
}

// isElsewhere reports whether a path leads out of the application's folder, as far as is known.
func isElsewhere(name string) bool { return workflow.IsAbsolute(name) || engine.HasStandIn(name) }

func (f *folder) guess(name string, missing error) ([]byte, error) {
	e := f.checker.repository.guess(name, localPath(f.snapshot.AppPath), "")
	if e == nil {
		return nil, missing
	}
	data, err := readFile(e.path)
	if err == nil {
		f.snapshot.Files[workflow.FileKey(name)], f.found[name] = workflow.File{Data: data}, e.path
	}
	return data, err
}

func (f *folder) Stat(name string) (isFolder bool, err error) {
	_, info, err := app.Locate(f.checker.Mounts, f.snapshot, name)
	return info.IsDir, err
}

// problemsOf takes an error of a reader apart.
func problemsOf(err error) []*workflow.Problem {
	if joined, ok := err.(interface{ Unwrap() []error }); ok {
		var all []*workflow.Problem
		for _, inner := range joined.Unwrap() {
			all = append(all, problemsOf(inner)...)
		}
		return all
	}
	if problem, ok := errors.AsType[*workflow.Problem](err); ok {
		return []*workflow.Problem{problem}
	} else if err != nil {
		return []*workflow.Problem{{Message: err.Error()}}
	}
	return nil
}

// outsideCodes are Oozie's codes for what is not a fault of the definition, with the code of what is needed instead.
var outsideCodes = map[string]string{oozie.CodeUnreadable: codeFile, oozie.CodeBadInclude: codeFile, oozie.CodeUnknownAction: codeAction}

// refusal reports the error of a reader. unsure, which may be nil, marks the lines that were read with stand-ins.
func (f *folder) refusal(err error, unsure map[*document]map[int]bool) {
	for _, problem := range problemsOf(err) {
		d, line := f.document(problem.Position.File, Configuration), problem.Position.Line
		switch code := outsideCodes[problem.Code]; {
		case code != "":
			f.checker.addf(d, line, Needs, code, "what is not here: %s", problem.Message)
		case engine.HasStandIn(problem.Message) || unsure[d][line] && problem.Code != oozie.CodeSchema:
			f.checker.addf(d, line, Needs, string(engine.TopicUnchecked), "the properties of this line, to check on from it: %s", problem.Message)
		default:
			f.checker.addf(d, line, Error, cmp.Or(problem.Code, codeDefinition), "%s", problem.Message)
		}
	}
}

func (f *folder) warn(warnings []workflow.Problem) {
	for _, w := range warnings {
		f.checker.addf(f.document(w.Position.File, Configuration), w.Position.Line, Warning, cmp.Or(w.Code, codeDefinition), "%s", w.Message)
	}
}

func (f *folder) submission(properties map[string]string) oozie.Submission {
	s := f.snapshot
	return oozie.Submission{File: s.Definition, Data: s.Files[s.Definition].Data, Folder: f, AppPath: s.AppPath, Properties: properties}
}

// load reads a definition with some properties, and checks it and all that it starts.
func (c *checker) load(snapshot *workflow.Snapshot, kind Kind, properties map[string]string, from call) {
	f := c.folderOf(snapshot)
	f.document("", kind)
	c.secrets = c.secrets.With((&workflow.Workflow{Properties: properties}).Secrets()...)
	switch kind {
	case Bundle:
		if b, ok := readWithGaps(f, kind, properties, oozie.ReadBundle); ok {
			b.Snapshot = *f.snapshot
			c.bundle(b)
		}
	case Coordinator:
		read := func(submission oozie.Submission) (*workflow.Schedule, error) {
			submission.Member = from.member
			return oozie.ReadCoordinator(submission)
		}
		if s, ok := readWithGaps(f, kind, properties, read); ok {
			s.Snapshot = *f.snapshot
			f.warn(s.Warnings)
			c.coordinator(s)
		}
	default:
		w, err := f.readWorkflow(properties)
		if f.refusal(err, nil); err == nil {
			w.Snapshot = *f.snapshot
			f.warn(w.Warnings)
			c.workflow(w, from)
		}
	}
}

func (f *folder) readWorkflow(properties map[string]string) (*workflow.Workflow, error) {
	submission := f.submission(properties)
	if submission.Partial = true; oozie.IsXML(submission.File, submission.Data) {
		return oozie.Read(submission)
	}
	w, err := yaml.Read(submission.File, submission.Data, f)
	if err != nil {
		return nil, err
	}
	// A stand-in fits no type, so it joins the values once the others are accepted.
	known := maps.Clone(properties)
	maps.DeleteFunc(known, func(_, value string) bool { return engine.HasStandIn(value) })
	unscheduled := *w
	unscheduled.Schedule = nil
	bound, err := unscheduled.Bind(known, time.Now(), true)
	if err == nil {
		bound.Schedule = w.Schedule
		for name, value := range properties {
			if engine.HasStandIn(value) {
				bound.Properties[name] = value
			}
		}
	}
	return bound, err
}

// readWithGaps reads a coordinator or a bundle, and again whenever a file that it includes lacks more properties.
func readWithGaps[T any](f *folder, kind Kind, properties map[string]string, read func(oozie.Submission) (T, error)) (T, bool) {
	g := &gaps{checker: f.checker, defaults: map[string]bool{}, unsure: map[*document]map[int]bool{}, guessed: map[string]bool{}}
	merged := map[string]string{}
	if data, err := f.Read(oozie.Kind(kind).DefaultsFile()); err == nil {
		settings, _ := hadoopconf.Parse(data) // The reader reports that.
		merged = hadoopconf.Map(settings)
	}
	maps.Copy(merged, properties)
	if expanded, err := oozie.Expand(merged); err == nil {
		merged = expanded
	}
	g.values = withoutGaps(merged)
	g.fill(f.document("", kind))
	for {
		result, err := read(f.submission(g.values))
		added := false
		for _, name := range slices.Sorted(maps.Keys(f.snapshot.Files)) {
			added = g.fill(f.document(name, Configuration)) || added
		}
		if err == nil || !added {
			f.checker.guessed = f.checker.guessed || len(g.guessed) > 0
			f.refusal(err, g.unsure)
			return result, err == nil
		}
	}
}

// child finds the application that a parent names. guessed says that it is only the likeliest file of the repository.
func (f *folder) child(name string, kind Kind, besides bool) (snapshot *workflow.Snapshot, guessed bool, err error) {
	err = fs.ErrNotExist
	if !engine.HasStandIn(name) {
		if snapshot, err = app.OpenChild(f.checker.Mounts, f.snapshot, name, oozie.Kind(kind)); err == nil {
			return snapshot, false, nil
		}
	}
	r, near := f.checker.repository, localPath(f.snapshot.AppPath)
	e := r.guess(name, near, kind)
	if e == nil && besides && isElsewhere(name) && path.Ext(name) != ".xml" {
		e = r.only(near, kind)
	}
	if e == nil || e.err != nil {
		return nil, false, err
	}
	return e.snapshot(), true, nil
}

func (c *checker) bundle(b *workflow.Bundle) {
	f := c.folderOf(&b.Snapshot)
	for _, member := range b.Members {
		snapshot, _, err := f.child(member.AppPath, Coordinator, true)
		if d := f.document("", Bundle); err != nil {
			c.addf(d, member.Position.Line, Needs, codeFile, "the coordinator at %s, which is not at hand", member.AppPath)
		} else {
			c.needMount(d, member.Position.Line, member.AppPath)
			c.load(snapshot, Coordinator, oozie.MemberProperties(b, member, ""), call{member: member.Name})
		}
	}
}

// coordinator goes through the first run of a schedule.
func (c *checker) coordinator(s *workflow.Schedule) {
	f := c.folderOf(&s.Snapshot)
	d := f.document("", Coordinator)
	for _, event := range slices.Concat(s.Inputs, s.Outputs) {
		line := event.Dataset.Position.Line
		if event.Dataset.Position.File != s.Position.File {
			line = s.Position.Line
		}
		c.needMount(d, line, event.Dataset.URITemplate)
	}
	c.needMount(d, s.AppPath.Line, s.AppPath.Value)
	params, err := firstParams(s)
	if err != nil {
		for _, problem := range problemsOf(err) {
			switch {
			case engine.HasStandIn(problem.Message):
				c.addf(d, problem.Position.Line, Needs, string(engine.TopicUnchecked), "the properties of this line, to check it: %s", problem.Message)
			case c.guessed:
				c.addf(d, problem.Position.Line, Warning, cmp.Or(problem.Code, codeDefinition), "the first run may not start: %s", problem.Message)
			default:
				c.addf(d, problem.Position.Line, Error, cmp.Or(problem.Code, codeDefinition), "the first run would not start: %s", problem.Message)
			}
		}
		params = maps.Clone(s.Properties)
		for _, property := range s.Configuration {
			params[property.Name.Value] = engine.StandIn(property.Name.Value)
		}
	}
	if snapshot, _, err := f.child(s.AppPath.Value, Workflow, true); err != nil {
		c.addf(d, s.AppPath.Line, Needs, codeFile, "the workflow at %s, which is not at hand", s.AppPath.Value)
	} else {
		c.load(snapshot, Workflow, params, call{open: true})
	}
}

func firstParams(s *workflow.Schedule) (map[string]string, error) {
	plan, err := schedule.New(s)
	if err != nil {
		return nil, err
	}
	run, err := app.FirstRun(plan, s)
	return run.Params, err
}
