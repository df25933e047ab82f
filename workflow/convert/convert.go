// Package convert writes an Oozie workflow in YAML, or names what keeps it from being written.
package convert

import (
	"bytes"
	"errors"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	goyaml "go.yaml.in/yaml/v4"

	"flowd/workflow"
	"flowd/workflow/el"
	"flowd/workflow/yaml"
)

// Result is a workflow in YAML. Its paths start at the folder of the original.
type Result struct {
	YAML []byte
	// Notes tell what was left out, or now behaves in another way.
	Notes []workflow.Problem
}

// ErrNoEquivalent matches the error for a workflow that YAML cannot express. Each cause is a line of its text.
var ErrNoEquivalent = errors.New("YAML has no equivalent for these parts; flowd runs the application as it is")

type converter struct {
	*workflow.Workflow
	scope workflow.Scope
	// params and steps are the mappings of those names, and declared tells which parameters are in the former.
	params, steps *goyaml.Node
	declared      map[string]bool
	// line is where the part at hand is.
	line            int
	notes, blockers workflow.Problems
}

// ToYAML converts a workflow that was read from Oozie's XML. Its properties become the defaults of the parameters.
func ToYAML(w *workflow.Workflow) (*Result, error) {
	c := &converter{Workflow: w, scope: w.Scope(el.Job{}), params: mapping(), steps: mapping(), declared: map[string]bool{}}
	for _, param := range w.Params {
		c.line = param.Position.Line
		c.declare(param.Name)
	}
	c.sla(w.SLA)
	c.graph()
	c.line = 0
	for _, name := range slices.Sorted(maps.Keys(w.Submitted)) {
		if strings.HasPrefix(name, "oozie.") && !strings.HasSuffix(name, ".application.path") && name != "oozie.use.system.libpath" {
			c.notef("the job property %s is not in the file; give it with -D where it is needed", name)
		}
	}
	if len(c.steps.Content) == 0 && len(c.blockers) == 0 {
		c.blockf("a workflow without an action")
	}
	root := mapping()
	put(root, "name", scalar(c.name()))
	put(root, "params", c.params)
	put(root, "steps", c.steps)
	text, err := encode(root)
	if err == nil && len(c.blockers) == 0 {
		// The reader has the last word on what YAML can say.
		if _, refusal := yaml.Read("workflow.yaml", text, everyFile{}); refusal != nil {
			c.blockf("what would be written is refused: %v", refusal)
		}
	}
	if err != nil {
		return nil, err
	}
	if len(c.blockers) > 0 {
		return nil, fmt.Errorf("%w:\n%s", ErrNoEquivalent, c.blockers.Err().Error())
	}
	result := &Result{YAML: text}
	for _, note := range c.notes {
		result.Notes = append(result.Notes, *note)
	}
	return result, nil
}

var notInName = regexp.MustCompile(`[^\pL\pN_.-]+`)

func (c *converter) name() string {
	name := strings.Trim(notInName.ReplaceAllString(c.Name, "-"), "-.")
	if name = strings.ToValidUTF8(name[:min(len(name), workflow.MaxNameLength)], ""); name == "" {
		name = "workflow"
	}
	if name != c.Name {
		c.notef("the name %q becomes %s", c.Name, name)
	}
	return name
}

func (c *converter) sla(sla *workflow.SLA) {
	if sla != nil {
		c.line = sla.Position.Line
		c.blockf("an SLA that counts from its own nominal-time; in YAML, sla counts from the schedule")
	}
}

func (c *converter) position() workflow.Position {
	return workflow.Position{File: c.Snapshot.Definition, Line: c.line}
}

func (c *converter) blockf(format string, args ...any) {
	c.blockers.Add(c.position().Problemf("", format, args...))
}

// notef makes a note, once for the workflow.
func (c *converter) notef(format string, args ...any) {
	note := c.position().Problemf("", format, args...)
	if !slices.ContainsFunc(c.notes, func(other *workflow.Problem) bool { return other.Message == note.Message }) {
		c.notes = append(c.notes, note)
	}
}

// everyFile is a folder that holds whatever is asked for.
type everyFile struct{}

func (everyFile) Read(string) ([]byte, error) { return nil, nil }
func (everyFile) Stat(string) (bool, error)   { return true, nil }

// sectionStart finds the lines that get an empty one above them: the sections, and every step but the first.
var sectionStart = regexp.MustCompile(`^(params|steps):|^  \S`)

func encode(root *goyaml.Node) ([]byte, error) {
	dense, err := goyaml.Dump(root, goyaml.WithIndent(2), goyaml.WithLineWidth(-1), goyaml.WithCompactSeqIndent(false))
	var out bytes.Buffer
	inParams, previous := false, ""
	for line := range strings.Lines(string(dense)) {
		if line[0] != ' ' && line != "\n" {
			inParams = line == "params:\n"
		}
		if sectionStart.MatchString(line) && (line[0] != ' ' || !inParams && previous != "steps:\n") {
			out.WriteByte('\n')
		}
		out.WriteString(line)
		previous = line
	}
	return out.Bytes(), err
}

func mapping() *goyaml.Node { return &goyaml.Node{Kind: goyaml.MappingNode} }

// scalar makes a text. The reader takes values as they are written, so only what YAML reads as nothing needs quotes.
func scalar(value string) *goyaml.Node {
	node := &goyaml.Node{Kind: goyaml.ScalarNode, Value: value}
	switch {
	case strings.Contains(value, "\n"):
		node.Style = goyaml.LiteralStyle
	case slices.Contains([]string{"", "~", "null", "<<"}, strings.ToLower(value)):
		node.Style = goyaml.DoubleQuotedStyle
	}
	return node
}

// inline puts a collection on one line if it is short.
func inline(node *goyaml.Node) *goyaml.Node {
	const width = 70
	size := 0
	for _, item := range node.Content {
		if size += len(item.Value) + len(", "); item.Kind != goyaml.ScalarNode || item.Style == goyaml.LiteralStyle || size > width {
			return node
		}
	}
	node.Style = goyaml.FlowStyle
	return node
}

func list(values ...string) *goyaml.Node {
	node := &goyaml.Node{Kind: goyaml.SequenceNode}
	for _, value := range values {
		node.Content = append(node.Content, scalar(value))
	}
	return inline(node)
}

// put adds a key, or replaces its value. It leaves out nil and an empty collection.
func put(to *goyaml.Node, key string, value *goyaml.Node) {
	if value == nil || value.Kind != goyaml.ScalarNode && len(value.Content) == 0 {
		return
	}
	if old := get(to, key); old != nil {
		*old = *value
		return
	}
	to.Content = append(to.Content, scalar(key), value)
}

func get(from *goyaml.Node, key string) *goyaml.Node {
	for pair := range slices.Chunk(from.Content, 2) {
		if pair[0].Value == key {
			return pair[1]
		}
	}
	return nil
}
