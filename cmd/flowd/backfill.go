package main

import (
	"context"
	"fmt"
	"os"
	"os/signal"
	"strings"
	"syscall"
	"time"

	"github.com/spf13/cobra"
	"golang.org/x/term"

	"flowd/internal/service"
	"flowd/workflow"
)

const (
	// backfillLook is the pause between two looks at a backfill's progress.
	backfillLook = 200 * time.Millisecond
	barWidth     = 24
)

func newBackfillCommand(g *globals) *cobra.Command {
	var request service.BackfillRequest
	var detach, asJSON bool
	cmd := &cobra.Command{
		Use:   "backfill SCHEDULE --from TIME --to TIME",
		Short: "Run the past times of a schedule that have not succeeded",
		Long: "Run the past times of a schedule that have not succeeded, beside its current runs. The server does the work:\n" +
			"after Ctrl-C or a restart it goes on, and the same command shows its progress again.",
		Example: "  flowd backfill daily-sales --from 2024-01-01 --to 2024-01-31 --concurrency 4",
		Args:    cobra.ExactArgs(1),
		RunE: g.withBackend(func(cmd *cobra.Command, b backend, args []string) error {
			if request.Concurrency < 1 {
				return usagef("--concurrency must be at least 1")
			}
			job, err := b.Backfill(cmd.Context(), args[0], request)
			if err == nil && job.Backfill == nil {
				err = usagef("%s has had no backfill", job.Name)
			}
			if err == nil && !detach && !request.Cancel {
				job, err = followBackfill(cmd, b, job)
			}
			if err != nil {
				return err
			}
			return reportBackfill(cmd, job, asJSON, !request.Cancel)
		}),
	}
	flags := cmd.Flags()
	flags.StringVar(&request.From, "from", "", "begin at `TIME`, in the schedule's zone")
	flags.StringVar(&request.To, "to", "", "end with `TIME`; a date means all of that day")
	flags.IntVar(&request.Concurrency, "concurrency", 1, "let `N` of its runs go on at once")
	flags.BoolVar(&request.Cancel, "cancel", false, "start no more runs of the backfill that is under way")
	flags.BoolVar(&detach, "detach", false, "return once the backfill has begun")
	addJSONFlag(cmd, &asJSON)
	return cmd
}

func reportBackfill(cmd *cobra.Command, job *workflow.ScheduleJob, asJSON, judge bool) (err error) {
	b := job.Backfill
	if asJSON {
		err = printJSON(cmd.OutOrStdout(), b)
	} else {
		_, err = fmt.Fprintf(cmd.OutOrStdout(), "%s: %s\n", printable(job.Name), backfillProgress(b))
	}
	if err != nil || !judge || b.Active() || b.Failed == 0 && !b.Cancelled {
		return err
	}
	fmt.Fprintf(cmd.ErrOrStderr(), "'flowd schedule show %s' says what went wrong. The same backfill again runs only what has not succeeded.\n", job.ID)
	return errReported
}

func backfillDone(b *workflow.Backfill) int { return b.Kept + b.Succeeded + b.Failed }

func backfillProgress(b *workflow.Backfill) string {
	text := fmt.Sprintf("%d of %d done, %d succeeded", backfillDone(b), b.Total, b.Succeeded)
	if b.Failed > 0 {
		text += fmt.Sprintf(", %d failed", b.Failed)
	}
	if b.Kept > 0 {
		text += fmt.Sprintf(", %d had run already", b.Kept)
	}
	if b.Cancelled {
		text += ", cancelled"
	}
	return text
}

// followBackfill shows the progress until the end: as one bar on a terminal, and else as a line for each change.
func followBackfill(cmd *cobra.Command, b backend, job *workflow.ScheduleJob) (*workflow.ScheduleJob, error) {
	ctx, stop := signal.NotifyContext(cmd.Context(), os.Interrupt)
	defer stop()
	format := "%s\n"
	width, _, notTerminal := term.GetSize(syscall.Stderr)
	if notTerminal == nil && width > 1 {
		format = fmt.Sprintf("\r\x1b[K%%.%ds", width-1)
		defer fmt.Fprint(cmd.ErrOrStderr(), "\r\x1b[K")
	}
	waiting := service.OccurrenceFilter{
		Statuses: []workflow.OccurrenceStatus{workflow.OccurrenceWaiting}, Window: service.Window{Limit: 1, OldestFirst: true},
		Nominal: service.Span{From: job.Backfill.From, To: job.Backfill.To},
	}
	for shown := ""; job.Backfill.Active(); {
		if line := backfillBar(job); line != shown {
			fmt.Fprintf(cmd.ErrOrStderr(), format, line)
			shown = line
		}
		var err error
		select {
		case <-time.After(backfillLook):
			job, err = b.Schedule(ctx, job.ID, waiting)
		case <-ctx.Done():
			err = context.Cause(ctx)
		}
		if err != nil {
			return nil, fmt.Errorf("%w; the server goes on with the backfill: repeat the command to follow it, or add --cancel to stop it", err)
		}
	}
	return job, nil
}

func backfillBar(job *workflow.ScheduleJob) string {
	filled := barWidth * backfillDone(job.Backfill) / job.Backfill.Total
	line := fmt.Sprintf("[%-*s] %s", barWidth, strings.Repeat("#", filled), backfillProgress(job.Backfill))
	if job.Suspended {
		line += "; the schedule is suspended"
	} else if len(job.Occurrences) > 0 {
		line += fmt.Sprintf("; %s is %s", timeIn(job.Occurrences[0].NominalTime, ""), printable(job.Occurrences[0].Reason))
	}
	return line
}
