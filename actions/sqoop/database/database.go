// Package database talks to PostgreSQL and MySQL, with values as text.
package database

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"flowd/internal/suggest"
)

// Kind is the class of a column's values, named after the Java type that JDBC gives them.
type Kind string

// The kinds. A value's text is the database's, except that a Boolean is true or false, a Timestamp has no
// zone, and Bytes are themselves.
const (
	String    Kind = "String"
	Boolean   Kind = "Boolean"
	Integer   Kind = "Integer"
	Long      Kind = "Long"
	Float     Kind = "Float"
	Double    Kind = "Double"
	Decimal   Kind = "BigDecimal"
	Date      Kind = "Date"
	Time      Kind = "Time"
	Timestamp Kind = "Timestamp"
	Bytes     Kind = "BytesWritable"
)

// IsTemporal holds for dates, times and timestamps.
func (k Kind) IsTemporal() bool { return k == Date || k == Time || k == Timestamp }

// Column describes a column of a result.
type Column struct {
	Name string
	Kind Kind
	// Precision and Scale are a Decimal's, or 0 if it declares none.
	Precision, Scale int
	// Tiny marks an Integer of one byte.
	Tiny bool
	year bool
}

// Find returns the index of the column with a name, or else of one that has it in another case.
func Find(columns []Column, name string) (int, error) {
	names := make([]string, len(columns))
	for i, c := range columns {
		names[i] = c.Name
	}
	if i := slices.Index(names, name); i >= 0 {
		return i, nil
	}
	if i := slices.IndexFunc(names, func(other string) bool { return strings.EqualFold(name, other) }); i >= 0 {
		return i, nil
	}
	return -1, fmt.Errorf("No column by the name %s%s", name, suggest.Hint(name, names))
}

// RowFunc takes a row, in which nil is NULL. It may replace the cells, which are valid only during the call.
type RowFunc = func(cells [][]byte) error

// Receiver takes a result. Either function may be nil.
type Receiver struct {
	Columns func([]Column) error
	Row     RowFunc
}

// Conn is one session. After an error, only Close may be called.
type Conn interface {
	// Quote spells a name so that it is nothing else.
	Quote(name string) string
	// AsNumber is the expression for the number behind a Boolean column.
	AsNumber(quoted string) string
	// Query runs one statement, and returns the number of rows that it gave or changed.
	Query(ctx context.Context, sql string, into Receiver) (int64, error)
	// Script is Query for as many statements as the JDBC driver takes at once.
	Script(ctx context.Context, sql string, into Receiver) (int64, error)
	// Begin starts a transaction. With snapshot, all its statements see the same rows.
	Begin(ctx context.Context, snapshot bool) error
	// Commit ends it. An error that wraps ErrInDoubt does not tell whether it took effect.
	Commit(ctx context.Context) error
	// RollsBack reports whether a failed transaction leaves a table as it was.
	RollsBack(ctx context.Context, schema, table string) (bool, error)
	// Load stores rows, and returns how many the database took or found.
	Load(ctx context.Context, load Load, rows func(RowFunc) error) (int64, error)
	// Close stops a statement that was abandoned, and rolls back what was not committed.
	Close()
}

// ErrInDoubt marks a commit to which the server gave no answer.
var ErrInDoubt = errors.New("the database did not answer the commit")

const (
	defaultConnectTimeout = 30 * time.Second
	closeTimeout          = 5 * time.Second
)

// Login is what a connection needs. A user or password in the URL counts where none is given here.
type Login struct {
	URL, User, Password string
	// Zone is the one in which PostgreSQL shows instants.
	Zone *time.Location
}

var products = map[string]func(context.Context, *address, Login) (Conn, error){
	"postgresql": openPostgres, "mysql": openMySQL, "mariadb": openMySQL,
}

// Product is the word after jdbc: in a URL, and whether Open knows it.
func Product(url string) (name string, builtIn bool) {
	rest, isJDBC := strings.CutPrefix(strings.ToLower(strings.TrimSpace(url)), "jdbc:")
	if name, _, _ = strings.Cut(rest, ":"); !isJDBC {
		return "", false
	}
	return name, products[name] != nil
}

// ErrURL is the failure of a URL that is not of a known product.
var ErrURL = errors.New("the URL must start with jdbc:postgresql:, jdbc:mysql: or jdbc:mariadb:")

// Open connects to the database of a JDBC URL.
func Open(ctx context.Context, login Login) (Conn, error) {
	product, builtIn := Product(login.URL)
	if !builtIn {
		return nil, ErrURL
	}
	address, err := parseAddress(strings.TrimSpace(login.URL)[len("jdbc:"+product):])
	if err != nil {
		return nil, err
	}
	if user := address.take("user"); login.User == "" {
		login.User = user
	}
	if password := address.take("password"); login.Password == "" {
		login.Password = password
	}
	return products[product](ctx, address, login)
}

// Describe gives the columns of a query, which should have no rows.
func Describe(ctx context.Context, conn Conn, sql string) (columns []Column, err error) {
	_, err = conn.Query(ctx, sql, Receiver{Columns: func(found []Column) error { columns = found; return nil }})
	return columns, err
}

// Value gives the first column of a query's last row, or "" for NULL or no row.
func Value(ctx context.Context, conn Conn, sql string) (value string, err error) {
	_, err = conn.Query(ctx, sql, Receiver{Row: func(cells [][]byte) error { value = string(cells[0]); return nil }})
	return value, err
}

// normalizer turns the database's text of one column into its Kind's.
type normalizer struct {
	column  int
	convert func(cell []byte) ([]byte, error)
}

// start announces the columns, and returns what takes the database's rows.
func (r Receiver) start(columns []Column, normalizers []normalizer) (RowFunc, error) {
	if r.Columns != nil {
		if err := r.Columns(columns); err != nil {
			return nil, err
		}
	}
	return func(cells [][]byte) (err error) {
		for _, n := range normalizers {
			if cells[n.column] == nil {
				continue
			}
			if cells[n.column], err = n.convert(cells[n.column]); err != nil {
				return fmt.Errorf("column %s: %w", columns[n.column].Name, err)
			}
		}
		if r.Row == nil {
			return nil
		}
		return r.Row(cells)
	}, nil
}

var trueText, falseText = []byte("true"), []byte("false")

func booleanText(value bool) []byte {
	if value {
		return trueText
	}
	return falseText
}
