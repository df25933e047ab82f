package serde_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"flowd/engine/serde"
)

// everyType avoids the one shape that text cannot tell apart: a struct whose only field is NULL.
const everyType = "b:boolean,t:tinyint,h:smallint,i:int,l:bigint,f:float,d:double,m:decimal(9,2),w:decimal(38,10)," +
	"s:string,v:varchar(5),c:char(4),y:binary,dt:date,ts:timestamp,kv:map<string,int>,st:struct<x:int,y:struct<p:string,q:date>>"

// everyShape adds arrays, in which text confuses a lone NULL element with a NULL array.
const everyShape = everyType + ",a:array<string>,deep:array<struct<k:map<string,array<bigint>>,n:decimal(20,0)>>"

type variant struct {
	class, columns string
	table, session properties
}

func (v variant) String() string {
	return fmt.Sprint(v.class[strings.LastIndex(v.class, ".")+1:], v.table, v.session[codecKey], v.session["avro.output.codec"])
}

func variants() []variant {
	all := []variant{
		{"", everyType, nil, nil},
		{"", everyType, properties{"field.delim": "-87", "escape.delim": `\`}, nil},
		{"org.apache.hadoop.hive.serde2.MultiDelimitSerDe", everyType, properties{"field.delim": "~|"}, nil},
		{jsonSerDe, everyShape, nil, nil},
		{openXSerDe, everyShape, properties{"mapping.s": "other"}, nil},
		{avroSerDe, everyShape, nil, nil},
	}
	for _, codec := range []string{"Gzip", "Default", "BZip2", "Snappy", "Lz4", "ZStandard"} {
		all = append(all, variant{"", everyType, nil, properties{codecKey: "org.apache.hadoop.io.compress." + codec + "Codec"}})
	}
	for _, codec := range []string{"NONE", "zlib", "SNAPPY", "LZ4", "ZSTD"} {
		all = append(all, variant{orcSerDe, everyShape, properties{"orc.compress": codec, "orc.stripe.size": "100000"}, nil})
	}
	for _, codec := range []string{"deflate", "snappy", "zstandard"} {
		all = append(all, variant{avroSerDe, everyShape, nil, properties{"avro.output.codec": codec}})
	}
	return all
}

func TestRowsComeBackWhateverTheSplitsAndProjection(t *testing.T) {
	dir := t.TempDir()
	rapid.Check(t, func(t *rapid.T) {
		v := rapid.SampledFrom(variants()).Draw(t, "variant")
		format := newFormat(t, v.class, columnsOf(t, v.columns), v.table)
		rows := rapid.SampledFrom([]int{0, 1, 9, 300, 2500}).Draw(t, "rows")
		batch := sample(rapid.Uint64().Draw(t, "seed"), format.Columns(), rows)
		content, extension, err := encode(format, compressing(t, v.session), batch, rapid.IntRange(1, 3000).Draw(t, "step"))
		check(t, err)

		splits := []serde.Split{save(t, dir, extension, content)}
		for extension == "" && splits[0].End > 1 && len(splits) < 4 {
			rest := splits[0]
			rest.Start = rapid.Int64Range(1, rest.End-1).Draw(t, "cut")
			splits[0].End = rest.Start
			splits = slices.Insert(splits, 1, rest)
		}
		if len(content) == 0 {
			splits = nil
		}
		projection := rapid.Permutation(everyColumn(format)).Draw(t, "order")
		projection = projection[:rapid.IntRange(0, len(projection)).Draw(t, "width")]
		got, err := scan(format, projection, splits...)
		check(t, err)
		sameRows(t, got, printRows(project(batch, projection), rows))
	})
}

func TestLargeFilesAreSplit(t *testing.T) {
	for class, table := range map[string]properties{
		"": {"skip.header.line.count": "0"}, avroSerDe: nil, orcSerDe: {"orc.compress": "NONE", "orc.stripe.size": "2000000"},
	} {
		format := newFormat(t, class, columnsOf(t, "n:int,y:binary"), table)
		batch := sample(1, format.Columns(), 12000)
		for row := range batch[1].Strings {
			batch[1].Strings[row], batch[1].Nulls[row] = strings.Repeat("x", row%1000), false
		}
		content, _, err := encode(format, compressing(t, nil), batch, 1000)
		check(t, err)
		whole := save(t, t.TempDir(), "", content)
		splits, err := format.Splits(whole.File, whole.Size)
		check(t, err)
		if len(splits) < 2 {
			t.Errorf("%s: %d bytes make the splits %v", class, whole.Size, splits)
		}
		got, err := scan(format, []int{0, 1}, splits...)
		check(t, err)
		sameRows(t, got, printRows(batch, 12000))
	}
}

func TestDamagedFilesGiveErrors(t *testing.T) {
	dir := t.TempDir()
	for _, v := range variants() {
		format := newFormat(t, v.class, columnsOf(t, v.columns), v.table)
		content, extension, err := encode(format, compressing(t, v.session), sample(7, format.Columns(), 20), 20)
		check(t, err)
		if extension == "" && v.class != orcSerDe && v.class != avroSerDe {
			continue // any bytes are text
		}
		for size := 1; size < len(content); size += 1 + len(content)/25 {
			split := save(t, dir, extension, content[:size])
			if rows, err := scan(format, everyColumn(format), split); err == nil || !strings.Contains(err.Error(), split.File) {
				t.Errorf("%s cut to %d of %d bytes: %d rows and the error %v", v, size, len(content), len(rows), err)
			}
		}
		// A changed byte may go unnoticed where there is no checksum, but must not panic or hang.
		for at := 0; at < len(content); at += 1 + len(content)/150 {
			changed := slices.Clone(content)
			changed[at] ^= byte(1 + at*37%255)
			split := save(t, dir, extension, changed)
			if _, err := scan(format, everyColumn(format), split); err != nil && !strings.Contains(err.Error(), split.File) {
				t.Errorf("%s changed at %d: the error lacks the file: %v", v, at, err)
			}
		}
	}
}
