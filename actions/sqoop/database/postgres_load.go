package database

import (
	"context"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"strings"

	"github.com/jackc/pgx/v5/pgconn"
)

func (p *postgres) Load(ctx context.Context, load Load, rows func(RowFunc) error) (int64, error) {
	names, set, key := load.names(p)
	columns := strings.Join(names, ", ")
	if key == nil {
		return p.copyIn(ctx, fmt.Sprintf("COPY %s (%s) FROM STDIN", load.Table, columns), load.Columns, rows)
	}
	assign := func(i int) string { return fmt.Sprintf("%s = $%d", names[i], i+1) }
	sql := fmt.Sprintf("UPDATE %s SET %s WHERE %s", load.Table, joinEach(set, ", ", assign), joinEach(key, " AND ", assign))
	if load.Upsert {
		values := make([]string, len(names))
		for i := range values {
			values[i] = fmt.Sprintf("$%d", i+1)
		}
		action := "NOTHING"
		if set != nil {
			action = "UPDATE SET " + joinEach(set, ", ", func(i int) string { return names[i] + " = EXCLUDED." + names[i] })
		}
		sql = fmt.Sprintf("INSERT INTO %s (%s) VALUES (%s) ON CONFLICT (%s) DO %s", load.Table, columns,
			strings.Join(values, ", "), joinEach(key, ", ", func(i int) string { return names[i] }), action)
	}
	return p.executeEach(ctx, sql, load.Columns, rows)
}

// postgresText is the input form of a value. A Boolean's digit suits both boolean and bit.
func postgresText(cell []byte, kind Kind) []byte {
	switch {
	case cell == nil:
	case kind == Bytes:
		return hex.AppendEncode([]byte(`\x`), cell)
	case kind == Boolean && string(cell) == "true":
		return []byte("1")
	case kind == Boolean && string(cell) == "false":
		return []byte("0")
	}
	return cell
}

func (p *postgres) executeEach(ctx context.Context, sql string, columns []Column, rows func(RowFunc) error) (taken int64, err error) {
	if _, err := p.conn.Prepare(ctx, "", sql, nil); err != nil {
		return 0, explained(err)
	}
	batch := &pgconn.Batch{}
	err = inBatches(rows, func(cells [][]byte) error {
		for i, cell := range cells {
			cells[i] = postgresText(cell, columns[i].Kind)
		}
		batch.ExecPrepared("", cells, nil, nil)
		return nil
	}, func() error {
		results, err := p.conn.ExecBatch(ctx, batch).ReadAll()
		for _, result := range results {
			taken += min(result.CommandTag.RowsAffected(), 1)
		}
		batch = &pgconn.Batch{}
		return refused(explained(err))
	})
	return taken, err
}

func (p *postgres) copyIn(ctx context.Context, sql string, columns []Column, rows func(RowFunc) error) (int64, error) {
	source, pipe := io.Pipe()
	produced := make(chan error, 1)
	go func() {
		var text []byte
		err := inBatches(rows, func(cells [][]byte) error {
			text = appendCopyLine(text, cells, columns)
			return nil
		}, func() error {
			_, err := pipe.Write(text)
			text = text[:0]
			return err
		})
		pipe.CloseWithError(err)
		produced <- err
	}()
	tag, err := p.conn.CopyFrom(ctx, source, sql)
	source.Close()
	if cause := <-produced; cause != nil && !errors.Is(cause, io.ErrClosedPipe) {
		return 0, cause
	}
	return tag.RowsAffected(), refused(explained(err))
}

func appendCopyLine(text []byte, cells [][]byte, columns []Column) []byte {
	for i, cell := range cells {
		if cell == nil {
			text = append(text, `\N`...)
		}
		for _, b := range postgresText(cell, columns[i].Kind) {
			switch b {
			case '\\':
				text = append(text, `\\`...)
			case '\t':
				text = append(text, `\t`...)
			case '\n':
				text = append(text, `\n`...)
			case '\r':
				text = append(text, `\r`...)
			default:
				text = append(text, b)
			}
		}
		text = append(text, '\t')
	}
	text[len(text)-1] = '\n'
	return text
}
