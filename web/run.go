package web

import (
	"context"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/go-chi/chi/v5"

	"flowd/internal/service"
	"flowd/workflow"
)

const (
	// maxOpenSteps is how many steps a page shows unfolded and with the end of their log, failed ones first.
	maxOpenSteps = 30
	logTailBytes = 16 << 10
)

type runPage struct {
	*workflow.Run
	Graph graph
	// Cause is the step that a failed or killed run is blamed on, if there is one.
	Cause *stepView
	// Afterword is the run's own error, if that says something else than Cause.
	Afterword string
	Cards     []*stepView
}

// stepView is an action or a decision, or one item of a repeated step.
type stepView struct {
	workflow.StepRun
	Anchor string
	Open   bool
	// Offset and Length place the step on the run's timeline, in percent.
	Offset, Length float64

	SQL []statementView
	// Failed is the statement at which the step stopped.
	Failed *statementView

	runID  string
	Log    string
	LogCut bool
}

// LogURL is the address of the whole log of one of the step's attempts.
func (s *stepView) LogURL(attemptID string) string {
	query := url.Values{"step": {s.Name}, "item": {strconv.Itoa(s.Item)}, "attempt_id": {attemptID}}
	return "/runs/" + url.PathEscape(s.runID) + "/log?" + query.Encode()
}

// anchor is the id of a step's card, made only of characters that mean the same in a URL's fragment.
func anchor(key workflow.StepKey) string { return fmt.Sprintf("step-%x-%d", key.Name, key.Item) }

func (d *dashboard) run(w http.ResponseWriter, r *http.Request) error {
	run, err := d.service.Get(r.Context(), chi.URLParam(r, "id"))
	if err != nil {
		return err
	}
	definition, err := d.service.Definition(r.Context(), run.ID)
	if err != nil {
		return err
	}
	page := runPage{Run: run, Graph: newGraph(definition, run)}
	var failed, others []*stepView
	for _, parent := range run.Steps {
		for _, step := range slices.Concat([]workflow.StepRun{parent}, parent.Items) {
			if !hasCard(step.Kind) {
				continue
			}
			card := newStepView(run, step)
			page.Cards = append(page.Cards, card)
			if step.Status == workflow.StepFailed {
				failed = append(failed, card)
			} else {
				others = append(others, card)
			}
		}
	}
	if len(failed) > 0 && run.Status.Ended() && run.Status != workflow.RunSucceeded {
		page.Cause = slices.MinFunc(failed, func(a, b *stepView) int { return a.Ended.Compare(b.Ended) })
		if !strings.Contains(run.Error, page.Cause.Error) {
			page.Afterword = run.Error
		}
	}
	if len(page.Cards) <= maxOpenSteps {
		failed = append(failed, others...)
	}
	for _, card := range failed[:min(len(failed), maxOpenSteps)] {
		d.unfold(r.Context(), card)
	}
	return render(w, http.StatusOK, "run.html", page)
}

func hasCard(kind workflow.StepKind) bool {
	return kind == workflow.ActionStep || kind == workflow.DecisionStep
}

func newStepView(run *workflow.Run, step workflow.StepRun) *stepView {
	view := &stepView{StepRun: step, Anchor: anchor(step.StepKey), runID: run.ID}
	for _, statement := range step.Statements {
		view.SQL = append(view.SQL, newStatementView(statement))
	}
	if last := len(view.SQL) - 1; last >= 0 && view.SQL[last].Error != "" {
		view.Failed = &view.SQL[last]
	}
	orNow := func(t time.Time) time.Time {
		if t.IsZero() {
			return time.Now()
		}
		return t
	}
	// A step that a rerun kept lies before the timeline.
	if span := float64(orNow(run.Ended).Sub(run.Started)); span > 0 && !step.Started.IsZero() && !step.Started.Before(run.Started) {
		const shortest = 2
		view.Length = min(100, max(shortest, 100*float64(orNow(step.Ended).Sub(step.Started))/span))
		view.Offset = min(100-view.Length, 100*float64(step.Started.Sub(run.Started))/span)
	}
	return view
}

func (d *dashboard) unfold(ctx context.Context, card *stepView) {
	card.Open = true
	if card.AttemptID == "" {
		return
	}
	part, err := d.service.Log(ctx, card.runID, service.LogRequest{Step: card.Name, Item: card.Item, AttemptID: card.AttemptID, Offset: -logTailBytes})
	card.Log, card.LogCut = part.Text, part.Next > logTailBytes
	if err != nil {
		card.Log = "The log cannot be read: " + err.Error()
	}
}

// log sends what an attempt has logged so far, as plain text.
func (d *dashboard) log(w http.ResponseWriter, r *http.Request) error {
	query := r.URL.Query()
	item, _ := strconv.Atoi(query.Get("item")) // without one, the step itself
	request := service.LogRequest{Step: query.Get("step"), Item: item, AttemptID: query.Get("attempt_id")}
	setHeaders(w, "text/plain")
	for {
		part, err := d.service.Log(r.Context(), chi.URLParam(r, "id"), request)
		if err != nil || part.Text == "" {
			return err
		}
		_, _ = io.WriteString(w, part.Text) // the browser may be gone
		request.Offset = part.Next
	}
}
