package xmltree

import (
	"encoding/xml"
	"strings"
)

var (
	textEscaper      = strings.NewReplacer("&", "&amp;", "<", "&lt;", ">", "&gt;", "\r", "&#xD;")
	attributeEscaper = strings.NewReplacer("&", "&amp;", "<", "&lt;", `"`, "&quot;", "\r", "&#xD;", "\n", "&#xA;", "\t", "&#x9;")
)

// String writes the element as indented XML. Attributes that have a namespace are left out.
func (e *Element) String() string {
	var out strings.Builder
	e.format(&out, "", "")
	return out.String()
}

func (e *Element) format(out *strings.Builder, indent, outerSpace string) {
	out.WriteString("<" + e.Name)
	attrs := e.Attrs
	if e.Space != outerSpace {
		attrs = append([]xml.Attr{{Name: xml.Name{Local: "xmlns"}, Value: e.Space}}, attrs...)
	}
	for _, attr := range attrs {
		if attr.Name.Space == "" {
			out.WriteString(" " + attr.Name.Local + `="` + attributeEscaper.Replace(attr.Value) + `"`)
		}
	}
	if e.Text == "" && len(e.Children) == 0 {
		out.WriteString(" />")
		return
	}
	out.WriteString(">" + textEscaper.Replace(e.Text))
	for _, child := range e.Children {
		out.WriteString("\n  " + indent)
		child.format(out, indent+"  ", e.Space)
	}
	if len(e.Children) > 0 {
		out.WriteString("\n" + indent)
	}
	out.WriteString("</" + e.Name + ">")
}
