package convert

import (
	"regexp"
	"slices"
	"strings"

	goyaml "go.yaml.in/yaml/v4"

	"flowd/workflow"
	"flowd/workflow/el"
)

var (
	propertyReference = regexp.MustCompile(`\$\{([^}$ ]+)\}`)
	confCall          = regexp.MustCompile(`wf:conf\(\s*['"]([^'"]+)['"]\s*\)`)
	notInIdentifier   = regexp.MustCompile(`[^\pL\pN]+`)
	// takenNames have another meaning in YAML. A shell step gets each parameter as an environment variable.
	takenNames = []string{workflow.ScheduleObject, workflow.RunObject, workflow.StepsObject, workflow.ItemObject, "PATH"}
)

func identifier(text string) string {
	name := strings.Trim(notInIdentifier.ReplaceAllString(text, "_"), "_")
	if !el.IsName(name) {
		name = "value_" + name
	}
	return name
}

// paramName is what a property is called as a parameter.
func paramName(property string) string {
	if el.IsName(property) {
		return property
	}
	return identifier(property)
}

// declare makes a property a parameter, after those that its value refers to.
func (c *converter) declare(property string) {
	if c.declared[property] || el.IsConstant(property) || property == workflow.UserProperty {
		return
	}
	c.declared[property] = true
	name := paramName(property)
	if _, clash := c.Properties[name]; slices.Contains(takenNames, name) || clash && name != property {
		c.blockf("a property named %s, since %s means something else in YAML; rename it", property, name)
	} else if name != property {
		c.notef("the property %s becomes the parameter %s", property, name)
	}
	param, declared := mapping(), workflow.Param{}
	if i := slices.IndexFunc(c.Params, func(p workflow.Param) bool { return p.Name == property }); i >= 0 {
		declared = c.Params[i]
	}
	switch value, given := c.Properties[property]; {
	case given && c.ShownProperties()[property] != value:
		put(param, "secret", scalar("true"))
		c.notef("%s is secret, so its value is not in the file; give it with -D or -c", name)
	case given:
		put(param, "default", scalar(c.defaultOf(property)))
	case declared.Default != nil:
		put(param, "default", scalar(""))
	default:
		put(param, "type", scalar(string(workflow.StringParam)))
	}
	if declared.Description != "" {
		put(param, "description", scalar(strings.Join(strings.Fields(declared.Description), " ")))
	}
	put(c.params, name, inline(param))
}

// defaultOf keeps a property's references to others, so that a new value for one still reaches it.
func (c *converter) defaultOf(property string) string {
	written, submitted := c.Submitted[property]
	if expanded := c.Properties[property]; !submitted || strings.TrimSpace(written) == "" || strings.Contains(expanded, "${") {
		return escape(expanded)
	}
	return propertyReference.ReplaceAllStringFunc(strings.TrimSpace(written), func(reference string) string {
		return "${" + c.reference(reference[len("${"):len(reference)-1]) + "}"
	})
}

// reference gives the expression for a property that has a value.
func (c *converter) reference(property string) string {
	if property == workflow.UserProperty {
		return "wf:user()"
	}
	c.declare(property)
	return paramName(property)
}

func escape(plain string) string { return strings.ReplaceAll(plain, "${", `\${`) }

// parts divides a text, and declares the parameters that it uses.
func (c *converter) parts(t workflow.Text) []el.Part {
	if !t.Template {
		return []el.Part{{Text: t.Value}}
	}
	parts, err := el.Split(t.Value, c.Syntax())
	if err != nil {
		c.blockf("%v", err)
	}
	for i, part := range parts {
		for _, name := range part.Variables {
			c.declare(name)
		}
		if part.IsExpression {
			parts[i].Text = confCall.ReplaceAllStringFunc(strings.TrimSpace(part.Text), func(call string) string {
				property := confCall.FindStringSubmatch(call)[1]
				if _, given := c.Properties[property]; !given {
					return call
				}
				return c.reference(property)
			})
		}
	}
	return parts
}

func (c *converter) text(t workflow.Text) string {
	var out strings.Builder
	for _, part := range c.parts(t) {
		if part.IsExpression {
			out.WriteString("${" + part.Text + "}")
		} else {
			out.WriteString(escape(part.Text))
		}
	}
	return out.String()
}

// optional gives nil for a text that the definition left out.
func (c *converter) optional(t workflow.Text) *goyaml.Node {
	if t.Value == "" {
		return nil
	}
	return scalar(c.text(t))
}

func (c *converter) texts(texts workflow.Texts) []string {
	converted := make([]string, len(texts))
	for i, t := range texts {
		converted[i] = c.text(t)
	}
	return converted
}

// words splits a line of arguments. In YAML a value stays one argument, so none may hold a blank.
func (c *converter) words(line workflow.Text) []string {
	var joined strings.Builder
	for _, part := range c.parts(line) {
		if !part.IsExpression {
			if strings.ContainsAny(part.Text, `"'`) {
				c.blockf("quotes in a line of arguments; give each argument by itself")
			}
			joined.WriteString(strings.NewReplacer(" ", "\x00", "\t", "\x00", "\n", "\x00").Replace(escape(part.Text)))
			continue
		}
		if value, _ := c.scope.Text(workflow.Template("${"+part.Text+"}", 0)); strings.ContainsAny(value, " \t\n") {
			c.blockf("${%s}, which stands for several arguments", part.Text)
		}
		joined.WriteString("${" + part.Text + "}")
	}
	return strings.FieldsFunc(joined.String(), func(r rune) bool { return r == 0 })
}

// properties leaves out those that are empty, as Oozie does.
func (c *converter) properties(properties workflow.Properties) *goyaml.Node {
	node := mapping()
	for _, property := range properties {
		if property.Name.Template {
			c.blockf("a property whose name is an expression, %s", property.Name)
		}
		put(node, property.Name.Value, c.optional(property.Value))
	}
	return node
}

// assign adds a text of the form NAME=VALUE to a mapping.
func (c *converter) assign(to *goyaml.Node, assignment workflow.Text) {
	name, value, found := strings.Cut(c.text(assignment), "=")
	if !found || strings.Contains(name, "${") {
		c.blockf("%s, in which the name before = is not written out", assignment)
	}
	put(to, name, scalar(value))
}

func (c *converter) assignments(assignments workflow.Assignments) *goyaml.Node {
	node := mapping()
	for _, assignment := range assignments {
		c.assign(node, assignment)
	}
	return node
}
