package hadoopconf

import (
	"errors"
	"maps"
	"slices"
	"testing"

	"flowd/internal/xmltree"
)

func TestParse(t *testing.T) {
	got, err := Parse([]byte(`<?xml version="1.0"?><?xml-stylesheet href="configuration.xsl"?>
<configuration>
  <property><name> a </name><value>
    1 &lt; 2 </value><final>true</final></property>
  <property><name>empty</name><value/></property>
  <property name="b" value="2"/>
</configuration>`))
	if want := []Property{{"a", "1 < 2", 4}, {"b", "2", 6}}; err != nil || !slices.Equal(got, want) {
		t.Errorf("got %v, %v; want %v", got, err, want)
	}
}

func TestRefusals(t *testing.T) {
	for _, text := range []string{
		"\n<settings/>",
		"<configuration>\n<propery/></configuration>",
		"<configuration xmlns:xi='http://www.w3.org/2001/XInclude'>\n<xi:include href='more.xml'/></configuration>",
	} {
		_, err := Parse([]byte(text))
		if fault, ok := errors.AsType[*xmltree.Error](err); !ok || fault.Line != 2 {
			t.Errorf("%s: got %v", text, err)
		}
	}
}

func TestValuesStayText(t *testing.T) {
	want := map[string]string{"a<b": "</value> & \"x\"\ny", "é": "]]>"}
	if got, err := Parse(Format(want)); err != nil || !maps.Equal(Map(got), want) {
		t.Errorf("got %v, %v", got, err)
	}
}
