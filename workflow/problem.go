package workflow

import (
	"errors"
	"fmt"
	"strings"
)

// ErrInvalid matches every Problem: the fault is in what the user submitted.
var ErrInvalid = errors.New("invalid workflow")

// Position is a place in a definition.
type Position struct {
	File string `json:"file,omitempty"`
	Line int    `json:"line,omitempty"`
}

// String gives file:line, or as much of it as is known.
func (p Position) String() string {
	if p.Line == 0 {
		return p.File
	}
	return fmt.Sprintf("%s:%d", p.File, p.Line)
}

// Problem is a fault in a definition or in its properties.
type Problem struct {
	Position Position `json:"position,omitzero"`
	// Code is Oozie's error code, where it has one.
	Code    string `json:"code,omitempty"`
	Message string `json:"message"`
}

// Problemf makes a Problem at this position.
func (p Position) Problemf(code, format string, args ...any) *Problem {
	return &Problem{Position: p, Code: code, Message: fmt.Sprintf(format, args...)}
}

func (p *Problem) Error() string {
	var text strings.Builder
	for _, prefix := range []string{p.Position.String(), p.Code} {
		if prefix != "" {
			text.WriteString(prefix + ": ")
		}
	}
	return text.String() + p.Message
}

// Is matches ErrInvalid.
func (*Problem) Is(target error) bool { return target == ErrInvalid }
