package engine

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"flowd/engine/types"
	"flowd/internal/dfs"
)

// fileShellArguments gives the arguments of a command that runs Hadoop's file shell, under any of its names.
func fileShellArguments(word string, arguments []string) ([]string, bool) {
	for _, name := range [][]string{{"dfs"}, {"!hadoop", "fs"}, {"!hadoop", "dfs"}, {"!hdfs", "dfs"}} {
		if rest := len(name) - 1; word == name[0] && len(arguments) >= rest && slices.Equal(arguments[:rest], name[1:]) {
			return arguments[rest:], true
		}
	}
	return nil, false
}

// fileShell runs a dfs command. It is journaled, since repeating one could delete what later statements wrote.
func (r *scriptRun) fileShell(ctx context.Context, st *statement, arguments []string) error {
	if len(st.text.Unresolved) > 0 && !r.settings.KeepsUnresolved() {
		return r.unresolvedError(st)
	}
	printed, stdout := io.Pipe()
	copied := make(chan error, 1)
	go func() {
		err := printLines(printed, st.out)
		printed.CloseWithError(err)
		copied <- err
	}()
	var complaints strings.Builder
	code := func() int {
		defer stdout.Close()
		return dfs.Run(ctx, r.config.FS, arguments, strings.NewReader(""), stdout, &complaints)
	}()
	if err := <-copied; err != nil || code == 0 {
		return err
	}
	return errors.New(strings.TrimSpace(fmt.Sprintf("Command failed with exit code = %d. %s", code, complaints.String())))
}

func printLines(text io.Reader, out *statementSink) error {
	for lines := bufio.NewReader(text); ; {
		line, end := lines.ReadString('\n')
		if line != "" {
			if err := out.Row([]string{types.ValidText(strings.TrimSuffix(line, "\n"))}); err != nil {
				return err
			}
		}
		if errors.Is(end, io.EOF) {
			return nil
		} else if end != nil {
			return end
		}
	}
}
