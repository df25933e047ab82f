package launch

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"flowd/internal/vfs"
	"flowd/workflow"
	"flowd/workflow/scheduler"
)

// Prepare runs the attempt's <prepare> commands.
func Prepare(ctx context.Context, attempt *scheduler.Attempt) error {
	for _, command := range attempt.Spec.Launcher.Prepare {
		if ctx.Err() != nil {
			return context.Cause(ctx)
		}
		uri := Qualify(attempt, command.Path.Value)
		if err := prepare(ctx, attempt, command, uri); err != nil {
			return scheduler.Failf(CodeException, "%s: prepare: %s %q: %w", Position(attempt, command.Path), command.Operation, uri, err)
		}
	}
	return nil
}

func prepare(ctx context.Context, attempt *scheduler.Attempt, command workflow.FSCommand, uri string) error {
	if command.Operation == workflow.FSDelete && strings.HasPrefix(uri, "hcat:") {
		return attempt.DropPartition(ctx, attempt.Files, uri)
	}
	if err := CheckPath(uri); err != nil {
		return err
	}
	if command.Operation == workflow.FSMkdir {
		return Mkdir(attempt, uri)
	}
	matches, err := attempt.Files.Glob(uri)
	if err != nil {
		return err
	}
	return Delete(attempt, command, matches)
}

// Qualify puts the action's name node, if it has one, before an absolute path.
func Qualify(attempt *scheduler.Attempt, path string) string {
	if strings.HasPrefix(path, "/") {
		return strings.TrimRight(attempt.Spec.Launcher.NameNode.Value, "/") + path
	}
	return path
}

// CheckPath refuses what a file command cannot act on.
func CheckPath(uri string) error {
	switch {
	case uri == "":
		return errors.New("the path is empty")
	case strings.HasPrefix(uri, "hcat:"):
		return errors.New("an hcat: URI can only be deleted, in <prepare>; use a Hive step")
	}
	return nil
}

// Mkdir makes a folder and those above it.
func Mkdir(attempt *scheduler.Attempt, uri string) error {
	folder, err := attempt.Files.Resolve(uri)
	if err != nil {
		return err
	}
	return folder.MkdirAll()
}

// Delete removes what a delete command matches, or moves it to the trash if the command says so.
// If one of them may not be deleted, none is.
func Delete(attempt *scheduler.Attempt, command workflow.FSCommand, matches []vfs.Info) error {
	for _, match := range matches {
		if err := attempt.Files.CheckDeletable(match); err != nil {
			return err
		}
	}
	for _, match := range matches {
		if !strings.EqualFold(command.SkipTrash.Value, "false") {
			if err := match.RemoveAll(); err != nil {
				return err
			}
			continue
		}
		kept, err := attempt.Files.Trash(match.Path)
		if err != nil {
			return err
		}
		fmt.Fprintf(attempt.Log, "moved %s to the trash at %s\n", match, kept)
	}
	return nil
}

// Position is the place of a text in the attempt's definition.
func Position(attempt *scheduler.Attempt, text workflow.Text) workflow.Position {
	place := attempt.Step.Position
	if text.Line != 0 {
		place.Line = text.Line
	}
	return place
}
