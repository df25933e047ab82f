package main

import (
	"errors"
	"fmt"
	"strconv"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"flowd/internal/service"
)

func addPagingFlags(cmd *cobra.Command, paging *service.Paging) {
	cmd.Flags().IntVar(&paging.Limit, "limit", service.DefaultPageSize, "list at most `N`")
	cmd.Flags().StringVar(&paging.Cursor, "cursor", "", "continue an earlier list at `CURSOR`")
}

// listing is a command's answer in both its forms.
type listing struct {
	json   any
	header []string
	rows   [][]string
	// next is the cursor of the next page.
	next string
}

func (l *listing) add(cells ...string) { l.rows = append(l.rows, cells) }

func (l *listing) print(cmd *cobra.Command, asJSON bool) error {
	if asJSON {
		return printJSON(cmd.OutOrStdout(), l.json)
	}
	defer printNext(cmd, l.next)
	return printTable(cmd.OutOrStdout(), "", l.header, l.rows)
}

func printNext(cmd *cobra.Command, cursor string) {
	if cursor != "" {
		fmt.Fprintf(cmd.ErrOrStderr(), "For more, add --cursor %s\n", cursor)
	}
}

func localTime(t time.Time) string {
	if t.IsZero() {
		return "-"
	}
	return t.Local().Format(time.DateTime)
}

// momentFlag reads a date, a time, or a duration from now. The sign says whether that lies ahead or behind.
type momentFlag struct {
	time *time.Time
	sign time.Duration
}

func (f momentFlag) Set(text string) error {
	for _, layout := range []string{time.RFC3339, time.DateTime, time.DateOnly} {
		if parsed, err := time.ParseInLocation(layout, text, time.Local); err == nil {
			*f.time = parsed
			return nil
		}
	}
	span, err := time.ParseDuration(text)
	if count, inDays := strings.CutSuffix(text, "d"); inDays {
		var days uint64
		days, err = strconv.ParseUint(count, 10, 16)
		span = time.Duration(days) * 24 * time.Hour
	}
	if err != nil || span <= 0 {
		return errors.New("write a date, a time such as 2024-03-01T14:30:00Z, or a duration such as 12h or 30d")
	}
	*f.time = time.Now().Add(f.sign * span)
	return nil
}

func (f momentFlag) String() string {
	if f.time.IsZero() {
		return ""
	}
	return f.time.Format(time.RFC3339)
}

func (momentFlag) Type() string { return "time" }

// lists completes a command whose answer is a table, or JSON with --json.
func (g *globals) lists(cmd *cobra.Command, ask func(*cobra.Command, backend, []string) (*listing, error)) *cobra.Command {
	var asJSON bool
	addJSONFlag(cmd, &asJSON)
	cmd.RunE = g.withBackend(func(cmd *cobra.Command, b backend, args []string) error {
		list, err := ask(cmd, b, args)
		if err != nil {
			return err
		}
		return list.print(cmd, asJSON)
	})
	return cmd
}
