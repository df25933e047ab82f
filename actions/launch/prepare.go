package launch

import (
	"context"
	"errors"
	"strings"

	"flowd/internal/vfs"
	"flowd/workflow"
	"flowd/workflow/scheduler"
)

// Prepare runs the attempt's <prepare> commands. A delete takes globs and ignores what is missing.
func Prepare(ctx context.Context, attempt *scheduler.Attempt) error {
	launcher := &attempt.Spec.Launcher
	for _, command := range launcher.Prepare {
		if ctx.Err() != nil {
			return context.Cause(ctx)
		}
		uri := command.Path.Value
		if strings.HasPrefix(uri, "/") {
			uri = strings.TrimRight(launcher.NameNode.Value, "/") + uri
		}
		if err := prepare(attempt.Files, command.Operation, uri); err != nil {
			return scheduler.Failf(CodeException, "%s: prepare: %s %q: %w", position(attempt, command.Path), command.Operation, uri, err)
		}
	}
	return nil
}

func prepare(files vfs.FS, operation workflow.FSOperation, uri string) error {
	switch {
	case uri == "":
		return errors.New("the path is empty")
	case strings.HasPrefix(uri, "hcat:"):
		return errors.New("hcat: URIs are not supported; drop the partition in a Hive step")
	case operation == workflow.FSMkdir:
		folder, err := files.Resolve(uri)
		if err != nil {
			return err
		}
		return folder.MkdirAll()
	}
	matches, err := files.Glob(uri)
	if err != nil {
		return err
	}
	for _, match := range matches {
		if err := match.RemoveAll(); err != nil {
			return err
		}
	}
	return nil
}

// position is the place of a text in the attempt's definition.
func position(attempt *scheduler.Attempt, text workflow.Text) workflow.Position {
	place := attempt.Step.Position
	if text.Line != 0 {
		place.Line = text.Line
	}
	return place
}
