package workflow

import (
	"errors"
	"fmt"
	"io/fs"
	"reflect"
	"regexp"
	"slices"
	"strings"

	"flowd/internal/hadoopconf"
	"flowd/internal/xmltree"
	"flowd/workflow/el"
)

// Oozie's codes for a configuration that cannot be used.
const (
	fileNotFoundCode = "JA008"
	unreadableCode   = "JA009"
	refusedCode      = "JA010"
	launcherCode     = "JA018"
)

// mainClassProperty replaces the class that does an action's work, which is otherwise one of ooziesClasses.
const (
	mainClassProperty = "oozie.launcher.action.main.class"
	ooziesClasses     = "org.apache.oozie.action.hadoop."
)

// isBuiltIn reports whether flowd itself stands in for the class that Oozie's launcher would run.
func (a *Action) isBuiltIn() bool {
	return slices.Contains([]ActionKind{HiveAction, ShellAction, SqoopAction, SparkAction, DistCpAction, GitAction}, a.Kind())
}

// Action gives a copy of a step's action in which every text is plain, and whose Configuration
// begins with the contents of its JobXML files.
func (s Scope) Action(step *Step) (*Action, error) {
	action := *step.Action
	err := rewriteTexts(reflect.ValueOf(&action).Elem(), func(t Text) (Text, error) {
		value, err := s.Text(t)
		return Text{Value: value, Line: t.Line}, err
	})
	if err == nil && s.workflow.GuardDeletes {
		err = s.checkDeletes(step.Action)
	}
	if err == nil {
		err = s.configure(&action)
	}
	if err != nil {
		return nil, inStep(err, step)
	}
	return &action, nil
}

// EachText visits every text of a step.
func (s *Step) EachText(visit func(Text)) {
	s.WithTexts(func(t Text) Text {
		visit(t)
		return t
	})
}

// WithTexts gives a copy of a step with each text replaced, and without its SLA, whose texts have a scope of their own.
func (s *Step) WithTexts(replace func(Text) Text) *Step {
	step := *s
	step.SLA = nil
	_ = rewriteTexts(reflect.ValueOf(&step).Elem(), func(t Text) (Text, error) { return replace(t), nil }) // It cannot fail.
	return &step
}

// rewriteTexts replaces each Text in a value. It copies what pointers and slices lead to, so that the
// value from which this one was copied stays as it is.
func rewriteTexts(value reflect.Value, rewrite func(Text) (Text, error)) error {
	switch value.Kind() {
	case reflect.Struct:
		if text, ok := value.Addr().Interface().(*Text); ok {
			var err error
			*text, err = rewrite(*text)
			return err
		}
		for i := range value.NumField() {
			if err := rewriteTexts(value.Field(i), rewrite); err != nil {
				return err
			}
		}
	case reflect.Pointer:
		if !value.IsNil() {
			clone := reflect.New(value.Type().Elem())
			clone.Elem().Set(value.Elem())
			value.Set(clone)
			return rewriteTexts(clone.Elem(), rewrite)
		}
	case reflect.Slice:
		if value.Len() > 0 {
			value.Set(reflect.AppendSlice(reflect.MakeSlice(value.Type(), 0, value.Len()), value))
		}
		for i := range value.Len() {
			if err := rewriteTexts(value.Index(i), rewrite); err != nil {
				return err
			}
		}
	default:
	}
	return nil
}

// configure completes the configuration of an evaluated action.
func (s Scope) configure(action *Action) error {
	launcher := &action.Launcher
	var configuration Properties
	for _, name := range launcher.JobXML {
		properties, err := s.jobXML(name)
		if err != nil {
			return err
		}
		configuration = append(configuration, properties...)
	}
	launcher.Configuration = s.withoutEmpty(append(configuration, launcher.Configuration...))
	switch class, _ := launcher.Configuration.Get(mainClassProperty); {
	case class != "" && !strings.HasPrefix(class, ooziesClasses) && action.isBuiltIn():
		return Position{File: s.workflow.Snapshot.Definition}.Problemf(launcherCode,
			"%s is not supported: flowd cannot run %s in place of this action. Run the class in a java action", mainClassProperty, class)
	case action.SubWorkflow != nil:
		action.SubWorkflow.Properties = s.withoutEmpty(action.SubWorkflow.Properties)
	case action.Hive != nil:
		return s.pickSubstitution(action.Hive, launcher.Configuration)
	}
	return nil
}

// withoutEmpty drops empty values where Oozie does, which lets weaker ones through.
func (s Scope) withoutEmpty(properties Properties) Properties {
	return slices.DeleteFunc(properties, func(p Property) bool { return s.workflow.DropEmptyProperties && p.Value.Value == "" })
}

func (s Scope) pickSubstitution(hive *Hive, configuration Properties) error {
	mode := &hive.Substitution
	if mode.Value == "" {
		mode.Value, _ = configuration.Get(SubstitutionProperty)
	}
	if mode.Value == "" {
		mode.Value = s.job.Properties[SubstitutionProperty]
	}
	mode.Value = strings.ToLower(mode.Value)
	if mode.Value != "" && mode.Value != "engine" && mode.Value != "beeswax" {
		at := Position{File: s.workflow.Snapshot.Definition, Line: mode.Line}
		return at.Problemf(refusedCode, "%s must be engine or beeswax, not %q", SubstitutionProperty, mode.Value)
	}
	return nil
}

// jobXML reads and evaluates one configuration file.
func (s Scope) jobXML(name Text) (Properties, error) {
	path, _ := SplitLink(name.Value)
	data, err := s.readFile(path)
	if err != nil {
		code := unreadableCode
		if errors.Is(err, fs.ErrNotExist) {
			code = fileNotFoundCode
		}
		return nil, Position{File: s.workflow.Snapshot.Definition, Line: name.Line}.Problemf(code, "job-xml: %v", err)
	}
	settings, err := hadoopconf.Parse(data)
	if err != nil {
		return nil, XMLProblem(path, unreadableCode, err)
	}
	properties := make(Properties, len(settings))
	for i, setting := range settings {
		value, err := s.siteValue(path, setting)
		if err != nil {
			return nil, err
		}
		properties[i] = Property{Name: Plain(setting.Name), Value: Plain(value)}
	}
	return properties, nil
}

// siteValue evaluates a value of a job-xml file. Such a file is often a cluster's hive-site.xml, so a
// reference that is Hadoop's or Hive's own, as ${system:user.name} is, stays for them to resolve.
func (s Scope) siteValue(file string, setting hadoopconf.Property) (string, error) {
	text := Template(setting.Value, setting.Line)
	if !text.Template || !siteReference.MatchString(setting.Value) {
		return s.textIn(file, text)
	}
	text.Value = siteReference.ReplaceAllStringFunc(setting.Value, func(reference string) string {
		if value, found := s.job.Properties[reference[2:len(reference)-1]]; found {
			return el.Quote(value)
		}
		return el.Quote(reference)
	})
	return s.textIn(file, text)
}

var siteReference = regexp.MustCompile(`\$\{[A-Za-z_]\w*([.:][\w-]+)+\}`)

func (s Scope) readFile(name string) ([]byte, error) {
	kept, uri, err := s.workflow.Snapshot.Locate(name)
	switch {
	case err != nil:
		return nil, err
	case kept != nil:
		return kept.Data, nil
	case s.job.Files == nil:
		return nil, fmt.Errorf("%s: files are %w", name, el.ErrUnavailable)
	}
	return s.job.Files.ReadFile(uri)
}

// XMLProblem turns the error of reading an XML file into a Problem at its line.
func XMLProblem(file, code string, err error) *Problem {
	at := Position{File: file}
	if fault, ok := errors.AsType[*xmltree.Error](err); ok {
		at.Line, err = fault.Line, fault.Cause
	}
	return at.Problemf(code, "%v", err)
}
