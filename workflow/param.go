package workflow

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"flowd/workflow/el"
)

// ParamType says which values a parameter takes, and how they reach a Hive script.
type ParamType string

// The parameter types. Only SQLParam is spliced into a script as it is written.
const (
	StringParam    ParamType = "string"
	IntParam       ParamType = "int"
	NumberParam    ParamType = "number"
	BoolParam      ParamType = "bool"
	DateParam      ParamType = "date"
	TimestampParam ParamType = "timestamp"
	SQLParam       ParamType = "sql"
)

// Param is a declared parameter. Its value for a run is in Workflow.Properties.
type Param struct {
	Name        string    `json:"name"`
	Type        ParamType `json:"type"`
	Description string    `json:"description,omitempty"`
	// Default is nil if every run must supply a value.
	Default *Text `json:"default,omitempty"`
	// Choices, if there are any, are the only values allowed.
	Choices []string `json:"choices,omitempty"`
	// Secret asks that the value be masked wherever it is recorded or shown.
	Secret   bool     `json:"secret,omitempty"`
	Position Position `json:"position,omitzero"`
}

// ParamTypes lists the parameter types.
var ParamTypes = []ParamType{StringParam, IntParam, NumberParam, BoolParam, DateParam, TimestampParam, SQLParam}

var decimalNumber = regexp.MustCompile(`^[+-]?(\d+\.?\d*|\.\d+)([eE][+-]?\d+)?$`)

// Accept checks a value, and gives it in the form that steps receive.
func (p *Param) Accept(value string) (string, error) {
	accepted, err := p.Type.accept(value)
	if err == nil && len(p.Choices) > 0 && !slices.Contains(p.Choices, accepted) {
		err = errors.New("one of " + strings.Join(p.Choices, ", "))
	}
	switch {
	case err == nil:
		return accepted, nil
	case p.Secret:
		return "", fmt.Errorf("the parameter %q must be %w", p.Name, err)
	}
	return "", fmt.Errorf("the parameter %q must be %w, not %q", p.Name, err, value)
}

// accept fails with a description of the type's values.
func (t ParamType) accept(value string) (string, error) {
	if t == StringParam || t == SQLParam {
		return value, nil
	}
	value = strings.TrimSpace(value)
	valid, expected := false, ""
	switch t {
	case IntParam:
		_, err := strconv.ParseInt(value, 10, 64)
		valid, expected = err == nil, "a whole number"
	case NumberParam:
		valid, expected = decimalNumber.MatchString(value), "a number"
	case BoolParam:
		value = strings.ToLower(value)
		valid, expected = value == "true" || value == "false", "true or false"
	case DateParam:
		valid, expected = hasLayout(value, time.DateOnly), "a date such as 2024-03-01"
	case TimestampParam:
		valid = hasLayout(value, time.DateTime, "2006-01-02T15:04:05", time.RFC3339, "2006-01-02T15:04Z07:00")
		expected = "a time such as 2024-03-01 14:30:00"
	default:
	}
	if !valid {
		return "", errors.New(expected)
	}
	return value, nil
}

func hasLayout(value string, layouts ...string) bool {
	return slices.ContainsFunc(layouts, func(layout string) bool {
		_, err := time.Parse(layout, value)
		return err == nil
	})
}

// value gives expressions an accepted value with its type, so that 10 is greater than 9.
func (t ParamType) value(text string) el.Value {
	switch t {
	case IntParam, NumberParam:
		return el.Numeral(text)
	case BoolParam:
		return el.Bool(text == "true")
	default:
	}
	return el.String(text)
}
