package database

import (
	"bufio"
	"bytes"
	"cmp"
	"context"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"os"
	"strings"
	"time"

	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/pgproto3"
)

const postgresTuning = `loginTimeout socketTimeout tcpKeepAlive stringtype prepareThreshold reWriteBatchedInserts
	defaultRowFetchSize binaryTransfer charSet characterEncoding useUnicode loggerLevel logLevel assumeMinServerVersion`

// readSize is how much of a result is taken from the socket at once.
const readSize = 256 << 10

type postgres struct{ conn *pgconn.PgConn }

func openPostgres(ctx context.Context, a *address, login Login) (Conn, error) {
	config, err := pgconn.ParseConfig(postgresKeywords(a))
	if err != nil {
		return nil, err
	}
	// Set here, so that nothing comes from flowd's own PG* variables or .pgpass.
	config.User, config.Password, config.Database = cmp.Or(login.User, config.User), login.Password, a.database
	config.ConnectTimeout = a.takeConnectTimeout(time.Second)
	config.RuntimeParams = map[string]string{
		"application_name": cmp.Or(a.take("applicationname"), "flowd"), "client_encoding": "UTF8",
		"DateStyle": "ISO", "TimeZone": login.Zone.String(), "extra_float_digits": "3",
	}
	for jdbc, name := range map[string]string{"currentschema": "search_path", "options": "options"} {
		if value := a.take(jdbc); value != "" {
			config.RuntimeParams[name] = value
		}
	}
	config.BuildFrontend = func(r io.Reader, w io.Writer) *pgproto3.Frontend {
		return pgproto3.NewFrontend(bufio.NewReaderSize(r, readSize), w)
	}
	if err := a.finish(postgresTuning); err != nil {
		return nil, err
	}
	conn, err := pgconn.ConnectConfig(ctx, config)
	if err != nil {
		return nil, err
	}
	return &postgres{conn}, nil
}

// postgresKeywords says in libpq's way where the server is and how to encrypt.
func postgresKeywords(a *address) string {
	var hosts, ports []string
	for _, written := range a.hosts {
		host, port := endpoint(written, "5432")
		hosts, ports = append(hosts, host), append(ports, port)
	}
	mode := "prefer"
	trusting := a.params["sslfactory"] == "org.postgresql.ssl.NonValidatingFactory"
	if a.takeFlag("ssl", false) {
		if mode = "verify-full"; trusting {
			mode = "require"
		}
	}
	if trusting {
		a.take("sslfactory")
	}
	var keywords strings.Builder
	escape := strings.NewReplacer(`\`, `\\`, `'`, `\'`)
	for name, value := range map[string]string{
		"host": strings.Join(hosts, ","), "port": strings.Join(ports, ","), "passfile": os.DevNull,
		"sslmode": cmp.Or(a.take("sslmode"), mode), "sslrootcert": a.take("sslrootcert"),
		"sslcert": a.take("sslcert"), "sslkey": a.take("sslkey"),
	} {
		if value != "" {
			fmt.Fprintf(&keywords, "%s='%s' ", name, escape.Replace(value))
		}
	}
	return keywords.String()
}

func (*postgres) Quote(name string) string { return `"` + strings.ReplaceAll(name, `"`, `""`) + `"` }

func (*postgres) AsNumber(quoted string) string { return "CAST(" + quoted + " AS INTEGER)" }

func (p *postgres) Query(ctx context.Context, sql string, into Receiver) (int64, error) {
	ctx, abandon := context.WithCancel(ctx)
	defer abandon()
	return readPostgres(p.conn.ExecParams(ctx, sql, nil, nil, nil, nil), into, abandon)
}

func (p *postgres) Script(ctx context.Context, sql string, into Receiver) (rows int64, err error) {
	ctx, abandon := context.WithCancel(ctx)
	defer abandon()
	results := p.conn.Exec(ctx, sql)
	for err == nil && results.NextResult() {
		rows, err = readPostgres(results.ResultReader(), into, abandon)
	}
	return rows, cmp.Or(err, explained(results.Close()))
}

func readPostgres(result *pgconn.ResultReader, into Receiver, abandon func()) (int64, error) {
	var err error
	if fields := result.FieldDescriptions(); len(fields) > 0 {
		var take RowFunc
		take, err = into.start(postgresColumns(fields))
		for err == nil && result.NextRow() {
			err = take(result.Values())
		}
	}
	if err != nil {
		abandon() // or Close would read the rest
	}
	tag, closeErr := result.Close()
	return tag.RowsAffected(), cmp.Or(err, explained(closeErr))
}

// explained adds what the server says beside its message, such as the line and column of a bad value.
func explained(err error) error {
	if answer, ok := errors.AsType[*pgconn.PgError](err); ok {
		for _, more := range []string{answer.Detail, answer.Hint, answer.Where} {
			if more != "" {
				err = fmt.Errorf("%w; %.300s", err, more)
			}
		}
	}
	return err
}

// The types with a conversion of their own, by their fixed numbers in pg_type.
const (
	byteaOID       = 17
	bitOID         = 1560
	timestamptzOID = 1184
)

var postgresKinds = map[uint32]Kind{
	16: Boolean, byteaOID: Bytes, 20: Long, 21: Integer, 23: Integer, 26: Long, 700: Float, 701: Double,
	1082: Date, 1083: Time, 1114: Timestamp, timestamptzOID: Timestamp, 1700: Decimal,
}

func postgresColumns(fields []pgconn.FieldDescription) (columns []Column, normalizers []normalizer) {
	for i, field := range fields {
		c := Column{Name: field.Name, Kind: cmp.Or(postgresKinds[field.DataTypeOID], String)}
		switch {
		case c.Kind == Boolean, field.DataTypeOID == bitOID && field.TypeModifier == 1:
			c.Kind = Boolean
			normalizers = append(normalizers, normalizer{i, func(cell []byte) ([]byte, error) {
				return booleanText(cell[0] == 't' || cell[0] == '1'), nil
			}})
		case c.Kind == Decimal && field.TypeModifier > 0:
			const header = 4
			c.Precision, c.Scale = int(field.TypeModifier-header)>>16, int(field.TypeModifier-header)&0xffff
		case field.DataTypeOID == byteaOID:
			normalizers = append(normalizers, normalizer{i, decodeBytea})
		case field.DataTypeOID == timestamptzOID:
			normalizers = append(normalizers, normalizer{i, dropOffset})
		}
		columns = append(columns, c)
	}
	return columns, normalizers
}

func decodeBytea(cell []byte) ([]byte, error) {
	digits, isHex := bytes.CutPrefix(cell, []byte(`\x`))
	if !isHex {
		return nil, errors.New("the server must send bytea as hex; add ?options=-c%20bytea_output=hex to the URL")
	}
	size, err := hex.Decode(cell, digits)
	return cell[:size], err
}

// dropOffset leaves the reading of the session's clock. Infinity and years BC stay as they are.
func dropOffset(cell []byte) ([]byte, error) {
	if at := bytes.LastIndexAny(cell, "+-"); at >= len(time.DateTime) && cell[len(cell)-1] != 'C' {
		return cell[:at], nil
	}
	return cell, nil
}

func (p *postgres) Begin(ctx context.Context, snapshot bool) error {
	sql := "BEGIN"
	if snapshot {
		sql += " ISOLATION LEVEL REPEATABLE READ"
	}
	_, err := p.Query(ctx, sql, Receiver{})
	return err
}

func (p *postgres) Commit(ctx context.Context) error {
	_, err := p.Query(ctx, "COMMIT", Receiver{})
	// A FATAL answer says only that the session has ended.
	if answer, ok := errors.AsType[*pgconn.PgError](err); err == nil || ok && answer.SeverityUnlocalized == "ERROR" {
		return err
	}
	return fmt.Errorf("%w: %w", ErrInDoubt, err)
}

func (*postgres) RollsBack(context.Context, string, string) (bool, error) { return true, nil }

func (p *postgres) Close() {
	ctx, cancel := context.WithTimeout(context.Background(), closeTimeout)
	defer cancel()
	_ = p.conn.Close(ctx) // the server rolls back however the session ends
	select {
	case <-p.conn.CleanupDone(): // the driver has asked the server to cancel an abandoned statement
	case <-ctx.Done():
	}
}
