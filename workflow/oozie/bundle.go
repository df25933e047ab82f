package oozie

import (
	"cmp"
	"maps"
	"strings"

	"flowd/internal/xmltree"
	"flowd/workflow"
	"flowd/workflow/el"
	"flowd/workflow/schedule"
)

// bundleIDProperty tells a coordinator which bundle started it.
const bundleIDProperty = "oozie.bundle.id"

var bundleFunctions = el.Table[map[string]string]{
	"bundle:conf": {Arity: 1, Call: func(properties map[string]string, args []el.Value) (el.Value, error) {
		return el.Property(properties, el.ToString(args[0])), nil
	}},
}

// bundleReader keeps the first error, since every text of a bundle is evaluated at submission.
type bundleReader struct {
	Submission
	bundle *workflow.Bundle
	err    error
}

// ReadBundle reads and validates a bundle, without its coordinators. Its errors match workflow.ErrInvalid.
func ReadBundle(submission Submission) (*workflow.Bundle, error) {
	root, err := submission.parse(Bundle)
	if err != nil {
		return nil, err
	}
	b := &workflow.Bundle{Submitted: submission.Properties}
	r := &bundleReader{Submission: submission, bundle: b}
	if err := r.readProperties(root); err != nil {
		return nil, err
	}
	b.Name = r.evaluate(attribute(root, "name"))
	r.readKickOff(root.Child("controls").Child("kick-off-time"))
	lines := map[string]int{}
	for _, e := range root.All("coordinator") {
		member := r.readMember(e)
		if line, taken := lines[member.Name]; taken {
			r.failf(e.Line, codeDuplicateMember, "the coordinator %q is also at line %d", member.Name, line)
		}
		lines[member.Name] = e.Line
		if enabled := attribute(e, "enabled"); enabled.IsZero() || strings.EqualFold(r.evaluate(enabled), "true") {
			b.Members = append(b.Members, member)
		}
	}
	switch {
	case r.err != nil:
		return nil, r.err
	case len(b.Members) == 0:
		return nil, r.at(root).Problemf(codeNoMember, "none of the bundle's coordinators is enabled")
	}
	return b, nil
}

func (r *bundleReader) readProperties(root *xmltree.Element) error {
	values, _, err := r.withDefaults(Bundle)
	if err != nil {
		return err
	}
	if name := reservedName(values, schedule.IsTimeField); name != "" {
		return workflow.Position{}.Problemf(codeReservedProperty, reservedMessage, name)
	}
	if _, err := r.readParameters(root.Child("parameters"), values); err != nil {
		return err
	}
	r.bundle.Properties, err = Expand(values)
	return err
}

// failf wraps a code in that of a bundle's submission, as Oozie does.
func (r *bundleReader) failf(line int, code, format string, args ...any) {
	r.err = cmp.Or[error](r.err, workflow.Position{File: r.File, Line: line}.Problemf(codeBadBundle, code+": "+format, args...))
}

func (r *bundleReader) evaluate(t workflow.Text) string {
	b := r.bundle
	scope := schedule.PropertyScope(b.Properties)
	scope.Libraries = []el.Library{bundleFunctions.Bind(b.Properties)}
	value, err := el.Evaluate(t.Value, scope)
	if err != nil {
		r.failf(t.Line, schedule.CodeExpression, "%v%s", err, workflow.Remedy(err, t.Value, "bundle:conf", b.Properties, b.Submitted))
	}
	return strings.TrimSpace(value)
}

func (r *bundleReader) readKickOff(e *xmltree.Element) {
	written := r.evaluate(text(e))
	notation, err := notationOf(r.bundle.Properties)
	if r.err = cmp.Or(r.err, err); r.err != nil || written == "" {
		return
	}
	t, err := notation.Parse(written)
	if err != nil {
		r.failf(e.Line, schedule.CodeBadAttribute, "kick-off-time: %v%s", err, zoneHint(written, notation))
	}
	r.bundle.KickOff = t.UTC()
}

func (r *bundleReader) readMember(e *xmltree.Element) workflow.Member {
	member := workflow.Member{
		Name: r.evaluate(attribute(e, "name")), Position: r.at(e), AppPath: r.evaluate(text(e.Child("app-path"))),
		Configuration: map[string]string{},
	}
	if member.Name == "" || member.AppPath == "" {
		r.failf(e.Line, schedule.CodeBadAttribute, "a coordinator's name and app-path must not be empty")
	}
	for _, property := range propertiesIn(e.Child("configuration")) {
		if name, value := r.evaluate(property.Name), r.evaluate(property.Value); value != "" && name != workflow.UserProperty {
			member.Configuration[name] = value
		}
	}
	return member
}

// MemberProperties gives the properties that a bundle's coordinator is submitted with.
func MemberProperties(bundle *workflow.Bundle, member workflow.Member, bundleID string) map[string]string {
	properties := map[string]string{bundleIDProperty: bundleID}
	maps.Copy(properties, bundle.Properties)
	maps.Copy(properties, member.Configuration)
	return properties
}
