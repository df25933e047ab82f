package database

import (
	"bytes"
	"cmp"
	"context"
	"database/sql"
	"errors"
	"fmt"
	"net"
	"strings"
	"time"

	"github.com/go-sql-driver/mysql"
)

const mysqlTuning = `socketTimeout tcpKeepAlive useUnicode characterEncoding characterSetResults autoReconnect maxReconnects
	failOverReadOnly allowPublicKeyRetrieval rewriteBatchedStatements useCursorFetch defaultFetchSize
	dontTrackOpenResources useServerPrepStmts cachePrepStmts useCompression enabledTLSProtocols serverTimezone
	useJDBCCompliantTimezoneShift useLegacyDatetimeCode netTimeoutForStreamingResults permitMysqlScheme`

// mysqlSession refuses to truncate values, as the JDBC driver does, and lets a slow disk hold a result up.
const mysqlSession = "SET SESSION sql_mode = CONCAT_WS(',', NULLIF(@@sql_mode, ''), 'STRICT_TRANS_TABLES'), net_write_timeout = 600"

type mySQL struct {
	pool *sql.DB
	conn *sql.Conn
	// id is the server's number for the session.
	id          string
	interrupted bool
	// zeroDatesFail refuses 0000-00-00, which is otherwise NULL.
	zeroDatesFail, yearIsDate bool
}

func openMySQL(ctx context.Context, a *address, login Login) (_ Conn, err error) {
	if len(a.hosts) > 1 {
		return nil, errors.New("a MySQL URL with several hosts is not supported")
	}
	config := mysql.NewConfig()
	config.User, config.Passwd, config.DBName = login.User, login.Password, a.database
	config.Net, config.Addr = "tcp", net.JoinHostPort(endpoint(a.hosts[0], "3306"))
	config.Timeout, config.Logger = a.takeConnectTimeout(time.Millisecond), &mysql.NopLogger{}
	config.InterpolateParams, config.ClientFoundRows, config.MultiStatements = true, true, a.takeFlag("allowmultiqueries", false)
	if config.TLSConfig, err = mysqlTLS(a); err != nil {
		return nil, err
	}
	m := &mySQL{yearIsDate: a.takeFlag("yearisdatetype", true)}
	switch zero := strings.ToLower(a.take("zerodatetimebehavior")); zero {
	case "", "converttonull", "convert_to_null", "exception":
		m.zeroDatesFail = zero == "exception"
	default:
		return nil, fmt.Errorf("zeroDateTimeBehavior=%s is not supported", zero)
	}
	session := mysqlSession
	if variables := a.take("sessionvariables"); variables != "" {
		session += ", " + variables
	}
	if err := errors.Join(config.Apply(mysql.TinyInt1IsBool(a.takeFlag("tinyint1isbit", true))), a.finish(mysqlTuning)); err != nil {
		return nil, err
	}
	connector, err := mysql.NewConnector(config)
	if err != nil {
		return nil, err
	}
	m.pool = sql.OpenDB(connector)
	greeting, cancel := context.WithTimeout(ctx, config.Timeout)
	defer cancel()
	if m.conn, err = m.pool.Conn(greeting); err != nil {
		return nil, errors.Join(fmt.Errorf("connect to %s: %w", config.Addr, err), m.pool.Close())
	}
	if _, err = m.exec(ctx, session); err == nil {
		m.id, err = Value(ctx, m, "SELECT CONNECTION_ID()")
	}
	if err != nil {
		m.Close()
		return nil, err
	}
	return m, nil
}

// mysqlTLS turns the JDBC drivers' several ways to ask for encryption into the Go driver's.
func mysqlTLS(a *address) (string, error) {
	_, asked := a.params["usessl"]
	use, require := a.takeFlag("usessl", true), a.takeFlag("requiressl", false)
	verify := a.takeFlag("verifyservercertificate", false)
	switch mode := strings.ToLower(a.take("sslmode")); {
	case strings.HasPrefix(mode, "verify"), mode == "" && use && verify:
		return "true", nil
	case mode == "required", mode == "trust", mode == "" && use && (require || asked):
		return "skip-verify", nil
	case mode == "disabled", mode == "disable", mode == "" && !use:
		return "false", nil
	case mode == "", mode == "preferred":
		return "preferred", nil
	default:
		return "", fmt.Errorf("sslMode=%s is not supported", mode)
	}
}

func (*mySQL) Quote(name string) string { return "`" + strings.ReplaceAll(name, "`", "``") + "`" }

func (*mySQL) AsNumber(quoted string) string { return quoted + " + 0" }

func (m *mySQL) exec(ctx context.Context, statement string, args ...any) (int64, error) {
	result, err := m.conn.ExecContext(ctx, statement, args...)
	if err != nil {
		m.interrupted = m.interrupted || ctx.Err() != nil
		return 0, err
	}
	return result.RowsAffected()
}

func (m *mySQL) Query(ctx context.Context, statement string, into Receiver) (count int64, err error) {
	ctx, abandon := context.WithCancel(ctx)
	defer abandon()
	defer func() { m.interrupted = m.interrupted || err != nil && ctx.Err() != nil }()
	rows, err := m.conn.QueryContext(ctx, statement)
	if err != nil {
		return 0, err
	}
	defer rows.Close()
	for more := true; more; more = rows.NextResultSet() {
		if count, err = m.read(rows, into); err != nil {
			abandon() // or Close would read the rest
			return 0, err
		}
	}
	return count, rows.Err()
}

func (m *mySQL) Script(ctx context.Context, statements string, into Receiver) (int64, error) {
	count, err := m.Query(ctx, statements, into)
	if err != nil || count > 0 {
		return count, err
	}
	err = m.conn.QueryRowContext(ctx, "SELECT GREATEST(ROW_COUNT(), 0)").Scan(&count)
	return count, err
}

func (m *mySQL) read(rows *sql.Rows, into Receiver) (count int64, err error) {
	described, err := rows.ColumnTypes()
	if err != nil || len(described) == 0 {
		return 0, err
	}
	take, err := into.start(m.columns(described))
	raw, targets, cells := make([]mysqlCell, len(described)), make([]any, len(described)), make([][]byte, len(described))
	for i := range raw {
		targets[i] = &raw[i]
	}
	for ; err == nil && rows.Next(); count++ {
		if err = rows.Scan(targets...); err != nil {
			break
		}
		for i := range raw {
			cells[i] = raw[i].text
		}
		err = take(cells)
	}
	return count, cmp.Or(err, rows.Err())
}

var mysqlKinds = map[string]Kind{
	"BOOLEAN": Boolean, "BIT": Boolean, "TINYINT": Integer, "SMALLINT": Integer, "MEDIUMINT": Integer, "INT": Integer,
	"UNSIGNED TINYINT": Integer, "UNSIGNED SMALLINT": Integer, "UNSIGNED MEDIUMINT": Integer, "YEAR": Integer,
	"UNSIGNED INT": Long, "BIGINT": Long, "UNSIGNED BIGINT": Decimal, "DECIMAL": Decimal, "FLOAT": Float, "DOUBLE": Double,
	"DATE": Date, "TIME": Time, "DATETIME": Timestamp, "TIMESTAMP": Timestamp,
	"BINARY": Bytes, "VARBINARY": Bytes, "TINYBLOB": Bytes, "BLOB": Bytes, "MEDIUMBLOB": Bytes, "LONGBLOB": Bytes,
	"GEOMETRY": Bytes, "VECTOR": Bytes,
}

func (m *mySQL) columns(described []*sql.ColumnType) (columns []Column, normalizers []normalizer) {
	for i, d := range described {
		typeName := d.DatabaseTypeName()
		c := Column{Name: d.Name(), Kind: cmp.Or(mysqlKinds[typeName], String), Tiny: typeName == "TINYINT"}
		switch {
		case typeName == "DECIMAL":
			precision, scale, _ := d.DecimalSize()
			c.Precision, c.Scale = int(precision), int(scale)
		case typeName == "UNSIGNED BIGINT":
			c.Precision = len("18446744073709551615")
		case typeName == "BIT":
			normalizers = append(normalizers, normalizer{i, bitAsBoolean})
		case typeName == "YEAR" && m.yearIsDate:
			c.Kind, c.year = Date, true
			normalizers = append(normalizers, normalizer{i, func(year []byte) ([]byte, error) {
				return m.dropZeroDate(fmt.Appendf(nil, "%04s-01-01", year))
			}})
		case c.Kind == Date || c.Kind == Timestamp:
			normalizers = append(normalizers, normalizer{i, m.dropZeroDate})
		}
		columns = append(columns, c)
	}
	return columns, normalizers
}

func bitAsBoolean(cell []byte) ([]byte, error) {
	if value := bytes.TrimLeft(cell, "\x00"); len(value) == 0 || string(value) == "\x01" {
		return booleanText(len(value) > 0), nil
	}
	return nil, errors.New("a BIT value above 1 is no boolean; map the column to Long with --map-column-java")
}

func (m *mySQL) dropZeroDate(cell []byte) ([]byte, error) {
	switch {
	case !bytes.HasPrefix(cell, []byte("0000-")):
		return cell, nil
	case m.zeroDatesFail:
		return nil, errors.New("a zero date cannot be represented; leave zeroDateTimeBehavior out of the URL to import it as NULL")
	}
	return nil, nil
}

func (m *mySQL) Begin(ctx context.Context, snapshot bool) error {
	if snapshot {
		if _, err := m.exec(ctx, "SET TRANSACTION ISOLATION LEVEL REPEATABLE READ"); err != nil {
			return err
		}
	}
	_, err := m.exec(ctx, "START TRANSACTION")
	return err
}

func (m *mySQL) Commit(ctx context.Context) error {
	if _, err := m.exec(ctx, "COMMIT"); err != nil { // MySQL defers no checks, so this is never about the rows
		return fmt.Errorf("%w: %w", ErrInDoubt, err)
	}
	return nil
}

func (m *mySQL) RollsBack(ctx context.Context, schema, table string) (bool, error) {
	var others int
	err := m.conn.QueryRowContext(ctx, `SELECT COUNT(*) FROM information_schema.tables t
		JOIN information_schema.engines e ON e.engine = t.engine
		WHERE t.table_schema = COALESCE(NULLIF(?, ''), DATABASE()) AND t.table_name = ? AND e.transactions <> 'YES'`,
		schema, table).Scan(&others)
	return others == 0, err
}

func (m *mySQL) Close() {
	if m.interrupted && m.id != "" {
		// The server notices a closed socket only when it next has something to send.
		ctx, cancel := context.WithTimeout(context.Background(), closeTimeout)
		defer cancel()
		_, _ = m.pool.ExecContext(ctx, "KILL "+m.id) // fails if the session has ended by itself
	}
	_, _ = m.conn.Close(), m.pool.Close() // the server rolls back however the session ends
}
