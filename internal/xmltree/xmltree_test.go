package xmltree

import (
	"errors"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"
)

func TestFilesAsPeopleSaveThem(t *testing.T) {
	const body = "\n<a k='x\ny'>\n<b> <!-- c -->\né<![CDATA[<]]>\n</b></a>\n"
	utf16, err := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String("<?xml version='1.0' encoding='UTF-16'?>" + body)
	if err != nil {
		t.Fatal(err)
	}
	for name, data := range map[string]string{
		"plain":   body,
		"BOM":     "\xef\xbb\xbf" + body,
		"CRLF":    strings.ReplaceAll(body, "\n", "\r\n"),
		"Latin-1": "<?xml version='1.0' encoding='ISO-8859-1'?>" + strings.ReplaceAll(body, "é", "\xe9"),
		"UTF-16":  utf16,
	} {
		root, err := Parse([]byte(data))
		if err != nil {
			t.Errorf("%s: %v", name, err)
			continue
		}
		k, _ := root.Attr("k")
		if b := root.Child("b"); k != "x y" || b.Text != "é<" || root.Line != 2 || b.Line != 4 || b.TextLine != 5 {
			t.Errorf("%s: got %q and %+v", name, k, b)
		}
	}
}

func TestRefusals(t *testing.T) {
	for text, says := range map[string]string{
		"\n<!DOCTYPE a [<!ENTITY e 'x'>]><a/>": "DOCTYPE",
		"<a/>\n<b/>":                           "after the end",
		"<a/>\nx":                              "outside the root",
		"<a>\n<b k='1' k='2'/></a>":            "twice",
		"<a>\n</b>":                            "closed by",
		"<a>\n\xe9</a>":                        "UTF-8",
		"\n" + strings.Repeat("<a>", 1e5):      "nest more than",
	} {
		_, err := Parse([]byte(text))
		if fault, ok := errors.AsType[*Error](err); !ok || fault.Line != 2 || !strings.Contains(err.Error(), says) {
			t.Errorf("%.40q: got %v, want line 2 and %q", text, err, says)
		}
	}
}
