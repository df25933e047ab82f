package web

import (
	"net/http"
	"slices"
	"time"

	"flowd/internal/display"
	"flowd/internal/service"
	"flowd/workflow"
)

// A grid has fewer runs as the workflow has more steps.
const (
	maxGridRuns  = 30
	minGridRuns  = 3
	maxGridCells = 900
)

type gridPage struct {
	workflowHead
	Statuses []workflow.RunStatus
	// Runs are oldest first. Longest is the top of the chart of their durations.
	Runs    []gridRun
	Longest time.Duration
	Rows    []gridRow
	Next    string
}

type gridRun struct {
	*workflow.Run
	// Top and Height place its bar, in percent.
	Top, Height float64
}

type gridRow struct {
	Name  string
	Cells []gridCell
	// Usual is the median duration of the step's successes.
	Usual string
}

// gridCell has no URL if the run did not reach the step.
type gridCell struct {
	Status   workflow.StepStatus
	URL, Tip string
}

func (d *dashboard) grid(w http.ResponseWriter, r *http.Request) (err error) {
	page := gridPage{Statuses: workflow.RunStatuses}
	if page.workflowHead, err = d.workflowHead(r, "runs"); err != nil {
		return err
	}
	if page.LastRun == nil {
		return render(w, http.StatusOK, "grid.html", page)
	}
	definition, err := d.service.Definition(r.Context(), page.LastRun.ID)
	if err != nil {
		return err
	}
	list, err := d.service.Grid(r.Context(), service.ListRequest{
		Workflow: page.Name, Status: workflow.RunStatus(page.Query.Get("status")), Cursor: page.Query.Get("cursor"),
		Limit: min(maxGridRuns, max(minGridRuns, maxGridCells/max(len(definition.Steps), 1))),
	})
	if err != nil {
		return err
	}
	slices.Reverse(list.Runs)
	page.Next, page.Rows = list.Next, gridRows(definition, list.Runs)
	page.Runs, page.Longest = durationBars(list.Runs)
	return render(w, http.StatusOK, "grid.html", page)
}

func durationBars(runs []workflow.Run) (bars []gridRun, longest time.Duration) {
	took := func(run *workflow.Run) time.Duration {
		ended := firstSet(run.Ended, time.Now())
		return ended.Sub(firstSet(run.Started, ended))
	}
	for i := range runs {
		longest = max(longest, took(&runs[i]))
	}
	for i := range runs {
		height := min(100, max(2, percent(took(&runs[i]), longest)))
		bars = append(bars, gridRun{&runs[i], 100 - height, height})
	}
	return bars, longest
}

// gridRows has the steps of the newest definition in its order, and then those that only older runs had.
func gridRows(definition *workflow.Workflow, runs []workflow.Run) (rows []gridRow) {
	index := map[string]int{}
	rowOf := func(name string) *gridRow {
		if _, known := index[name]; !known {
			index[name], rows = len(rows), append(rows, gridRow{Name: name, Cells: make([]gridCell, len(runs))})
		}
		return &rows[index[name]]
	}
	for i := range definition.Steps {
		if step := &definition.Steps[i]; hasCard(step.Kind) {
			rowOf(step.Name)
		}
	}
	durations := map[string][]time.Duration{}
	for column := range runs {
		for _, step := range stepsWithCards(&runs[column]) {
			tip := step.Name + ": " + string(step.Status) + " " + display.Elapsed(step.Started, step.Ended)
			rowOf(step.Name).Cells[column] = gridCell{step.Status, stepURL(runs[column].ID, step.StepKey), tip}
			if step.Status == workflow.StepSucceeded && !step.Started.IsZero() {
				durations[step.Name] = append(durations[step.Name], step.Ended.Sub(step.Started))
			}
		}
	}
	for name, all := range durations {
		slices.Sort(all)
		rowOf(name).Usual = display.Duration(all[len(all)/2])
	}
	return rows
}
