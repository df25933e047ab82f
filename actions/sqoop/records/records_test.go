package records

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"strings"
	"testing"

	"pgregory.net/rapid"
)

func readAll(text io.Reader, format Format) (rows []string, err error) {
	for reader := NewReader(text, format); ; {
		fields, err := reader.Read()
		if errors.Is(err, io.EOF) {
			return rows, nil
		} else if err != nil {
			return rows, fmt.Errorf("line %d: %w", reader.Line, err)
		}
		rows = append(rows, fmt.Sprintf("%q", fields))
	}
}

func TestEscapedTextReadsBackAsItWasWritten(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		format := Format{
			Field: rapid.SampledFrom([]string{",", "\x01", "þ"}).Draw(t, "field"), Escape: `\`,
			Record:  rapid.SampledFrom([]string{"\n", "ý"}).Draw(t, "record"),
			Enclose: rapid.SampledFrom([]string{"", `"`}).Draw(t, "enclose"), AlwaysEnclose: rapid.Bool().Draw(t, "always"),
		}
		value := rapid.Map(rapid.StringOf(rapid.RuneFrom([]rune("a ,\x01þýé\n\"\\"))), func(s string) []byte { return []byte(s) })
		var text bytes.Buffer
		var want []string
		writer := NewWriter(&text, format, make([]bool, 3))
		for _, row := range rapid.SliceOf(rapid.SliceOfN(value, 1, 3)).Draw(t, "rows") {
			if want = append(want, fmt.Sprintf("%q", row)); writer.Write(row) != nil {
				t.Fatal("write")
			}
		}
		flushErr := writer.Flush()
		if got, err := readAll(&text, format); err != nil || flushErr != nil || fmt.Sprint(got) != fmt.Sprint(want) {
			t.Fatalf("got %v, %v; want %v", got, err, want)
		}
	})
}

func TestReader(t *testing.T) {
	for text, want := range map[string]string{
		"\uFEFFa,\"b\"\r\nc\rd,\r\n":         `[["a" "b"] ["c\rd" ""]] <nil>`,
		"\xff\xfea\x00,\x00\xe9\x00":         `[["a" "é"]] <nil>`,
		"a\n\"b\nc":                          `[["a"]] line 2: Can't parse input data: nothing closes the " that opens field 1`,
		"\"a\nb\"\n\"a\"b":                   `[["a\nb"]] line 3: Can't parse input data: field 1 goes on after its closing "`,
		"1,a\r2,b\r":                         `[] line 1: Can't parse input data: its lines end with a carriage return alone; give --input-lines-terminated-by '\r'`,
		`a\`:                                 `[] line 1: Can't parse input data: the file ends with the escape character`,
		strings.Repeat("x", MaxRecordSize+1): `[] line 1: Can't parse input data: the record is longer than 64 MiB`,
	} {
		rows, err := readAll(strings.NewReader(text), Format{Field: ",", Record: "\n", Enclose: `"`, Escape: `\`})
		if got := fmt.Sprint(rows, " ", err); got != want {
			t.Errorf("%.20q gives %.200s, want %s", text, got, want)
		}
	}
}
