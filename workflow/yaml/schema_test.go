package yaml

import (
	"encoding/json"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/santhosh-tekuri/jsonschema/v6"
	goyaml "go.yaml.in/yaml/v4"

	"flowd/internal/testenv"
)

// schemaNode is the part of JSON Schema that schema.json uses to describe structure.
type schemaNode struct {
	Ref                  string `json:"$ref"`
	AllOf, AnyOf         []*schemaNode
	Items                *schemaNode
	Properties           map[string]*schemaNode
	AdditionalProperties json.RawMessage
	Definitions          map[string]*schemaNode
	Enum                 []string
}

type noFiles struct{}

func (noFiles) Read(string) ([]byte, error) { return nil, fs.ErrNotExist }
func (noFiles) Stat(string) (bool, error)   { return false, fs.ErrNotExist }

var (
	keysTaken  = regexp.MustCompile(`unknown key "0000000000" in .*; it takes (.*)`)
	wordsTaken = regexp.MustCompile(`one of (.*), but is`)
)

// listed puts a value at the %s of a document, and gives the list in the reader's complaint about it.
func listed(complaint *regexp.Regexp, document, value string) []string {
	_, err := Read("workflow.yaml", fmt.Appendf(nil, document, value), noFiles{})
	if match := complaint.FindStringSubmatch(fmt.Sprint(err)); match != nil {
		return strings.Split(match[1], ", ")
	}
	return nil
}

// The reader lists the keys and the words that it takes when it meets another, which is how it is asked here.
func TestSchemaHasTheReadersKeysAndWords(t *testing.T) {
	var root schemaNode
	if err := json.Unmarshal([]byte(Schema), &root); err != nil {
		t.Fatal(err)
	}
	// compare reports whether the schema allows a mapping with fixed keys at a place.
	var compare func(node *schemaNode, place string) bool
	descend := func(node *schemaNode, place string) {
		if taken := listed(keysTaken, place, "{0000000000: a}"); !compare(node, place) && taken != nil {
			t.Errorf("at %s the schema lacks a mapping of %v", place, taken)
		}
	}
	compare = func(node *schemaNode, place string) (hasKeys bool) {
		if node.Ref != "" {
			node = root.Definitions[path.Base(node.Ref)]
		}
		for _, choice := range slices.Concat(node.AllOf, node.AnyOf) {
			hasKeys = compare(choice, place) || hasKeys
		}
		if node.Items != nil {
			descend(node.Items, fmt.Sprintf(place, "[%s]"))
		}
		if values := new(schemaNode); json.Unmarshal(node.AdditionalProperties, values) == nil {
			descend(values, fmt.Sprintf(place, "{a: %s}"))
		}
		if node.Enum != nil {
			sameWords(t, place, node.Enum, listed(wordsTaken, place, "nothing"))
		}
		var taken []string
		for key, value := range node.Properties {
			// Some keys are taken only beside another.
			taken = append(taken, listed(keysTaken, place, "{0000000000: a, "+key+": a}")...)
			descend(value, fmt.Sprintf(place, "{"+key+": %s}"))
		}
		sameWords(t, place, slices.Collect(maps.Keys(node.Properties)), taken)
		return hasKeys || node.Properties != nil
	}
	descend(&root, "%s")
}

func sameWords(t *testing.T, place string, inSchema, inReader []string) {
	set := func(words []string) []string {
		return slices.Compact(slices.Sorted(strings.FieldsSeq(strings.ToLower(strings.Join(words, " ")))))
	}
	if !slices.Equal(set(inSchema), set(inReader)) {
		t.Errorf("at %s schema.json has %v, and the reader takes %v", place, set(inSchema), set(inReader))
	}
}

func TestSchemaAcceptsTheManualsWorkflows(t *testing.T) {
	schema, err := jsonschema.NewCompiler().Compile("schema.json")
	if err != nil {
		t.Fatal(err)
	}
	validate := func(text string) error {
		var document any
		if err := goyaml.Unmarshal([]byte(text), &document); err != nil {
			return err
		}
		asJSON, err := json.Marshal(document)
		if err != nil {
			return err
		}
		if err := json.Unmarshal(asJSON, &document); err != nil {
			return err
		}
		return schema.Validate(document)
	}
	pages, _ := filepath.Glob(filepath.Join(testenv.Root(), "docs", "*.md"))
	checked := 0
	for _, page := range pages {
		text, err := os.ReadFile(page)
		if err != nil {
			t.Fatal(err)
		}
		for _, block := range regexp.MustCompile("(?s)```yaml\n(name: .*?)```").FindAllStringSubmatch(string(text), -1) {
			if checked++; validate(block[1]) != nil {
				t.Errorf("%s: %v", page, validate(block[1]))
			}
		}
	}
	if checked < 3 || validate("name: a\nsteps: {a: {shell: {comand: b}}}") == nil {
		t.Errorf("%d workflows were checked, or a misspelt key passes", checked)
	}
}
