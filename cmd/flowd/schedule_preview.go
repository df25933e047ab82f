package main

import (
	"cmp"
	"fmt"
	"io"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"flowd/internal/service"
	"flowd/workflow"
	"flowd/workflow/app"
	"flowd/workflow/schedule"
)

const (
	maxPreviewCount = 100_000
	// shownInstances is how many instances of one input are listed in full.
	shownInstances = 6
)

func newSchedulePreviewCommand(g *globals) *cobra.Command {
	var flags sourceFlags
	var request service.PreviewRequest
	var asJSON bool
	cmd := &cobra.Command{
		Use:     "preview APP",
		Short:   "Show the runs that a schedule would make, with their inputs and parameters",
		Example: "  flowd schedule preview daily-sales\n  flowd schedule preview aggregator -c job.properties --count 3",
		Args:    cobra.MaximumNArgs(1),
		RunE: func(cmd *cobra.Command, args []string) (err error) {
			if flags.missing(args) {
				return usagef("name what to preview: flowd schedule preview APP")
			}
			if request.Count < 1 || request.Count > maxPreviewCount {
				return usagef("--count must be from 1 to %d", maxPreviewCount)
			}
			if request.Source, err = flags.source(args); err != nil {
				return err
			}
			dir, mounts, err := g.sharedMounts()
			if err != nil {
				return err
			}
			preview, err := service.Preview(cmd.Context(), service.Config{DataDir: dir, Mounts: mounts}, request)
			if err != nil {
				return err
			}
			printWarnings(cmd.ErrOrStderr(), preview.Warnings)
			if asJSON {
				return printJSON(cmd.OutOrStdout(), preview)
			}
			printPreview(cmd.OutOrStdout(), preview)
			return nil
		},
	}
	flags.add(cmd)
	cmd.Flags().IntVar(&request.Count, "count", 10, "show `N` runs")
	cmd.Flags().StringVar(&request.From, "from", "", "begin at `TIME`, in the schedule's zone (default a coordinator's start, or else now)")
	addJSONFlag(cmd, &asJSON)
	return cmd
}

func printPreview(w io.Writer, preview *app.Preview) {
	for _, s := range preview.Schedules {
		line := fmt.Sprintf("%s: %s (%s)", s.Name, s.Frequency(), cmp.Or(s.Timezone, "UTC"))
		if s.Quartz != "" {
			line = fmt.Sprintf("%s: %s (%s)", s.Name, s.Quartz, cmp.Or(s.Properties[workflow.ProcessingZoneProperty], "UTC"))
		}
		if s.IsCoordinator() {
			line += ", starts " + s.AppPath.Value
		}
		fmt.Fprintln(w, printable(line))
	}
	if len(preview.Runs) == 0 {
		fmt.Fprintln(w, "No run is due at a set time.")
	}
	for _, run := range preview.Runs {
		heading := previewTime(run.NominalTime)
		if local := previewTime(run.LocalTime); local != heading {
			heading += "  " + local
		}
		if len(preview.Schedules) > 1 {
			heading += "  " + run.Schedule
		}
		if run.Number > 0 {
			heading += fmt.Sprintf("  #%d", run.Number)
		}
		fmt.Fprintf(w, "\n%s\n", printable(heading))
		for _, row := range previewRows(run) {
			fmt.Fprintf(w, "  %-6s  %s\n", row[0], printable(row[1]))
		}
	}
}

func previewTime(t time.Time) string {
	if t.Second() != 0 {
		return t.Format("Mon 2006-01-02 15:04:05 MST")
	}
	return t.Format("Mon 2006-01-02 15:04 MST")
}

// previewRows gives what is known of a run, each fact with its label.
func previewRows(run app.Run) (rows [][2]string) {
	add := func(label string, lines ...string) {
		for _, line := range lines {
			rows, label = append(rows, [2]string{label, line}), ""
		}
	}
	for _, input := range run.Inputs {
		add("input", dataLines(input, func(i schedule.Instance) string { return i.Target.Describe() })...)
	}
	for _, output := range run.Outputs {
		add("output", dataLines(output, func(i schedule.Instance) string { return i.URI })...)
	}
	var params []string
	for _, name := range run.Set {
		params = append(params, name+" = "+run.Params[name])
	}
	add("params", params...)
	if sla := run.SLA; sla != nil {
		var parts []string
		if !sla.Start.IsZero() {
			parts = append(parts, "start by "+previewTime(sla.Start))
		}
		if !sla.End.IsZero() {
			parts = append(parts, "end by "+previewTime(sla.End))
		}
		if sla.Duration > 0 {
			parts = append(parts, "take up to "+sla.Duration.String())
		}
		add("SLA", strings.Join(parts, ", "))
	}
	return rows
}

// dataLines lists an input or an output, and leaves out the middle of a long range.
func dataLines(data schedule.Data, show func(schedule.Instance) string) []string {
	var lines []string
	for i, instance := range data.Instances {
		if hidden := len(data.Instances) - shownInstances; hidden < 2 || i < shownInstances/2 || i >= hidden+shownInstances/2 {
			lines = append(lines, show(instance))
		} else if i == shownInstances/2 {
			lines = append(lines, fmt.Sprintf("... %d more", hidden))
		}
	}
	if lines = append(lines, data.Unresolved...); len(lines) == 0 {
		lines = []string{"nothing, since the dataset begins later"}
	}
	if data.Name == "" {
		return lines
	}
	for i, prefix := 0, data.Name+": "; i < len(lines); i, prefix = i+1, strings.Repeat(" ", len(prefix)) {
		lines[i] = prefix + lines[i]
	}
	return lines
}
