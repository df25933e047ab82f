// Package oozie reads Oozie's workflows, coordinators, bundles and job properties. It checks at submission
// what Oozie checks, in Oozie's order and with its error codes.
package oozie

import (
	"errors"
	"fmt"
	"strconv"
	"strings"
	"time"

	"flowd/internal/xmltree"
	"flowd/workflow"
	"flowd/workflow/el"
)

// StartName is the name that Oozie gives the start node.
const StartName = ":start:"

const defaultRetryInterval = 10 * time.Minute

// Submission is a definition with what it is submitted with.
type Submission struct {
	// File names the definition, and Data is its content.
	File   string
	Data   []byte
	Folder workflow.Folder
	// AppPath, unless it is empty, replaces the property that names the application.
	AppPath    string
	Properties map[string]string
	// Partial lets a required parameter stay without a value.
	Partial bool
	// Member is the name that a bundle gives to its coordinator.
	Member string
}

type reader struct {
	Submission
	workflow *workflow.Workflow
	// global is what every action inherits, and defaults is what config-default.xml adds to that.
	global      workflow.Launcher
	defaults    workflow.Properties
	credentials map[string]workflow.Credential
}

// Read reads and validates a workflow. Its errors match workflow.ErrInvalid.
func Read(submission Submission) (*workflow.Workflow, error) {
	root, err := submission.parse(Workflow)
	if err != nil {
		return nil, err
	}
	r := &reader{Submission: submission, workflow: &workflow.Workflow{
		Start:                  []string{StartName},
		AbortOnExpressionError: true,
		HashExpressions:        true,
		DropEmptyProperties:    true,
		Submitted:              submission.Properties,
		Snapshot:               workflow.Snapshot{Definition: submission.File},
	}}
	for _, stage := range []func(*xmltree.Element) error{r.readProperties, r.readGlobal, r.readNodes} {
		if err := stage(root); err != nil {
			return nil, err
		}
	}
	if err := checkGraph(r.workflow); err != nil {
		return nil, err
	}
	r.readName(root)
	r.warnOfExpressions()
	return r.workflow, nil
}

func (s Submission) at(e *xmltree.Element) workflow.Position {
	return workflow.Position{File: s.File, Line: e.Line}
}

func (r *reader) warnf(e *xmltree.Element, format string, args ...any) {
	r.workflow.Warn(r.at(e).Problemf("", format, args...))
}

// text gives the text of an element, which may be nil.
func text(e *xmltree.Element) workflow.Text {
	if e == nil {
		return workflow.Text{}
	}
	return workflow.Template(e.Text, e.TextLine)
}

func texts(parent *xmltree.Element, name string) workflow.Texts {
	var all workflow.Texts
	for _, e := range parent.All(name) {
		all = append(all, text(e))
	}
	return all
}

func attribute(e *xmltree.Element, name string) workflow.Text {
	if value, found := e.Attr(name); found {
		return workflow.Template(strings.TrimSpace(value), e.Line)
	}
	return workflow.Text{}
}

// resolve evaluates an attribute that Oozie evaluates at submission, where it has only the properties.
func (r *reader) resolve(e *xmltree.Element, name string) (string, error) {
	job := el.Job{Properties: r.workflow.Properties}
	return el.Evaluate(attribute(e, name).Value, &el.Scope{Variable: job.Scope().Variable})
}

func (r *reader) readName(root *xmltree.Element) {
	name, err := r.resolve(root, "name")
	if err != nil {
		name = attribute(root, "name").Value
		r.warnf(root, "the workflow's name stays as it is written: %v", err)
	}
	r.workflow.Name = name
}

func (r *reader) readNodes(root *xmltree.Element) error {
	r.workflow.SLA = r.readSLA(root)
	for _, e := range root.Children {
		step := workflow.Step{Name: attribute(e, "name").Value, Position: r.at(e), Firing: workflow.FireOnAny}
		switch e.Name {
		case "start":
			step.Name, step.Kind, step.Edges = StartName, workflow.StartStep, r.edges(workflow.OnOK, "to", e)
		case "end":
			step.Kind = workflow.EndStep
		case "kill":
			step.Kind, step.Message = workflow.KillStep, text(e.Child("message"))
		case "fork":
			step.Kind, step.Edges = workflow.ForkStep, r.edges(workflow.OnOK, "start", e.Children...)
		case "join":
			step.Kind, step.Edges = workflow.JoinStep, r.edges(workflow.OnOK, "to", e)
			step.Firing, step.Arrivals = workflow.FireOnCount, 1
		case "decision":
			cases := e.Child("switch").All("case")
			step.Kind = workflow.DecisionStep
			step.Edges = r.edges(workflow.OnCase, "to", append(cases, e.Child("switch").Child("default"))...)
			for i, c := range cases {
				step.Edges[i].Case = text(c)
			}
		case "action":
			if err := r.readActionNode(e, &step); err != nil {
				return err
			}
		default:
			continue
		}
		r.workflow.Steps = append(r.workflow.Steps, step)
	}
	return nil
}

func (r *reader) edges(on workflow.Trigger, target string, elements ...*xmltree.Element) []workflow.Edge {
	edges := make([]workflow.Edge, len(elements))
	for i, e := range elements {
		edges[i] = workflow.Edge{To: attribute(e, target).Value, On: on, Position: r.at(e)}
	}
	return edges
}

func (r *reader) readActionNode(e *xmltree.Element, step *workflow.Step) (err error) {
	step.Kind, step.SLA = workflow.ActionStep, r.readSLA(e)
	step.Edges = append(r.edges(workflow.OnOK, "to", e.Child("ok")), r.edges(workflow.OnError, "to", e.Child("error"))...)
	if step.Action, err = r.readAction(e); err != nil {
		return err
	}
	step.Retry, err = r.readRetry(e)
	if _, undefined := errors.AsType[*el.UndefinedError](err); err != nil && (!undefined || !r.Partial) {
		return r.at(e).Problemf(codeBadAttribute, "action %q: %v", step.Name, err)
	}
	return nil
}

func (r *reader) readRetry(e *xmltree.Element) (workflow.Retry, error) {
	count, err := r.retryNumber(e, "retry-max", 0)
	if err != nil || count == 0 {
		return workflow.Retry{}, err
	}
	minutes, err := r.retryNumber(e, "retry-interval", int(defaultRetryInterval.Minutes()))
	if err != nil {
		return workflow.Retry{}, err
	}
	name, err := r.resolve(e, "retry-policy")
	policy := workflow.RetryPolicy(strings.ToLower(name))
	if err == nil && policy != "" && policy != workflow.RetryPeriodic && policy != workflow.RetryExponential {
		err = fmt.Errorf("retry-policy must be periodic or exponential, not %q", name)
	}
	return workflow.Retry{Count: count, Interval: time.Duration(minutes) * time.Minute, Policy: policy}, err
}

func (r *reader) retryNumber(e *xmltree.Element, name string, fallback int) (int, error) {
	const most = 1_000_000
	value, err := r.resolve(e, name)
	if err != nil {
		return 0, fmt.Errorf("%s: %w", name, err)
	}
	if value == "" {
		return fallback, nil
	}
	n, err := strconv.Atoi(value)
	if err != nil || n > most {
		return 0, fmt.Errorf("%s must be a whole number up to %d, not %q", name, most, value)
	}
	return max(n, 0), nil
}

// warnOfExpressions tells of the expressions that will fail. As in Oozie they do not stop the
// submission, since the run may never reach them.
func (r *reader) warnOfExpressions() {
	w := r.workflow
	scope := w.Scope(el.Job{})
	warnOfSLA := func(sla *workflow.SLA) {
		_, err := scope.SLA(sla)
		if problem, found := errors.AsType[*workflow.Problem](err); found && !r.Partial {
			w.Warn(problem.Position.Problemf(problem.Code, "this SLA may not be monitored: %s", problem.Message))
		}
	}
	warnOfSLA(w.SLA)
	for i := range w.Steps {
		step := &w.Steps[i]
		warnOfSLA(step.SLA)
		step.EachText(func(t workflow.Text) {
			if problem := scope.Foresee(t); problem != nil && !r.Partial {
				w.Warn(problem.Position.Problemf(problem.Code, "step %q may fail: %s", step.Name, problem.Message))
			}
		})
	}
}
