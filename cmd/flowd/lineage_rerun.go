package main

import (
	"context"
	"fmt"
	"os"
	"os/signal"
	"strconv"
	"time"

	"github.com/spf13/cobra"

	"flowd/internal/client"
	"flowd/internal/service"
	"flowd/workflow"
	"flowd/workflow/repair"
)

// repairLook is the pause between two looks at a repair's progress.
const repairLook = 200 * time.Millisecond

func newRepairCommand(g *globals) *cobra.Command {
	var request service.RepairRequest
	var dryRun, detach, asJSON bool
	cmd := &cobra.Command{
		Use:     "rerun " + targetArguments,
		Short:   "Rerun, in order, all runs that depend on a repaired table or partition",
		Example: "  flowd lineage rerun shop.sales dt=2024-01-15",
		Args:    cobra.MinimumNArgs(1),
		RunE: g.withBackend(func(cmd *cobra.Command, b backend, args []string) error {
			if request.Target = targetOf(args); dryRun {
				plan, err := b.Downstream(cmd.Context(), request.Target)
				if err != nil {
					return err
				} else if asJSON {
					return printJSON(cmd.OutOrStdout(), plan)
				}
				return printPlan(cmd.OutOrStdout(), &plan)
			}
			if _, onServer := b.(*client.Client); detach && !onServer {
				return usagef("--detach needs a server on the data folder; start one with 'flowd serve'")
			}
			record, err := b.RerunDownstream(cmd.Context(), request)
			if err == nil && !detach {
				record, err = followRepair(cmd, b, record)
			}
			if err != nil {
				return err
			}
			if err := printRepair(cmd, record, asJSON); err != nil || detach || record.Status == workflow.RunSucceeded {
				return err
			}
			return errReported
		}),
	}
	flags := cmd.Flags()
	flags.BoolVar(&dryRun, "dry-run", false, "list the runs, and rerun none")
	flags.BoolVar(&request.AllowAppends, "allow-appends", false, "rerun also runs that append, and so may add their rows twice")
	flags.BoolVar(&detach, "detach", false, "return once the server has begun")
	addJSONFlag(cmd, &asJSON)
	g.addPoolFlag(cmd)
	return cmd
}

// followRepair prints each rerun as it starts, until the end. Ctrl-C stops the repair.
func followRepair(cmd *cobra.Command, b backend, record *repair.Repair) (_ *repair.Repair, err error) {
	interrupted, stop := signal.NotifyContext(cmd.Context(), os.Interrupt)
	defer stop()
	for shown, id := 0, record.ID; ; {
		for ; shown < len(record.Reruns) && record.Reruns[shown].Status != workflow.StepWaiting; shown++ {
			if rerun := record.Reruns[shown]; rerun.Status != workflow.StepSkipped {
				fmt.Fprintf(cmd.ErrOrStderr(), "repair %d: rerun %d of %d: %s %s\n", id, shown+1, len(record.Reruns), printable(rerun.Workflow), rerun.Job)
			}
		}
		if record.Status.Ended() {
			return record, nil
		}
		select {
		case <-time.After(repairLook):
			record, err = b.Repair(cmd.Context(), id)
		case <-interrupted.Done():
			record, err = b.StopRepair(cmd.Context(), id)
		}
		if err != nil {
			return nil, fmt.Errorf("%w; 'flowd lineage status %d' tells how the repair stands", err, id)
		}
	}
}

func printRepair(cmd *cobra.Command, record *repair.Repair, asJSON bool) error {
	out := cmd.OutOrStdout()
	if asJSON {
		return printJSON(out, record)
	}
	fmt.Fprintln(out, columns(fmt.Sprintf("Repair %d", record.ID), string(record.Status), printable(record.Error)))
	var rows [][]string
	for _, rerun := range record.Reruns {
		rows = append(rows, []string{rerun.RunID, rerun.Workflow, nominalTimeOf(rerun), string(rerun.Status), rerun.Error})
	}
	defer printRemarks(out, &record.Plan)
	return printSection(out, "Reruns", []string{"RUN", "WORKFLOW", "FOR", "STATUS", "ERROR"}, rows)
}

func newRepairVerb(g *globals, verb, short string, call func(backend, context.Context, int64) (*repair.Repair, error)) *cobra.Command {
	var asJSON bool
	cmd := &cobra.Command{
		Use:     verb + " REPAIR",
		Short:   short,
		Example: "  flowd lineage " + verb + " 3",
		Args:    cobra.ExactArgs(1),
		RunE: g.withBackend(func(cmd *cobra.Command, b backend, args []string) error {
			id, err := strconv.ParseInt(args[0], 10, 64)
			if err != nil {
				return usagef("%q is not the number of a repair, which 'flowd lineage rerun' prints", args[0])
			}
			record, err := call(b, cmd.Context(), id)
			if err != nil {
				return err
			}
			return printRepair(cmd, record, asJSON)
		}),
	}
	addJSONFlag(cmd, &asJSON)
	return cmd
}
