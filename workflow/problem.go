package workflow

import (
	"errors"
	"fmt"
	"slices"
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

// maxProblems is how many problems are reported at once.
const maxProblems = 20

// Problems collects the faults of a definition.
type Problems []*Problem

// Add records a problem, unless it is known already or there are enough.
func (ps *Problems) Add(problem *Problem) {
	if !ps.Full() && !slices.ContainsFunc(*ps, func(known *Problem) bool { return *known == *problem }) {
		*ps = append(*ps, problem)
	}
}

// Full reports whether further problems would be dropped.
func (ps *Problems) Full() bool { return len(*ps) >= maxProblems }

// Err joins the problems in the order of their lines. It is nil if there are none.
func (ps *Problems) Err() error {
	slices.SortStableFunc(*ps, func(a, b *Problem) int { return a.Position.Line - b.Position.Line })
	errs := make([]error, len(*ps))
	for i, problem := range *ps {
		errs[i] = problem
	}
	return errors.Join(errs...)
}
