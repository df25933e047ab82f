package engine

import (
	"context"

	"flowd/engine/diag"
	"flowd/engine/syntax"
)

// runQuery runs the statements that need the analyzer: *syntax.Query, *Insert, *CreateTable with a Query,
// *CreateView, *Explain, *ShowFunctions and *DescribeFunction.
func (s *Session) runQuery(_ context.Context, statement syntax.Statement, _ *Record, _ *statementSink) error {
	return diag.Unsupported(statement.Position(), "This statement")
}
