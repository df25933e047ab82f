package workflow

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"flowd/internal/suggest"
	"flowd/workflow/calendar"
	"flowd/workflow/el"
)

// ExpressionError is the code of a Problem with the evaluation of a text.
const ExpressionError = "EL_ERROR"

// MaxItems limits how often a step may be repeated.
const MaxItems = 100_000

// The job properties that say who runs a job.
const (
	UserProperty  = "user.name"
	GroupProperty = "group.name"
	aclProperty   = "oozie.job.acl"
)

// GroupOf gives the group that a job's properties name.
func GroupOf(properties map[string]string) string {
	return cmp.Or(properties[aclProperty], properties[GroupProperty])
}

// ExternalIDProperty is the submitter's own id for a workflow job.
const ExternalIDProperty = "oozie.wf.external.id"

// AppPathProperty names the application of a workflow job.
const AppPathProperty = "oozie.wf.application.path"

// Scope evaluates the texts of a workflow against the facts of a run. Its errors are of type *Problem.
type Scope struct {
	workflow *Workflow
	job      *el.Job
	item     el.Value
}

// Scope evaluates against a job, in which it fills in the fields that the workflow knows.
func (w *Workflow) Scope(job el.Job) Scope {
	if job.Properties == nil {
		job.Properties = w.Properties
	}
	job.Name = cmp.Or(job.Name, w.Name)
	job.AppPath = cmp.Or(job.AppPath, w.Snapshot.AppPath)
	job.User = cmp.Or(job.User, job.Properties[UserProperty])
	job.Group = cmp.Or(job.Group, GroupOf(job.Properties))
	job.Notation, _ = calendar.NotationIn(job.Properties[ProcessingZoneProperty]) // A wrong one is refused at submission.
	return Scope{workflow: w, job: &job}
}

// WithItem gives ${item} a value.
func (s Scope) WithItem(item string) Scope {
	s.item = el.String(item)
	return s
}

// Syntax says what begins an expression in the workflow's texts.
func (w *Workflow) Syntax() el.Syntax {
	if w.HashExpressions {
		return el.DollarOrHash
	}
	return el.Dollar
}

func (s Scope) names() *el.Scope {
	names := s.job.Scope()
	names.Syntax = s.workflow.Syntax()
	property := names.Variable
	names.Variable = func(name string) (el.Value, bool) {
		if object := s.object(name); object != nil {
			return object, true
		}
		value, found := property(name)
		if i := slices.IndexFunc(s.workflow.Params, func(p Param) bool { return p.Name == name }); found && i >= 0 {
			value = s.workflow.Params[i].Type.value(el.ToString(value))
		}
		return value, found
	}
	return names
}

// Text evaluates one text of the definition.
func (s Scope) Text(t Text) (string, error) {
	return s.textIn(s.workflow.Snapshot.Definition, t)
}

func (s Scope) textIn(file string, t Text) (string, error) {
	if !t.Template {
		return t.Value, nil
	}
	value, err := el.Evaluate(t.Value, s.names())
	if err != nil {
		return "", s.explain(file, t, err)
	}
	return value, nil
}

// Foresee finds what is wrong with a text whatever a run does: its syntax, an unknown function or an
// undefined variable. The last need not fail the text, if a condition guards it.
func (s Scope) Foresee(t Text) *Problem {
	if !t.Template {
		return nil
	}
	names := s.names()
	template, err := el.Parse(t.Value, names.Syntax)
	if err == nil {
		err = cmp.Or(template.CheckCalls(names), template.CheckVariables(names))
	}
	if err != nil {
		return s.explain(s.workflow.Snapshot.Definition, t, err)
	}
	return nil
}

func (s Scope) explain(file string, t Text, err error) *Problem {
	remedy := Remedy(err, t.Value, "wf:conf", s.job.Properties, s.workflow.Submitted)
	return Position{File: file, Line: t.Line}.Problemf(ExpressionError, "%v%s", err, remedy)
}

// Remedy tells how to give a value to the undefined variable that made a source text fail, if one did.
// conf names the function that reads any of the properties.
func Remedy(err error, source, conf string, properties, submitted map[string]string) string {
	undefined, ok := errors.AsType[*el.UndefinedError](err)
	if !ok {
		return ""
	}
	name := undefined.Name
	if _, given := submitted[name]; given {
		return "; it was given an empty value, which counts as none"
	}
	names := slices.Sorted(maps.Keys(properties))
	for _, property := range names {
		if strings.HasPrefix(property, name) && !el.IsName(property) && strings.Contains(source, property) {
			return fmt.Sprintf("; write ${%s('%s')} for a property with such a name", conf, property)
		}
	}
	return cmp.Or(suggest.Hint(name, names), fmt.Sprintf("; set it in job.properties or with -D %s=VALUE", name))
}

func (s Scope) problemf(t Text, format string, args ...any) error {
	return Position{File: s.workflow.Snapshot.Definition, Line: t.Line}.Problemf(ExpressionError, format, args...)
}

// Holds evaluates a step's When. A condition that was left out holds.
func (s Scope) Holds(condition Text) (bool, error) {
	if condition.IsZero() {
		return true, nil
	}
	value, err := s.Text(condition)
	if err != nil {
		return false, err
	}
	switch strings.ToLower(strings.TrimSpace(value)) {
	case "true":
		return true, nil
	case "false":
		return false, nil
	}
	return false, s.problemf(condition, "the condition gave %q, which is neither true nor false", value)
}

// Choose gives the successor of a decision. As in Oozie, every case is evaluated first, and only
// the exact word true counts.
func (s Scope) Choose(decision *Step) (string, error) {
	chosen := ""
	for _, edge := range decision.Edges {
		value, err := s.Text(edge.Case)
		if err != nil {
			return "", inStep(err, decision)
		}
		if chosen == "" && (edge.Case.IsZero() || strings.TrimSpace(value) == "true") {
			chosen = edge.To
		}
	}
	return chosen, nil
}

// Items evaluates the list that a step is repeated over.
func (s Scope) Items(each *ForEach) ([]string, error) {
	items := make([]string, len(each.Items))
	for i, item := range each.Items {
		var err error
		if items[i], err = s.Text(item); err != nil {
			return nil, err
		}
	}
	list, err := s.Text(each.From)
	if err != nil {
		return nil, err
	}
	more, err := splitList(strings.TrimSpace(list))
	if err != nil {
		return nil, s.problemf(each.From, "the list begins with [ but is not a JSON array: %v", err)
	}
	if items = append(items, more...); len(items) > MaxItems {
		return nil, s.problemf(each.From, "the list has %d items, and the limit is %d", len(items), MaxItems)
	}
	return items, nil
}

func splitList(list string) ([]string, error) {
	var items []string
	if !strings.HasPrefix(list, "[") {
		for item := range strings.SplitSeq(list, ",") {
			if item = strings.TrimSpace(item); item != "" {
				items = append(items, item)
			}
		}
		return items, nil
	}
	var elements []json.RawMessage
	if err := json.Unmarshal([]byte(list), &elements); err != nil {
		return nil, err
	}
	for _, element := range elements {
		item := string(element)
		_ = json.Unmarshal(element, &item) // What is not a string stays as it is written.
		items = append(items, item)
	}
	return items, nil
}

func inStep(err error, step *Step) error {
	if problem, ok := errors.AsType[*Problem](err); ok {
		problem.Message = fmt.Sprintf("step %q: %s", step.Name, problem.Message)
	}
	return err
}
