package api

import (
	"bytes"
	"crypto/sha256"
	_ "embed"
	"encoding/base64"
	"html/template"
	"maps"
	"net/http"
	"path"
	"slices"
	"strings"

	"github.com/danielgtaylor/huma/v2"
)

var (
	//go:embed reference.html
	referencePage string
	//go:embed reference.css
	referenceStyle string
)

// reference serves a page made from the OpenAPI description. It has no script, and loads nothing.
func (s *server) reference(w http.ResponseWriter, _ *http.Request) {
	spec := s.api.OpenAPI()
	var operations []*huma.Operation
	for _, path := range slices.Sorted(maps.Keys(spec.Paths)) {
		item := spec.Paths[path]
		operations = append(operations, item.Get, item.Post, item.Put, item.Patch, item.Delete)
	}
	page, err := template.New("").Funcs(template.FuncMap{"type": typeOf, "has": slices.Contains[[]string]}).Parse(referencePage)
	var html bytes.Buffer
	if err == nil {
		err = page.Execute(&html, struct {
			Style      template.CSS
			Prefix     string
			Operations []*huma.Operation
			Schemas    map[string]*huma.Schema
		}{
			template.CSS(referenceStyle), Prefix,
			slices.DeleteFunc(operations, func(op *huma.Operation) bool { return op == nil }), spec.Components.Schemas.Map(),
		})
	}
	if err != nil {
		WriteProblem(w, http.StatusInternalServerError, err)
		return
	}
	hash := sha256.Sum256([]byte(referenceStyle))
	w.Header().Set("Content-Type", "text/html; charset=utf-8")
	w.Header().Set("Content-Security-Policy",
		"default-src 'none'; img-src data:; frame-ancestors 'none'; style-src 'sha256-"+base64.StdEncoding.EncodeToString(hash[:])+"'")
	_, _ = html.WriteTo(w) // the browser may be gone
}

// typeWords describes a schema in words, which end with the name of another schema if it refers to one.
type typeWords struct{ Words, Schema string }

func typeOf(schema *huma.Schema) typeWords {
	inside := func(words string, of *huma.Schema) typeWords {
		inner := typeOf(of)
		return typeWords{words + inner.Words, inner.Schema}
	}
	var choices []string
	for _, choice := range schema.AnyOf {
		choices = append(choices, choice.Type)
	}
	for _, choice := range schema.Enum {
		if word, ok := choice.(string); ok {
			choices = append(choices, `"`+word+`"`)
		}
	}
	switch values, isMap := schema.AdditionalProperties.(*huma.Schema); {
	case schema.Ref != "":
		return typeWords{Schema: path.Base(schema.Ref)}
	case schema.Items != nil:
		return inside("list of ", schema.Items)
	case isMap:
		return inside("map of ", values)
	case choices != nil:
		return typeWords{Words: strings.Join(choices, " or ")}
	case schema.Format == "date-time":
		return typeWords{Words: "time (RFC 3339)"}
	}
	return typeWords{Words: schema.Type}
}
