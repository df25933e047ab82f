package serde_test

import (
	"bytes"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"flowd/engine/column"
	"flowd/engine/serde"
	"flowd/engine/settings"
	"flowd/engine/syntax"
	"flowd/engine/types"
)

const (
	orcSerDe     = "org.apache.hadoop.hive.ql.io.orc.OrcSerde"
	avroSerDe    = "org.apache.hadoop.hive.serde2.avro.AvroSerDe"
	csvSerDe     = "org.apache.hadoop.hive.serde2.OpenCSVSerde"
	jsonSerDe    = "org.apache.hive.hcatalog.data.JsonSerDe"
	openXSerDe   = "org.openx.data.jsonserde.JsonSerDe"
	contribRegex = "org.apache.hadoop.hive.contrib.serde2.RegexSerDe"
	codecKey     = "mapred.output.compression.codec"
)

type properties = map[string]string

// failer is what testing and rapid have in common.
type failer interface {
	Helper()
	Fatal(...any)
}

func check(t failer, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// columnsOf reads "a:int,b:string".
func columnsOf(t failer, list string) []types.Field {
	t.Helper()
	if list == "" {
		return nil
	}
	row, err := syntax.ParseType("struct<" + list + ">")
	check(t, err)
	return row.Fields
}

func newFormat(t failer, class string, columns []types.Field, given properties) *serde.Format {
	t.Helper()
	format, err := serde.New(serde.Storage{SerDe: class, Columns: columns, Properties: given})
	check(t, err)
	return format
}

// compressing gives settings that turn compression on, if there are any others.
func compressing(t failer, values properties) *settings.Settings {
	conf := settings.New()
	for key, text := range values {
		check(t, conf.Set(key, text))
		check(t, conf.Set("hive.exec.compress.output", "true"))
	}
	return conf
}

// encode writes a batch in steps, and returns the file's content and extension.
func encode(format *serde.Format, conf *settings.Settings, batch []*column.Vector, step int) ([]byte, string, error) {
	output, err := format.Output(conf)
	if err != nil {
		return nil, "", err
	}
	var content bytes.Buffer
	writer, err := output.NewWriter(&content)
	for start := 0; start < batch[0].Len() && err == nil; start += step {
		err = writer.Write(batch, start, min(start+step, batch[0].Len()))
	}
	if err == nil {
		err = writer.Close()
	}
	return content.Bytes(), output.Extension, err
}

func save(t failer, dir, extension string, content []byte) serde.Split {
	path := filepath.Join(dir, "000000_0"+extension)
	check(t, os.WriteFile(path, content, 0o600))
	return serde.Split{File: path, End: int64(len(content)), Size: int64(len(content))}
}

func everyColumn(format *serde.Format) (projection []int) {
	for i := range format.Columns() {
		projection = append(projection, i)
	}
	return projection
}

func project[T any](all []T, projection []int) (chosen []T) {
	for _, i := range projection {
		chosen = append(chosen, all[i])
	}
	return chosen
}

// printRows gives each row's values as Hive prints nested ones, which tells NULL from "NULL".
func printRows(batch []*column.Vector, rows int) (printed []string) {
	for row := range rows {
		values := make([]string, len(batch))
		for i, v := range batch {
			values[i] = string(v.PrintJSON(nil, row))
		}
		printed = append(printed, strings.Join(values, " "))
	}
	return printed
}

func scan(format *serde.Format, projection []int, splits ...serde.Split) (printed []string, err error) {
	batch := column.NewBatch(project(format.Columns(), projection))
	for _, split := range splits {
		reader, err := format.Open(split, projection)
		if err != nil {
			return nil, err
		}
		for rows := 1; rows > 0 && err == nil; {
			rows, err = reader.Read(batch)
			printed = append(printed, printRows(batch, rows)...)
		}
		if reader.Close(); err != nil {
			return nil, err
		}
	}
	return printed, nil
}

// expect compares rows, or the error if want starts with "error: ".
func expect(t *testing.T, rows []string, err error, want string) {
	t.Helper()
	if phrase, fails := strings.CutPrefix(want, "error: "); fails {
		if err == nil || !strings.Contains(err.Error(), phrase) {
			t.Errorf("got %q and the error %v, want an error with %q", rows, err, phrase)
		}
	} else if got := strings.Join(rows, "; "); err != nil || got != want {
		t.Errorf("got  %s (error: %v)\nwant %s", got, err, want)
	}
}

func sameRows(t interface{ Fatalf(string, ...any) }, got, want []string) {
	for i := range min(len(got), len(want)) {
		if got[i] != want[i] {
			t.Fatalf("row %d is\n%s\nwant\n%s", i, got[i], want[i])
		}
	}
	if len(got) != len(want) {
		t.Fatalf("got %d rows, want %d", len(got), len(want))
	}
}
