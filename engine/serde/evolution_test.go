package serde_test

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"flowd/engine/column"
	"flowd/engine/serde"
	"flowd/engine/serde/delimited"
	"flowd/engine/types"
)

// tableOf takes columns, or for Avro the fields of a schema.
func tableOf(t *testing.T, class, definition string) (*serde.Format, error) {
	if strings.HasPrefix(definition, "{") {
		literal := `{"type":"record","name":"r","fields":[` + definition + `]}`
		return serde.New(serde.Storage{SerDe: class, Properties: properties{"avro.schema.literal": literal}})
	}
	return serde.New(serde.Storage{SerDe: class, Columns: columnsOf(t, definition)})
}

// rewrite writes a line of comma-separated values to one table and reads the file as another's.
func rewrite(t *testing.T, class, written, line, read string) ([]string, error) {
	from, err := tableOf(t, class, written)
	if err != nil {
		return nil, err
	}
	codec, err := delimited.New(from.Columns(), properties{"field.delim": ",", "collection.delim": ":"})
	check(t, err)
	batch := column.NewBatch(from.Columns())
	codec.Decoder(everyColumn(from)).Decode([]string{line}, batch)
	content, _, err := encode(from, compressing(t, nil), batch, 1)
	if err != nil {
		return nil, err
	}
	to, err := tableOf(t, class, read)
	check(t, err)
	return scan(to, everyColumn(to), save(t, t.TempDir(), "", content))
}

func TestFilesOfAnotherSchema(t *testing.T) {
	for _, c := range []struct{ name, class, written, line, read, want string }{
		{"Hive 1's names", orcSerDe, "`_col0`:int,`_col1`:string", "1,x", "b:int,a:string,c:int", `1 "x" null`},
		{"no conversion", orcSerDe, "a:array<int>", "1", "a:int", "error: column a: ORC does not support type conversion"},
		{"keys that merge", orcSerDe, "m:map<double,int>", "1.2\x031:1.7\x032:1e99\x033", "m:map<int,int>", `{1:2}`},
		{"nanoseconds", orcSerDe, "a:timestamp,b:timestamp", "1960-01-01 00:00:00.000000001,2024-01-02 03:04:05.1234567", "a:timestamp,b:timestamp", `"1960-01-01 00:00:00.000000001" "2024-01-02 03:04:05.1234567"`},
		{
			"transactional", orcSerDe, "operation:int,originalTransaction:bigint,bucket:int,rowId:bigint,currentTransaction:bigint,`row`:struct<a:int>",
			"0,1,0,0,1,5", "a:int", "error: transactional (ACID)",
		},
		{"letter case", avroSerDe, `{"name":"ID","type":"int"}`, "1", "id:bigint", `1`},
		{"narrowing", avroSerDe, "a:bigint", "1", "a:int", "error: the file has the type long where the table expects int"},
		{"unused branch", avroSerDe, "a:bigint", `\N`, "a:int", `null`},
		{"required field", avroSerDe, "a:int", "1", `{"name":"b","type":"int"}`, "error: field b: missing required field"},
		{"Sqoop's times", avroSerDe, "a:bigint", "-1", "a:timestamp", `"1969-12-31 23:59:59.999"`},
		{"microseconds", avroSerDe, `{"name":"a","type":{"type":"long","logicalType":"timestamp-micros"}}`, "1000001", "a:timestamp", `"1970-01-01 00:00:01.000001"`},
		{
			"fixed decimal", avroSerDe, `{"name":"a","type":{"type":"fixed","name":"f","size":2,"logicalType":"decimal","precision":4,"scale":2}}`,
			"/4Q=", "a:decimal(5,1)", `-1.2`,
		},
		{
			"defaults", avroSerDe, "a:int", "1",
			`{"name":"s","default":{"x":"\u00ff"},"type":{"type":"record","name":"s","fields":[{"name":"x","type":{"type":"bytes","logicalType":"decimal","precision":3,"scale":1}},{"name":"y","type":["int","null"],"default":2}]}}`,
			`{"x":-0.1,"y":2}`,
		},
		{"faulty default, unused", avroSerDe, `{"name":"a","type":"int","default":"none"} /* old */`, "1", "a:int", `1`},
		{"faulty default, used", avroSerDe, "b:int", "1", `{"name":"a","type":"int","default":"none"}`, `error: its default "none" is not a valid int`},
		{"NULL where required", avroSerDe, `{"name":"a","type":"int"}`, `\N`, "", "error: field a: it cannot be NULL"},
		{"unknown symbol", avroSerDe, `{"name":"a","type":{"type":"enum","name":"e","symbols":["A"]}}`, "B", "", `error: "B" is not one of the symbols`},
		{"union", avroSerDe, `{"name":"a","type":["int","string"]}`, "", "", "error: uniontype"},
		{"recursion", avroSerDe, `{"name":"a","type":["null","r"]}`, "", "", "error: Recursive schemas"},
		{"syntax", avroSerDe, "{\n\"name\" 1}", "", "", "error: avro.schema.literal: line 2"},
		{"field name", avroSerDe, `{"name":"a b","type":"int"}`, "", "", `error: rename "a b"`},
		{"map keys", avroSerDe, "m:map<int,int>", "", "", "error: Key of Map can only be a String"},
	} {
		t.Run(c.name, func(t *testing.T) {
			rows, err := rewrite(t, c.class, c.written, c.line, c.read)
			expect(t, rows, err, c.want)
		})
	}
}

func TestAvroSchemaURLReplacesTheColumns(t *testing.T) {
	storage := serde.Storage{
		SerDe: avroSerDe, Columns: columnsOf(t, "ignored:int"), Properties: properties{"avro.schema.url": "hdfs:///r.avsc"},
		ReadURI: func(uri string) ([]byte, error) {
			if uri != "hdfs:///r.avsc" {
				return nil, fs.ErrNotExist
			}
			return []byte("\ufeff// rows\r\n" + `{"type":"record","name":"r","doc":"a//b","fields":[{"name":"Id","type":["long","null"]}]}`), nil
		},
	}
	format, err := serde.New(storage)
	check(t, err)
	if got := types.StructOf(format.Columns()...).String(); got != "struct<id:bigint>" {
		t.Error(got)
	}
	storage.Properties["avro.schema.url"] = "hdfs:///missing.avsc"
	if _, err := serde.New(storage); !errors.Is(err, fs.ErrNotExist) || !strings.Contains(err.Error(), "missing.avsc") {
		t.Error(err)
	}
}

func TestTransactionalFoldersAreRefused(t *testing.T) {
	for _, folder := range []string{"base_0000005", "delta_0000006_0000006_0000", "delete_delta_0000007_0000007"} {
		dir := t.TempDir()
		check(t, os.Mkdir(filepath.Join(dir, folder), 0o700))
		rows, err := tryEngine(t, declare(t, "t", "a:int", "STORED AS ORC", dir)+"SELECT count(*) FROM t")
		expect(t, rows, err, "error: transactional (ACID)")
	}
}
