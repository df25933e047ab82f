package oozie

import (
	"regexp"
	"slices"
	"strings"

	"flowd/internal/xmltree"
)

const logicNode = "@name? @min? @wait? "

// kindShapes adds to shapes, or replaces them, in coordinators and bundles.
var kindShapes = map[Kind]map[string]string{
	Coordinator: {
		"coordinator-app": "@name @frequency @start @end @timezone parameters? controls? datasets? input-events? input-logic? output-events? action",
		"controls":        "timeout? concurrency? execution? throttle?",
		"datasets":        "include* dataset* async-dataset*",
		"dataset":         "@name @frequency @initial-instance @timezone uri-template done-flag?",
		"async-dataset":   "@name @sequence-type @initial-version uri-template",

		"input-events":         "data-in*",
		"input-events/data-in": "@name @dataset instance|start-instance+ end-instance?",
		"output-events":        "data-out*",
		"data-out":             "@name @dataset @nocleanup? instance",

		"input-logic": "and* or* combine* data-in*",
		"and":         logicNode + "and* or* combine* data-in*",
		"or":          logicNode + "and* or* combine* data-in*",
		"combine":     logicNode + "data-in*",
		"data-in":     logicNode + "@dataset",

		"action":   "workflow",
		"workflow": "app-path configuration?",
	},
	Bundle: {
		"bundle-app":  "@name parameters? controls? coordinator+",
		"controls":    "kick-off-time?",
		"coordinator": "@name @critical? @enabled? app-path configuration?",
	},
}

var dataName = regexp.MustCompile(`^[A-Za-z][A-Za-z0-9_-]*$`)

// checkData checks what shapes cannot say of a coordinator's datasets and events.
func (s *schema) checkData(parent string, e *xmltree.Element) {
	if e.Name != "dataset" && !strings.HasSuffix(parent, "-events") {
		return
	}
	if name, found := e.Attr("name"); found && !dataName.MatchString(name) {
		s.problemf(e, "%q cannot be the name of a <%s>: use a letter, then letters, digits, _ and -", name, e.Name)
	}
	if (e.Child("start-instance") == nil) != (e.Child("end-instance") == nil) {
		s.problemf(e, "<%s> needs both <start-instance> and <end-instance>, or neither", e.Name)
	}
	if keep := attribute(e, "nocleanup"); !keep.IsZero() && !slices.Contains([]string{"true", "false", "1", "0"}, keep.Value) {
		s.problemf(e, "nocleanup must be true or false, not %q", keep.Value)
	}
}
