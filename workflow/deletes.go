package workflow

import (
	"cmp"
	"slices"
	"strings"

	"flowd/workflow/el"
)

// checkDeletes refuses a path such as /data/${day} with an empty day, which names all of /data.
func (s Scope) checkDeletes(action *Action) error {
	commands := action.Launcher.Prepare
	if action.FS != nil {
		commands = action.FS.Commands
	}
	for _, command := range commands {
		if command.Operation != FSDelete || !command.Path.Template {
			continue
		}
		names := s.names()
		template, err := el.Parse(command.Path.Value, names.Syntax)
		if err != nil {
			return err
		}
		pieces, err := template.Pieces(names)
		if err != nil {
			return err
		}
		if hasHollowPart(pieces) {
			return Position{File: s.workflow.Snapshot.Definition, Line: command.Path.Line}.Problemf(ExpressionError,
				"%s is not deleted, since an expression in %s gives no name", strings.Join(pieces, ""), command.Path.Value)
		}
	}
	return nil
}

// hasHollowPart reports whether a part of a path has an empty piece and otherwise only wildcards, or is "." or "..".
func hasHollowPart(pieces []string) bool {
	const empty = "\x00" // no path holds it
	var path strings.Builder
	for _, piece := range pieces {
		path.WriteString(cmp.Or(piece, empty))
	}
	// What comes before the first slash may be empty: it is a scheme and a host.
	return slices.ContainsFunc(strings.Split(path.String(), "/")[1:], func(part string) bool {
		return part == "." || part == ".." || strings.Contains(part, empty) && strings.Trim(part, empty+"*") == ""
	})
}
