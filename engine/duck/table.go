package duck

import (
	"slices"
	"sync/atomic"

	api "github.com/duckdb/duckdb-go-bindings"

	"flowd/engine/column"
	"flowd/engine/plan"
	"flowd/engine/types"
)

// leaf is the part common to the operators that stand in for a plan.Scan.
type leaf struct{}

// Inputs implements plan.Node.
func (leaf) Inputs() []plan.Node { return nil }

// Expressions implements plan.Node.
func (leaf) Expressions() []plan.Expr { return nil }

// GoTable is an operator whose rows Go code produces, in parts.
type GoTable struct {
	leaf
	Columns       []*plan.Column
	Parts         int
	EstimatedRows int64
	// Parallel lets several parts be read at once, and so in no fixed order.
	Parallel bool
	// Sorted marks rows whose order is part of the result.
	Sorted bool
	// Open starts a part. The projection lists indexes into Columns.
	Open func(part int, projection []int) (Reader, error)
}

// Reader reads one part of a GoTable.
type Reader interface {
	// Read replaces the content of the batch with up to column.BatchSize rows, and returns 0 at the end.
	Read(batch []*column.Vector) (int, error)
	Close() error
}

// Output implements plan.Node.
func (t *GoTable) Output() []*plan.Column { return t.Columns }

// declared puts a column of NULLs first, which is the one that DuckDB asks for when it only counts rows.
func (t *GoTable) declared() []types.Field {
	fields := []types.Field{{Name: "nothing"}}
	for _, c := range t.Columns {
		fields = append(fields, types.Field{Name: name(c), Type: c.Type})
	}
	return fields
}

func (t *GoTable) threads() int {
	if t.Parallel {
		return max(t.Parts, 1)
	}
	return 1
}

// tableScan is what the threads that read a table share.
type tableScan struct {
	table      *GoTable
	projection []int
	fields     []types.Field
	places     []int // in DuckDB's chunk, of each projected column
	blanks     []int // the places that have no column
	taken      atomic.Int64
}

// want notes that a place of the chunk is for a declared column.
func (s *tableScan) want(place, declared int) {
	if declared < 1 || declared > len(s.table.Columns) {
		s.blanks = append(s.blanks, place)
		return
	}
	s.projection, s.places = append(s.projection, declared-1), append(s.places, place)
	s.fields = append(s.fields, types.Field{Type: s.table.Columns[declared-1].Type})
}

// tableCursor is one thread's place in a table.
type tableCursor struct {
	reader Reader
	batch  []*column.Vector
}

func (c *tableCursor) fill(scan *tableScan, chunk api.DataChunk) error {
	rows, err := c.next(scan)
	if err != nil || rows == 0 {
		return err
	}
	for i, vector := range c.batch {
		if err := write(api.DataChunkGetVector(chunk, api.IdxT(scan.places[i])), vector, rows); err != nil {
			return err
		}
	}
	for _, place := range scan.blanks {
		writeNulls(api.DataChunkGetVector(chunk, api.IdxT(place)), allNull[:rows])
	}
	api.DataChunkSetSize(chunk, api.IdxT(rows))
	return nil
}

var allNull = slices.Repeat([]bool{true}, column.BatchSize)

func (c *tableCursor) next(scan *tableScan) (int, error) {
	if c.batch == nil {
		c.batch = column.NewBatch(scan.fields)
	}
	for {
		if c.reader == nil {
			part := int(scan.taken.Add(1)) - 1
			if part >= scan.table.Parts {
				return 0, nil
			}
			reader, err := scan.table.Open(part, scan.projection)
			if err != nil {
				return 0, err
			}
			c.reader = reader
		}
		if rows, err := c.reader.Read(c.batch); rows > 0 || err != nil {
			return rows, err
		}
		c.close()
	}
}

func (c *tableCursor) close() {
	if c.reader != nil {
		c.reader.Close()
		c.reader = nil
	}
}

// constantTable serves the rows of a plan.Values.
func constantTable(values *plan.Values) *GoTable {
	rows := values.Data[0].Len()
	return &GoTable{Columns: values.Columns, Parts: 1, EstimatedRows: int64(rows), Open: func(_ int, projection []int) (Reader, error) {
		return &constantReader{data: values.Data, projection: projection, end: rows}, nil
	}}
}

type constantReader struct {
	data       []*column.Vector
	projection []int
	next, end  int
}

func (r *constantReader) Read(batch []*column.Vector) (int, error) {
	rows := min(r.end-r.next, column.BatchSize)
	for i, vector := range batch {
		vector.Reset()
		vector.AppendRange(r.data[r.projection[i]], r.next, r.next+rows)
	}
	r.next += rows
	return rows, nil
}

func (*constantReader) Close() error { return nil }
