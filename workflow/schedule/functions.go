package schedule

import (
	"cmp"
	"errors"
	"strconv"
	"strings"
	"time"

	"flowd/internal/java/dates"
	"flowd/workflow"
	"flowd/workflow/calendar"
	"flowd/workflow/el"
)

// context is what a coordinator's functions see.
type context struct {
	Occurrence
	plan   *Plan
	chosen Chosen

	// dataset is set while instances are evaluated, and inRange while those are the ends of a range.
	dataset *dataset
	inRange bool
	// referred is the last reference that gave the symbolic value.
	referred reference
	// period is what the last function of frequencies stood for.
	period calendar.Period
}

// instanceScope and runScope offer more than some places have, since each was held to its own at submission.
func (c *context) instanceScope() *el.Scope { return c.scope(instanceFunctions) }
func (c *context) runScope() *el.Scope      { return c.scope(inputFunctions, outputFunctions) }

func (c *context) scope(tables ...el.Table[*context]) *el.Scope {
	scope := PropertyScope(c.plan.definition.Properties)
	for _, table := range append(tables, commonFunctions, offsetFunctions, formatFunctions, runFunctions) {
		scope.Libraries = append(scope.Libraries, table.Bind(c))
	}
	return scope
}

// PropertyScope has job properties as its variables, and no functions.
func PropertyScope(properties map[string]string) *el.Scope {
	return &el.Scope{Syntax: el.DollarOrHash, Variable: func(name string) (el.Value, bool) {
		value, found := properties[name]
		return el.String(value), found
	}}
}

func (c *context) evaluate(t workflow.Text, scope *el.Scope) (string, error) {
	if !t.Template {
		return t.Value, nil
	}
	value, err := el.Evaluate(t.Value, scope)
	if problem, ok := errors.AsType[*workflow.Problem](err); ok {
		return "", problem
	} else if err != nil {
		s := c.plan.definition
		return "", c.plan.problemf(t.Line, CodeExpression, "%v%s", err, workflow.Remedy(err, t.Value, "coord:conf", s.Properties, s.Submitted))
	}
	return strings.TrimSpace(value), nil
}

// evaluateTwice also evaluates the expressions that a property's value brings in.
func (c *context) evaluateTwice(t workflow.Text, scope *el.Scope) (string, error) {
	value, err := c.evaluate(t, scope)
	if err != nil {
		return "", err
	}
	return c.evaluate(workflow.Template(value, t.Line), scope)
}

// arguments converts the arguments of a call, and keeps the first error.
type arguments struct {
	*context
	values []el.Value
	err    error
}

func (a *arguments) fail(err error) { a.err = cmp.Or(a.err, err) }

func (a *arguments) text(i int) string { return el.ToString(a.values[i]) }

func (a *arguments) number(i int) int {
	n, err := el.ToInt(a.values[i])
	a.fail(err)
	return n
}

func (a *arguments) time(i int) time.Time {
	t, err := a.plan.Notation.Parse(a.text(i))
	a.fail(err)
	return t
}

func (a *arguments) unit(i int) calendar.Unit {
	unit, err := calendar.ParseUnit(a.text(i))
	a.fail(err)
	return cmp.Or(unit, calendar.Minute)
}

func function(arity int, body func(*arguments) el.Value) el.Definition[*context] {
	return el.Definition[*context]{Arity: arity, Call: func(c *context, values []el.Value) (el.Value, error) {
		a := &arguments{context: c, values: values}
		value := body(a)
		return value, a.err
	}}
}

func textFunction(arity int, body func(*arguments) string) el.Definition[*context] {
	return function(arity, func(a *arguments) el.Value { return el.String(body(a)) })
}

var commonFunctions = el.Table[*context]{
	"coord:conf": function(1, func(a *arguments) el.Value { return el.Property(a.plan.definition.Properties, a.text(0)) }),
	"coord:user": textFunction(0, func(a *arguments) string { return a.plan.definition.Properties[workflow.UserProperty] }),
	// There is no cluster to ask, so the job's properties stand for its settings.
	"hadoop:conf": textFunction(2, func(a *arguments) string { return a.plan.definition.Properties[a.text(1)] }),
}

var frequencyFunctions = el.Table[*context]{
	"coord:minutes":     frequency(1, calendar.Minute, false),
	"coord:hours":       frequency(60, calendar.Minute, false),
	"coord:days":        frequency(1, calendar.Day, false),
	"coord:months":      frequency(1, calendar.Month, false),
	"coord:endOfDays":   frequency(1, calendar.Day, true),
	"coord:endOfWeeks":  frequency(1, calendar.Week, true),
	"coord:endOfMonths": frequency(1, calendar.Month, true),
}

func frequency(factor int, unit calendar.Unit, aligned bool) el.Definition[*context] {
	return function(1, func(a *arguments) el.Value {
		n := a.number(0)
		if n < 1 {
			a.fail(errors.New("the number must be above 0"))
		}
		a.period = calendar.Period{Unit: unit, Aligned: aligned}
		return el.Int(n * factor)
	})
}

var offsetFunctions = el.Table[*context]{
	"coord:dateOffset": textFunction(3, func(a *arguments) string {
		return a.plan.Notation.Format(calendar.Add(a.time(0), int64(a.number(1)), a.unit(2)))
	}),
	"coord:dateTzOffset": textFunction(2, func(a *arguments) string {
		zone, err := calendar.JavaZone(a.text(1))
		a.fail(err)
		return a.plan.Notation.FormatReading(a.time(0).In(cmp.Or(zone, time.UTC)))
	}),
}

var formatFunctions = el.Table[*context]{
	"coord:formatTime": textFunction(2, func(a *arguments) string {
		t := a.time(0)
		pattern, err := dates.Compile(a.text(1))
		if a.fail(err); a.err != nil {
			return ""
		}
		return pattern.Format(t)
	}),
	"coord:epochTime": textFunction(2, func(a *arguments) string {
		if strings.EqualFold(a.text(1), "true") {
			return strconv.FormatInt(a.time(0).UnixMilli(), 10)
		}
		return strconv.FormatInt(a.time(0).Unix(), 10)
	}),
}

var runFunctions = el.Table[*context]{
	"coord:nominalTime": textFunction(0, func(a *arguments) string { return a.plan.Notation.Format(a.Nominal) }),
	"coord:actualTime":  textFunction(0, func(a *arguments) string { return a.plan.Notation.Format(a.Created) }),
	"coord:actionId":    textFunction(0, func(a *arguments) string { return a.ID }),
	"coord:name":        textFunction(0, func(a *arguments) string { return a.plan.definition.Name }),
}

var instanceFunctions = el.Table[*context]{
	"coord:current":      counting(current, 1),
	"coord:currentRange": counting(current, 2),
	"coord:latest":       counting(latest, 1),
	"coord:latestRange":  counting(latest, 2),
	"coord:future":       counting(future, 2),
	"coord:futureRange":  counting(future, 3),
	"coord:offset": referring(2, func(a *arguments) reference {
		return reference{kind: offset, first: a.number(0), unit: a.unit(1)}
	}),
	"coord:absolute":    referring(1, func(a *arguments) reference { return reference{kind: absolute, at: a.time(0)} }),
	"coord:endOfDays":   boundary(calendar.Day),
	"coord:endOfWeeks":  boundary(calendar.Week),
	"coord:endOfMonths": boundary(calendar.Month),
	"coord:hoursInDay":  measuring(calendar.HoursInDay),
	"coord:daysInMonth": measuring(calendar.DaysInMonth),
	"coord:tzOffset": function(0, func(a *arguments) el.Value {
		_, own := a.dataset.nominal.Zone()
		_, coordinators := a.Nominal.In(a.plan.Zone).Zone()
		return el.Int((own - coordinators) / 60)
	}),
}

func referring(arity int, read func(*arguments) reference) el.Definition[*context] {
	return function(arity, func(a *arguments) (value el.Value) {
		if r := read(a); a.err == nil {
			value, a.err = a.refer(r)
		}
		return value
	})
}

// counting makes a function of one number or of a range's two, after which future takes its limit.
func counting(kind referenceKind, arity int) el.Definition[*context] {
	return referring(arity, func(a *arguments) reference {
		if kind == future {
			return reference{kind: kind, first: a.number(0), last: a.number(arity - 2), limit: a.number(arity - 1)}
		}
		return reference{kind: kind, first: a.number(0), last: a.number(arity - 1)}
	})
}

func boundary(unit calendar.Unit) el.Definition[*context] {
	return referring(1, func(a *arguments) reference { return reference{kind: endOf, first: a.number(0), unit: unit} })
}

// measuring makes a function of the time that is n periods of the dataset from the nominal time.
func measuring(measure func(time.Time) int) el.Definition[*context] {
	return function(1, func(a *arguments) el.Value {
		if a.dataset.current < 0 {
			return el.Int(-1)
		}
		return el.Int(measure(a.dataset.Step(a.dataset.nominal, a.number(0))))
	})
}
