package workflow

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
