package oozie

import (
	"regexp"
	"slices"
	"strings"

	"flowd/internal/suggest"
	"flowd/internal/xmltree"
	"flowd/workflow"
)

const namespacePrefix = "uri:oozie:"

// versions lists the published versions of each schema.
var versions = map[string]string{
	"workflow":      "0.1 0.2 0.2.5 0.3 0.4 0.4.5 0.5 1.0",
	"coordinator":   "0.1 0.2 0.3 0.4 0.5",
	"bundle":        "0.1 0.2",
	"sla":           "0.1 0.2",
	"hive-action":   "0.2 0.3 0.4 0.5 0.6 1.0",
	"hive2-action":  "0.1 0.2 1.0",
	"shell-action":  "0.1 0.2 0.3 1.0",
	"sqoop-action":  "0.2 0.3 0.4 1.0",
	"spark-action":  "0.1 0.2 1.0",
	"distcp-action": "0.1 0.2 1.0",
	"email-action":  "0.1 0.2",
	"ssh-action":    "0.1 0.2",
	"git-action":    "1.0",
}

const (
	launched = "job-tracker|resource-manager? name-node? prepare? launcher? job-xml* configuration? "
	shipped  = " file* archive*"
)

// shapes says what each element may hold, in any order and in any version of its schema. A word is a
// child or an @attribute, a|b allows only one of them, and ? * + count as in a regular expression. An
// element that is not listed holds only text. A key parent/name is for an element in one parent.
var shapes = map[string]string{
	"workflow-app":        "@name parameters? global? credentials? start decision* fork* join* kill* action* end",
	"parameters":          "property*",
	"parameters/property": "name value? description?",
	"global":              "job-tracker|resource-manager? name-node? launcher? job-xml* configuration?",
	"credentials":         "credential*",
	"credential":          "@name @type property*",
	"configuration":       "property*",
	"property":            "name value description?",
	"launcher":            "memory.mb* vcores* java-opts* env* queue* sharelib* view-acl* modify-acl*",

	"info": "nominal-time should-start? should-end max-duration? alert-events? alert-contact? notification-msg? upstream-apps? " +
		"app-name? parent-client-id? parent-sla-id? dev-contact? qa-contact? se-contact? alert-frequency? alert-percentage?",

	"start":    "@to",
	"end":      "@name",
	"decision": "@name switch",
	"switch":   "case+ default",
	"case":     "@to #text",
	"default":  "@to",
	"fork":     "@name path+",
	"path":     "@start",
	"join":     "@name @to",
	"kill":     "@name message",
	"action":   "@name @cred? @retry-max? @retry-interval? @retry-policy? ok error",
	"ok":       "@to",
	"error":    "@to",

	"prepare": "delete* mkdir*",
	"delete":  "@path @skip-trash?",
	"mkdir":   "@path",
	"touchz":  "@path",
	"move":    "@source @target",
	"chmod":   "@path @permissions @dir-files? recursive?",
	"chgrp":   "@path @group @dir-files? recursive?",
	"setrep":  "@path @replication-factor",

	"recursive":               "",
	"capture-output":          "",
	"propagate-configuration": "",

	"fs":           "name-node? job-xml* configuration? delete* mkdir* move* chmod* touchz* chgrp* setrep*",
	"sub-workflow": "app-path propagate-configuration? configuration?",
	"email":        "to cc? bcc? subject body content_type? attachment?",
	"ssh":          "host command args|arg* capture-output?",
	"hive":         launched + "script|query param* argument*" + shipped,
	"hive2":        launched + "jdbc-url password? script|query param* argument*" + shipped,
	"shell":        launched + "exec argument* env-var* capture-output?" + shipped,
	"sqoop":        launched + "command|arg+" + shipped,
	"java":         launched + "main-class java-opts|java-opt* arg* capture-output?" + shipped,
	"spark":        launched + "master mode? name class? jar spark-opts? arg*" + shipped,
	"distcp":       launched + "java-opts? arg*",
	"git":          launched + "git-uri branch? key-path? destination-uri",
	"pig":          launched + "script param* argument*" + shipped,
	"map-reduce":   launched + "streaming|pipes? config-class?" + shipped,
	"streaming":    "mapper? reducer? record-reader? record-reader-mapping* env*",
	"pipes":        "map? reduce? inputformat? partitioner? writer? program?",
}

// single names the children that cannot repeat even where their alternative can.
var single = []string{"sqoop/command", "java/java-opts", "data-in/start-instance"}

// shape is a parsed entry of shapes.
type shape struct {
	attributes, children []term
	text                 bool
}

type term struct {
	names              []string
	required, repeated bool
}

func parseShape(words string) *shape {
	s := &shape{}
	for word := range strings.FieldsSeq(words) {
		count := word[len(word)-1]
		t := term{
			names:    strings.Split(strings.Trim(word, "@?*+"), "|"),
			required: count != '?' && count != '*',
			repeated: count == '*' || count == '+',
		}
		switch word[0] {
		case '#':
			s.text = true
		case '@':
			s.attributes = append(s.attributes, t)
		default:
			s.children = append(s.children, t)
		}
	}
	return s
}

func termFor(terms []term, name string) int {
	return slices.IndexFunc(terms, func(t term) bool { return slices.Contains(t.names, name) })
}

// hintAmong suggests one of the terms' names, or else lists them.
func hintAmong(name string, terms []term) string {
	var names []string
	for _, t := range terms {
		names = append(names, t.names...)
	}
	if hint := suggest.Hint(name, names); hint != "" || len(names) == 0 {
		return hint
	}
	return "; it takes " + strings.Join(names, ", ")
}

// schema checks a document against shapes.
type schema struct {
	file     string
	kind     Kind
	parsed   map[string]*shape
	problems workflow.Problems
}

func newSchema(file string, kind Kind) *schema {
	return &schema{file: file, kind: kind, parsed: map[string]*shape{}}
}

func (s *schema) checkRoot(root *xmltree.Element) error {
	switch kind, known := kindOfRoot(root); {
	case known && kind != s.kind && s.kind == Workflow:
		s.problemf(root, "this is a %s, but a workflow is needed here; 'flowd deploy' schedules a %[1]s", kind)
	case known && kind != s.kind:
		s.problemf(root, "this is a %s, but a %s is needed here", kind, s.kind)
	case !known:
		s.problemf(root, "the root element is <%s>, not <%s>", root.Name, s.kind.root())
	case s.inSchema(root, string(kind)):
		s.check("", root)
	}
	return s.problems.Err()
}

func (s *schema) problemf(at *xmltree.Element, format string, args ...any) {
	s.problems.Add(workflow.Position{File: s.file, Line: at.Line}.Problemf(CodeSchema, format, args...))
}

// inSchema checks that an element's namespace is a version of a schema.
func (s *schema) inSchema(e *xmltree.Element, name string) bool {
	prefix, known := namespacePrefix+name+":", strings.Fields(versions[name])
	if version, ok := strings.CutPrefix(e.Space, prefix); ok && slices.Contains(known, version) {
		return true
	}
	s.problemf(e, "<%s> is in the namespace %q; it needs xmlns=\"%sV\", where V is one of %s", e.Name, e.Space, prefix, strings.Join(known, ", "))
	return false
}

func (s *schema) shapeOf(parent, name string) *shape {
	words := "#text"
	for _, table := range []map[string]string{shapes, kindShapes[s.kind]} {
		for _, key := range []string{name, parent + "/" + name} {
			if listed, found := table[key]; found {
				words = listed
			}
		}
	}
	if s.parsed[words] == nil {
		s.parsed[words] = parseShape(words)
	}
	return s.parsed[words]
}

func (s *schema) check(parent string, e *xmltree.Element) {
	shape := s.shapeOf(parent, e.Name)
	s.checkAttributes(e, shape)
	if s.kind == Coordinator {
		s.checkData(parent, e)
	}
	if e.Text != "" && !shape.text {
		s.problems.Add(workflow.Position{File: s.file, Line: e.TextLine}.Problemf(CodeSchema, "<%s> cannot hold text, but has %.40q", e.Name, e.Text))
	}
	first := make([]*xmltree.Element, len(shape.children))
	var others []*xmltree.Element
	for _, child := range e.Children {
		i := termFor(shape.children, child.Name)
		switch {
		case isSLA(child) && (e.Name == "action" || e.Name == "workflow-app"):
			if s.inSchema(child, "sla") {
				s.check(e.Name, child)
			}
			continue
		case i < 0:
			others = append(others, child)
			continue
		case child.Space != e.Space:
			s.problemf(child, "<%s> is in the namespace %q, but belongs in its parent's, %q", child.Name, child.Space, e.Space)
		case first[i] == nil:
		case first[i].Name != child.Name:
			s.problemf(child, "<%s> takes <%s> or <%s>, not both", e.Name, first[i].Name, child.Name)
		case !shape.children[i].repeated || slices.Contains(single, e.Name+"/"+child.Name):
			s.problemf(child, "<%s> takes only one <%s>, and has one at line %d", e.Name, child.Name, first[i].Line)
		}
		first[i] = child
		s.check(e.Name, child)
	}
	if e.Name == "action" && s.kind == Workflow {
		others = s.checkAction(e, others)
	}
	for _, child := range others {
		s.problemf(child, "unknown element <%s> in <%s>%s", child.Name, e.Name, hintAmong(child.Name, shape.children))
	}
	for i, t := range shape.children {
		if t.required && first[i] == nil && len(others) == 0 {
			s.problemf(e, "<%s> needs <%s>", e.Name, strings.Join(t.names, "> or <"))
		}
	}
}

var nodeName = regexp.MustCompile(`^[A-Za-z_][A-Za-z0-9_-]*$`)

func (s *schema) checkAttributes(e *xmltree.Element, shape *shape) {
	misspelt := false
	for _, attr := range e.Attrs {
		name := attr.Name.Local
		namesNode := name == "to" || name == "start" || name == "name" && e.Name != "workflow-app" && e.Name != "credential"
		switch {
		case attr.Name.Space != "": // Such as xsi:schemaLocation.
		case termFor(shape.attributes, name) < 0:
			s.problemf(e, "unknown attribute %s in <%s>%s", name, e.Name, hintAmong(name, shape.attributes))
			misspelt = true
		case namesNode && s.kind == Workflow && !nodeName.MatchString(attr.Value):
			s.problemf(e, "%q cannot be the name of a node: use a letter or _, then letters, digits, _ and -", attr.Value)
		}
	}
	for _, t := range shape.attributes {
		if _, found := e.Attr(t.names[0]); t.required && !found && !misspelt {
			s.problemf(e, "<%s> needs the attribute %s", e.Name, t.names[0])
		}
	}
}

// checkAction checks the child that says what an action does, and gives the rest of the children.
func (s *schema) checkAction(action *xmltree.Element, children []*xmltree.Element) []*xmltree.Element {
	if len(children) == 0 {
		s.problemf(action, "<action> needs an element that says what it does, such as <hive> or <shell>")
		return nil
	}
	e := children[0]
	_, known := actionReaders[e.Name]
	_, ownSchema := versions[e.Name+"-action"]
	switch {
	case !known && e.Space != "" && !strings.HasPrefix(e.Space, namespacePrefix):
		// A site's own action type. It is refused later, with a code of its own.
	case !known:
		s.problemf(e, "unknown action <%s>%s", e.Name, actionHint(e.Name))
	case !ownSchema && e.Space != action.Space:
		s.problemf(e, "<%s> is in the namespace %q, but belongs in the workflow's; remove its xmlns", e.Name, e.Space)
	case !ownSchema || e.Name == "ssh" && e.Space == namespacePrefix+"workflow:0.1" || s.inSchema(e, e.Name+"-action"):
		s.check(action.Name, e)
	}
	return children[1:]
}
