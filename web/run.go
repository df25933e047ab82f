package web

import (
	"context"
	"errors"
	"net/http"
	"slices"
	"strings"

	"flowd/internal/service"
	"flowd/workflow"
)

const (
	stepsPerPage = 200
	// maxOpenSteps is how many steps a page unfolds. A failed run, or one with more, unfolds only those that failed.
	maxOpenSteps = 30
)

type runPage struct {
	frame
	*workflow.Run
	Graph    graph
	Timeline timeline
	Cause    *cause

	// Tally counts the steps by status, and Cards are those of the chosen status from an offset on.
	Tally []statusCount
	Cards []*stepView
	// NextOffset is zero on the last page.
	NextOffset int
}

type statusCount struct {
	Status string
	Count  int
}

// cause is the step that a failed or killed run is blamed on.
type cause struct {
	*stepView
	// Within names the sub-workflow, if the step belongs to one.
	Within string
	// Afterword is the run's own error, if that says something else.
	Afterword string
}

func (d *dashboard) run(w http.ResponseWriter, r *http.Request) error {
	ctx := r.Context()
	run, definition, err := d.runWithDefinition(ctx, pathValue(r, "id"))
	if err != nil {
		return err
	}
	offset, err := numberIn(r, "offset", 0)
	if err != nil {
		return err
	}
	page := runPage{frame: newFrame(r, "runs", run.Workflow), Run: run, Timeline: newTimeline(run)}
	page.Tab = page.Query.Get("view")
	if page.Cause, err = d.findCause(ctx, run); err != nil {
		return err
	}
	steps := stepsWithCards(run)
	page.Tally = tally(steps)
	if status := workflow.StepStatus(page.Query.Get("status")); status != "" {
		steps = slices.DeleteFunc(steps, func(step *workflow.StepRun) bool { return step.Status != status })
	}
	if steps = steps[min(offset, len(steps)):]; len(steps) > stepsPerPage {
		steps, page.NextOffset = steps[:stepsPerPage], offset+stepsPerPage
	}
	onPage, open := map[string]bool{}, 0
	openAll := len(steps) <= maxOpenSteps && (page.Cause == nil || page.Query.Has("status"))
	for _, step := range steps {
		card := newStepView(run, step)
		card.Spans, card.CanRerun = page.Timeline.spans(step), page.CanRerun() && canRerunFrom(step)
		if open < maxOpenSteps && (openAll && step.Item == 0 && step.Status != workflow.StepSkipped || step.Status == workflow.StepFailed) {
			if err := d.unfold(ctx, card); err != nil {
				return err
			}
			open++
		}
		page.Cards, onPage[card.Anchor] = append(page.Cards, card), true
	}
	if page.Tab != "timeline" {
		page.Graph = newGraph(definition, run, onPage)
	}
	return render(w, http.StatusOK, "run.html", page)
}

// CanRerun reports whether the reader may run the run again now.
func (p runPage) CanRerun() bool { return canRerun(p.frame, p.Run) }

// ScheduleID names the schedule that started the run, if one did.
func (p runPage) ScheduleID() string {
	id, _, _ := workflow.SplitOccurrenceID(p.Occurrence)
	return id
}

func canRerun(f frame, run *workflow.Run) bool {
	return run.Status.Ended() && (f.IsAdmin() || f.CanOperate() && run.Version > 0)
}

func canRerunFrom(step *workflow.StepRun) bool {
	return step.Item == 0 && step.Status != workflow.StepSkipped
}

func (d *dashboard) runWithDefinition(ctx context.Context, id string) (*workflow.Run, *workflow.Workflow, error) {
	run, err := d.service.Get(ctx, id)
	if err != nil {
		return nil, nil, err
	}
	definition, err := d.service.Definition(ctx, id)
	return run, definition, err
}

func hasCard(kind workflow.StepKind) bool {
	return kind == workflow.ActionStep || kind == workflow.DecisionStep
}

// stepsWithCards lists a run's actions and decisions, each followed by its items.
func stepsWithCards(run *workflow.Run) (steps []*workflow.StepRun) {
	for i := range run.Steps {
		if step := &run.Steps[i]; hasCard(step.Kind) {
			steps = append(steps, step)
			for j := range step.Items {
				steps = append(steps, &step.Items[j])
			}
		}
	}
	return steps
}

func tally(steps []*workflow.StepRun) (counts []statusCount) {
	for _, status := range []workflow.StepStatus{
		workflow.StepFailed, workflow.StepKilled, workflow.StepRunning, workflow.StepWaiting, workflow.StepSucceeded, workflow.StepSkipped,
	} {
		count := 0
		for _, step := range steps {
			if step.Status == status {
				count++
			}
		}
		if count > 0 {
			counts = append(counts, statusCount{string(status), count})
		}
	}
	return counts
}

// findCause gives the step that failed first, or nil. It follows a sub-workflow down to the step that failed there.
func (d *dashboard) findCause(ctx context.Context, run *workflow.Run) (*cause, error) {
	failed := slices.DeleteFunc(stepsWithCards(run), func(step *workflow.StepRun) bool {
		return step.Status != workflow.StepFailed || slices.ContainsFunc(step.Items, hasFailed)
	})
	if len(failed) == 0 || !run.Status.Ended() || run.Status == workflow.RunSucceeded {
		return nil, nil
	}
	found := &cause{stepView: newStepView(run, slices.MinFunc(failed, func(a, b *workflow.StepRun) int { return a.Ended.Compare(b.Ended) }))}
	if !strings.Contains(run.Error, found.Error) {
		found.Afterword = run.Error
	}
	if err := d.unfold(ctx, found.stepView); err != nil || found.Child == nil {
		return found, err
	}
	deeper, err := d.findCause(ctx, found.Child.Run)
	if deeper == nil {
		return found, err
	}
	if deeper.Within == "" {
		deeper.Within = found.Child.Workflow
	}
	return deeper, err
}

func hasFailed(step workflow.StepRun) bool { return step.Status == workflow.StepFailed }

// unfold adds what an open card shows: the end of the log, or the run of a sub-workflow.
func (d *dashboard) unfold(ctx context.Context, card *stepView) error {
	card.Open = true
	if card.AttemptID == "" {
		return nil
	}
	if card.ChildID != "" {
		child, definition, err := d.runWithDefinition(ctx, card.ChildID)
		if err == nil {
			card.Child = &childRun{child, newGraph(definition, child, nil)}
		} else if !errors.Is(err, workflow.ErrNotFound) { // its id is stored before it is
			return err
		}
	}
	if len(card.SQL) > 0 {
		return nil
	}
	part, err := d.service.Log(ctx, card.RunID, service.LogRequest{Step: card.Name, Item: card.Item, AttemptID: card.AttemptID, Offset: -service.LogTailBytes})
	if card.Log, card.LogCut = part.Text, part.Next > service.LogTailBytes; card.LogCut {
		card.Log = fromFirstWholeLine(card.Log)
	}
	if err != nil {
		card.Log = "The log cannot be read: " + err.Error()
	}
	return nil
}
