package schedule

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"flowd/internal/suggest"
	"flowd/workflow"
	"flowd/workflow/calendar"
	"flowd/workflow/el"
)

// Submission evaluates the texts of a coordinator while it is being read. Each place has its own
// functions, as in Oozie. Those that need a run are only checked.
type Submission struct {
	// Schedule is what has been read so far, beginning with the properties.
	Schedule *workflow.Schedule
	Notation calendar.Notation
	// File holds the texts.
	File string
}

func (s Submission) context() *context {
	definition := *s.Schedule
	definition.Position.File = s.File
	return &context{plan: &Plan{definition: &definition, Notation: s.Notation}}
}

// scope lets ${YEAR} and its kin pass through.
func (s Submission) scope(c *context, libraries ...el.Library) *el.Scope {
	scope := PropertyScope(s.Schedule.Properties)
	property := scope.Variable
	scope.Variable = func(name string) (el.Value, bool) {
		if IsTimeField(name) {
			return el.String("${" + name + "}"), true
		}
		return property(name)
	}
	scope.Libraries = append([]el.Library{commonFunctions.Bind(c)}, libraries...)
	return scope
}

// Text evaluates a text that has only the properties, coord:conf and coord:user.
func (s Submission) Text(t workflow.Text) (string, error) {
	c := s.context()
	return c.evaluate(t, s.scope(c))
}

// InitialInstance evaluates a dataset's initial-instance.
func (s Submission) InitialInstance(t workflow.Text) (string, error) {
	c := s.context()
	return c.evaluate(t, s.scope(c, offsetFunctions.Bind(c)))
}

// Frequency evaluates a frequency or a timeout. The period is zero unless the text gives a whole number.
func (s Submission) Frequency(t workflow.Text) (text string, period calendar.Period, err error) {
	c := s.context()
	if text, err = c.evaluateTwice(t, s.scope(c, frequencyFunctions.Bind(c))); err != nil {
		return "", period, err
	}
	if count, err := strconv.ParseInt(text, 10, 32); err == nil {
		period = calendar.Period{Count: int(count), Unit: cmp.Or(c.period.Unit, calendar.Minute), Aligned: c.period.Aligned}
	}
	return text, period, nil
}

// CheckInstance checks an instance or the end of a range.
func (s Submission) CheckInstance(t workflow.Text) error {
	c := s.context()
	text, err := c.evaluate(t, s.scope(c, standIns(instanceFunctions, nil), standIns(formatFunctions, nil), standIns(offsetFunctions, nil)))
	switch {
	case err != nil:
		return err
	case t.Value == "":
		return c.plan.problemf(t.Line, CodeBadInstance, "the instance is empty")
	case strings.Contains(text, ",") && !strings.Contains(text, "${"):
		return c.plan.problemf(t.Line, CodeBadInstance, "%q names more than one instance; give each an element of its own", t.Value)
	}
	return nil
}

// CheckValue checks a value of the workflow's configuration.
func (s Submission) CheckValue(t workflow.Text) error {
	c := s.context()
	names := eventNames(s.Schedule.Inputs)
	if s.Schedule.Logic != nil {
		names = nodeNames(names, s.Schedule.Logic)
	}
	_, err := c.evaluate(t, s.scope(c, append(s.runLibraries(), standIns(inputFunctions, among("input", names)))...))
	return err
}

// CheckSLA checks a text of the SLA.
func (s Submission) CheckSLA(t workflow.Text) error {
	c := s.context()
	_, err := c.evaluateTwice(t, workflow.WithSLAConstants(s.scope(c, s.runLibraries()...)))
	return err
}

func (s Submission) runLibraries() []el.Library {
	return []el.Library{
		standIns(runFunctions, nil), standIns(formatFunctions, nil), standIns(offsetFunctions, nil),
		standIns(outputFunctions, among("output", eventNames(s.Schedule.Outputs))),
	}
}

// standIns gives functions that only check their arguments, and whose value fits anywhere.
func standIns(table el.Table[*context], check func([]el.Value) error) el.Library {
	return func(name string) (el.Function, bool) {
		definition, found := table[name]
		return el.Function{Arity: definition.Arity, Call: func(args []el.Value) (value el.Value, err error) {
			if check != nil {
				err = check(args)
			}
			return el.String("1"), err
		}}, found
	}
}

// among checks that a first argument is one of some names.
func among(what string, names []string) func([]el.Value) error {
	return func(args []el.Value) error {
		if name := el.ToString(args[0]); !slices.Contains(names, name) {
			return fmt.Errorf("there is no %s %q%s", what, name, suggest.Hint(name, names))
		}
		return nil
	}
}

func eventNames(events []workflow.DataEvent) []string {
	names := make([]string, len(events))
	for i, event := range events {
		names[i] = event.Name
	}
	return names
}

func nodeNames(names []string, node *workflow.InputLogic) []string {
	if node.Name != "" {
		names = append(names, node.Name)
	}
	for i := range node.Children {
		names = nodeNames(names, &node.Children[i])
	}
	return names
}
