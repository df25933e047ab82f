package api

import (
	"encoding/json"

	"github.com/danielgtaylor/huma/v2"

	"flowd/internal/service"
)

// Source says where a workflow's definition is, and gives its parameters.
type Source struct {
	App            string            `json:"app,omitempty" doc:"A folder or definition file on the server, or a mounted URI"`
	PropertiesFile string            `json:"properties_file,omitempty" doc:"A job.properties on the server"`
	Definition     string            `json:"definition,omitempty" doc:"The text of a YAML or Oozie workflow"`
	Files          map[string]string `json:"files,omitempty" doc:"The scripts that the definition names"`
	Params         Params            `json:"params,omitempty"`
}

func (s Source) forService() service.Source {
	return service.Source{
		App: s.App, PropertiesFile: s.PropertiesFile, Definition: s.Definition, Files: s.Files, Params: s.Params,
	}
}

// Params are parameters or job properties. A JSON number or boolean counts as its text.
type Params map[string]string

// Schema describes the type to huma.
func (Params) Schema(huma.Registry) *huma.Schema {
	scalar := &huma.Schema{AnyOf: []*huma.Schema{{Type: huma.TypeString}, {Type: huma.TypeNumber}, {Type: huma.TypeBoolean}}}
	return &huma.Schema{Type: huma.TypeObject, AdditionalProperties: scalar}
}

// UnmarshalJSON keeps a number's digits as they were written.
func (p *Params) UnmarshalJSON(data []byte) error {
	var values map[string]json.RawMessage
	if err := json.Unmarshal(data, &values); err != nil {
		return err
	}
	*p = make(Params, len(values))
	for name, value := range values {
		var text string
		if json.Unmarshal(value, &text) != nil {
			text = string(value)
		}
		(*p)[name] = text
	}
	return nil
}
