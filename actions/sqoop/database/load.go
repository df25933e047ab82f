package database

import (
	"errors"
	"fmt"
	"slices"
	"strings"
)

// Load says what to do with exported rows.
type Load struct {
	// Table is quoted.
	Table   string
	Columns []Column
	// Key lists the indexes of the columns that find the row to update. Without one, rows are inserted.
	Key []int
	// Upsert inserts the rows that update nothing.
	Upsert bool
}

// names quotes the columns, and separates those outside the key from those in it.
func (l *Load) names(conn Conn) (all []string, set, key []int) {
	for i, c := range l.Columns {
		if all = append(all, conn.Quote(c.Name)); !slices.Contains(l.Key, i) {
			set = append(set, i)
		}
	}
	return all, set, l.Key
}

func joinEach(indexes []int, separator string, spell func(i int) string) string {
	parts := make([]string, len(indexes))
	for at, i := range indexes {
		parts[at] = spell(i)
	}
	return strings.Join(parts, separator)
}

// The most that is sent at once.
const (
	batchRows  = 1000
	batchBytes = 512 << 10
)

// inBatches passes each row to add, and calls send whenever a batch is full, and for the last.
func inBatches(rows func(RowFunc) error, add RowFunc, send func() error) error {
	count, size := 0, 0
	err := rows(func(cells [][]byte) error {
		if err := add(cells); err != nil {
			return err
		}
		for _, cell := range cells {
			size += len(cell) + len("'',")
		}
		if count++; count < batchRows && size < batchBytes {
			return nil
		}
		count, size = 0, 0
		return send()
	})
	if err != nil || count == 0 {
		return err
	}
	return send()
}

// ErrRefused marks the database's failure to store a batch, which is not the fault of the row that was given last.
var ErrRefused = errors.New("the database refused the rows")

func refused(err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("%w: %w", ErrRefused, err)
}
