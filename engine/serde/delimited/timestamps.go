package delimited

import (
	"errors"

	"flowd/engine/column"
	"flowd/engine/serde/value"
)

// Timestamps reads timestamps by the patterns of timestamp.formats.
type Timestamps struct{}

// NewTimestamps returns nil, which is ready for use, if the properties have no patterns.
func NewTimestamps(properties map[string]string) (*Timestamps, error) {
	if properties["timestamp.formats"] != "" {
		return nil, errors.New("timestamp.formats is not supported")
	}
	return nil, nil
}

// Parse appends the timestamp, or NULL.
func (t *Timestamps) Parse(v *column.Vector, text string) bool { return value.Parse(v, text) }
