package properties

import (
	"errors"
	"maps"
	"testing"

	"pgregory.net/rapid"
)

func TestParse(t *testing.T) {
	for text, want := range map[string]map[string]string{
		"a=1\r\nb : 2 \rc 3\n\td\n":      {"a": "1", "b": "2 ", "c": "3", "d": ""},
		"# x=1 \\\n! y=2\nz==3#4":        {"z": "=3#4"},
		"a=1,\\\n   # 2\nb=\\\\\nc=3\\":  {"a": "1,# 2", "b": `\`, "c": "3"},
		"k\\\n ey=v\na=1\na=2":           {"key": "v", "a": "2"},
		`a\ b\=c=\u00e9\ud83d\ude00\t\q`: {"a b=c": "é😀\tq"},
		"=====\n":                        {"": "===="},
	} {
		if got, err := Parse(text); err != nil || !maps.Equal(got, want) {
			t.Errorf("%q: got %q, %v; want %q", text, got, err, want)
		}
	}
}

func TestBadEscape(t *testing.T) {
	for _, text := range []string{"a=1\ndir=C:\\users", "a=1\nb=\\u12"} {
		_, err := Parse(text)
		if fault, ok := errors.AsType[*Error](err); !ok || fault.Line != 2 || !errors.Is(err, ErrEscape) {
			t.Errorf("%q: got %v", text, err)
		}
	}
}

func TestRoundTrip(t *testing.T) {
	text := rapid.StringOf(rapid.RuneFrom([]rune("au0 \t\f\r\n\\=:#!é😀")))
	rapid.Check(t, func(t *rapid.T) {
		want := rapid.MapOf(text, text).Draw(t, "values")
		if got, err := Parse(Format(want)); err != nil || !maps.Equal(got, want) {
			t.Fatalf("got %q, %v", got, err)
		}
	})
}
