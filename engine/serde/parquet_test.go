package serde_test

import (
	"fmt"
	"strings"
	"testing"

	"flowd/engine/column"
	"flowd/engine/duck"
)

func TestParquetTimestampsOfEveryUnit(t *testing.T) {
	dir, pool := t.TempDir(), duck.NewPool(t.TempDir(), 0)
	defer pool.Close()
	for i, file := range [][2]string{
		{"TIMESTAMP_MS '2024-01-02 03:04:05.678' AS ts", ""},
		{"TIMESTAMP_NS '1960-01-01 00:00:00.123456789' AS TS", ""},
		{"TIMESTAMPTZ '2024-01-02 03:04:05+01' AS ts", ""},
		{"TIMESTAMP '9999-12-31 23:59:59.5' AS ts, [ts, NULL] AS l", ""},
		{"TIMESTAMP '1969-12-31 23:59:59.000001' AS ts, [ts] AS l", ", WRITE_TIMESTAMP_AS_INT96 true"},
		{"1 AS other", ""},
	} {
		program := &duck.Program{SQL: fmt.Sprintf("COPY (SELECT %s) TO '%s/%d' (FORMAT parquet%s)", file[0], dir, i, file[1])}
		check(t, pool.Run(t.Context(), program, func([]*column.Vector, int) error { return nil }, nil))
	}
	rows := runEngine(t, declare(t, "t", "ts:timestamp,l:array<timestamp>", "STORED AS PARQUET", dir)+"SELECT ts, l FROM t")
	expect(t, rows, nil, strings.Join([]string{
		"2024-01-02 03:04:05.678\tNULL",
		"1960-01-01 00:00:00.123456789\tNULL",
		"2024-01-02 02:04:05\tNULL",
		"9999-12-31 23:59:59.5\t[\"9999-12-31 23:59:59.5\",null]",
		"1969-12-31 23:59:59.000001\t[\"1969-12-31 23:59:59.000001\"]",
		"NULL\tNULL",
	}, "; "))
}
