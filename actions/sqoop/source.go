package sqoop

import (
	"context"
	"fmt"
	"regexp"
	"strings"
	"time"

	"flowd/actions/sqoop/command"
	"flowd/actions/sqoop/database"
)

// splitTable takes the schema from --schema, or else from before the first dot of --table.
func splitTable(o *command.Options) (schema, table string) {
	if schema, table, found := strings.Cut(o.Table, "."); found && o.Schema == "" {
		return schema, table
	}
	return o.Schema, o.Table
}

func quoteTable(conn database.Conn, o *command.Options) string {
	schema, table := splitTable(o)
	if schema == "" {
		return conn.Quote(table)
	}
	return conn.Quote(schema) + "." + conn.Quote(table)
}

// source is the table or free-form query that an import reads.
type source struct {
	conn    database.Conn
	options *command.Options
	// available are all the columns of the table or query.
	available []database.Column
}

const (
	noRows  = "1 = 0"
	allRows = "1 = 1"
)

func openSource(ctx context.Context, conn database.Conn, o *command.Options) (s *source, err error) {
	s = &source{conn: conn, options: o}
	s.available, err = database.Describe(ctx, conn, s.statement("*", noRows))
	if err == nil && len(s.available) == 0 {
		err = fmt.Errorf("%s gives no columns", s.statement("*", noRows))
	}
	return s, err
}

// statement selects the rows that meet a condition. A free-form query keeps its own list.
func (s *source) statement(list, condition string) string {
	o := s.options
	if o.Query != "" {
		return strings.ReplaceAll(strings.TrimRight(o.Query, "; \t\n"), command.Conditions, "("+condition+")")
	}
	if where := strings.TrimSpace(o.Import.Where); where != "" {
		condition += " AND (" + where + "\n)" // the line break ends a comment
	}
	return "SELECT " + list + " FROM " + quoteTable(s.conn, o) + " WHERE " + condition
}

// aggregate computes one value from the rows that meet a condition.
func (s *source) aggregate(ctx context.Context, expression, condition string) (string, error) {
	sql := s.statement(expression, condition)
	if s.options.Query != "" {
		sql = "SELECT " + expression + " FROM (" + sql + "\n) sqoop_import_query_alias"
	}
	return database.Value(ctx, s.conn, sql)
}

// pick finds the named columns, or all if there are no names.
func pick(available []database.Column, names []string) (picked []database.Column, err error) {
	if names == nil {
		return available, nil
	}
	for _, name := range names {
		i, err := database.Find(available, name)
		if err != nil {
			return nil, err
		}
		picked = append(picked, available[i])
	}
	return picked, nil
}

// list is the select list of a table's fields.
func (s *source) list(fields []field) string {
	items := make([]string, len(fields))
	for i, f := range fields {
		// MySQL's booleans are numbers, which a mapping to one brings back.
		if items[i] = s.conn.Quote(f.Name); f.Kind == database.Boolean && (f.java == database.Integer || f.java == database.Long) {
			items[i] = s.conn.AsNumber(items[i])
		}
	}
	return strings.Join(items, ", ")
}

// increment gives the condition for the rows after the last value, and the next last value.
// The condition is empty if it is known that there are none.
func (s *source) increment(ctx context.Context) (condition, next string, err error) {
	o := &s.options.Import
	if o.Increment == "" {
		return allRows, "", nil
	}
	i, err := database.Find(s.available, o.CheckColumn)
	if err != nil {
		return "", "", fmt.Errorf("--check-column: %w", err)
	}
	check, last := s.available[i], strings.TrimSpace(o.LastValue)
	if err := usableCheck(check, o.Increment); err != nil {
		return "", "", err
	}
	name, after, upTo := s.conn.Quote(check.Name), " > ", " <= "
	if o.Increment == command.LastModified {
		after, upTo = " >= ", " < "
	}
	if condition = allRows; last != "" {
		bound, err := literal(last, check.Kind)
		if err != nil {
			return "", "", fmt.Errorf("--last-value: %w", err)
		}
		condition = name + after + bound
	}
	// CONCAT gives the database's own text, which keeps a time's offset.
	if o.Increment == command.AppendRows {
		next, err = s.aggregate(ctx, "CONCAT(MAX("+name+"))", condition)
	} else if next, err = database.Value(ctx, s.conn, "SELECT CONCAT(CURRENT_TIMESTAMP)"); err == nil && check.Kind == database.Date {
		next = next[:len(time.DateOnly)]
	}
	if err != nil || next == "" {
		return "", last, err
	}
	bound, err := literal(next, check.Kind)
	return condition + " AND " + name + upTo + bound, next, err
}

func usableCheck(check database.Column, mode command.Increment) error {
	switch kind := check.Kind; {
	case mode == command.LastModified && kind != database.Timestamp && kind != database.Date:
		return fmt.Errorf("--check-column %s: Column type is neither timestamp nor date", check.Name)
	case kind == database.String || kind == database.Bytes || kind == database.Boolean:
		return fmt.Errorf("the column %s can not be used to determine which rows to incrementally import: "+
			"it holds neither numbers nor times", check.Name)
	}
	return nil
}

// literal spells a bound, and lets nothing through that could be more than one.
func literal(value string, kind database.Kind) (string, error) {
	if kind.IsTemporal() {
		if !regexp.MustCompile(`^\d+[-:][-+:. \dTZ]+$`).MatchString(value) {
			return "", fmt.Errorf("%q is not a time such as 2024-01-31 23:59:59", value)
		}
		return "'" + value + "'", nil
	}
	if !regexp.MustCompile(`^[-+]?\d+(\.\d+)?([eE][-+]?\d+)?$`).MatchString(value) {
		return "", fmt.Errorf("%q is not a number", value)
	}
	return value, nil
}
