package database

import (
	"context"
	"fmt"
	"slices"
	"strconv"
	"strings"
)

// mysqlCell takes a value as text, which is nil for NULL.
type mysqlCell struct{ text, buffer []byte }

// Scan implements sql.Scanner.
func (c *mysqlCell) Scan(value any) error {
	if c.buffer == nil {
		c.buffer = []byte{}
	}
	switch v := value.(type) {
	case nil:
		c.text = nil
		return nil
	case []byte:
		c.buffer = append(c.buffer[:0], v...)
	case int64:
		c.buffer = strconv.AppendInt(c.buffer[:0], v, 10)
	default: // floats print in their shortest form
		c.buffer = fmt.Append(c.buffer[:0], v)
	}
	c.text = c.buffer
	return nil
}

// mysqlArgument gives a value the Go type that the driver spells as the right literal.
// Whole numbers are not sent as strings, which MySQL would round when it stores them, or compare as doubles.
func mysqlArgument(cell []byte, c Column) (any, error) {
	if cell == nil {
		return nil, nil
	}
	text := string(cell)
	switch {
	case c.Kind == Bytes:
		return []byte(text), nil
	case c.year:
		text, _, _ = strings.Cut(text, "-")
	case c.Kind == Boolean && (text == "true" || text == "false"):
		return text == "true", nil
	case c.Kind == Boolean || c.Kind == Integer || c.Kind == Long:
		number, err := strconv.ParseInt(text, 10, 64)
		if err != nil {
			return nil, fmt.Errorf("column %s: %.60q is not a whole number", c.Name, text)
		}
		return number, nil
	case c.Kind == Decimal:
		if number, err := strconv.ParseUint(text, 10, 64); err == nil {
			return number, nil
		}
	}
	return text, nil
}

func (m *mySQL) Load(ctx context.Context, load Load, rows func(RowFunc) error) (taken int64, err error) {
	names, set, key := load.names(m)
	var args []any
	add := func(cells [][]byte, order []int) error {
		for _, i := range order {
			argument, err := mysqlArgument(cells[i], load.Columns[i])
			if err != nil {
				return err
			}
			args = append(args, argument)
		}
		return nil
	}
	send := func(statement string) (int64, error) {
		count, err := m.exec(ctx, statement, args...)
		args = args[:0]
		return count, refused(err)
	}
	order := slices.Concat(set, key)
	if key != nil && !load.Upsert {
		assign := func(i int) string { return names[i] + " = ?" }
		update := fmt.Sprintf("UPDATE %s SET %s WHERE %s", load.Table, joinEach(set, ", ", assign), joinEach(key, " AND ", assign))
		err = rows(func(cells [][]byte) error {
			if err := add(cells, order); err != nil {
				return err
			}
			count, err := send(update)
			taken += min(count, 1)
			return err
		})
		return taken, err
	}
	head := fmt.Sprintf("INSERT INTO %s (%s) VALUES ", load.Table, joinEach(order, ", ", func(i int) string { return names[i] }))
	tuple, tail := ",("+strings.Repeat(",?", len(names))[1:]+")", ""
	if load.Upsert {
		tail = " ON DUPLICATE KEY UPDATE " + joinEach(order[:max(len(set), 1)], ", ", func(i int) string { return names[i] + " = VALUES(" + names[i] + ")" })
	}
	err = inBatches(rows, func(cells [][]byte) error { return add(cells, order) }, func() error {
		tuples := len(args) / len(names)
		count, err := send(head + strings.Repeat(tuple, tuples)[1:] + tail)
		taken += min(count, int64(tuples)) // an updated row counts twice
		return err
	})
	return taken, err
}
