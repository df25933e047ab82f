package web

import (
	"net/http"
	"strings"

	"flowd/internal/service"
	"flowd/workflow"
)

const runsPerPage = 50

type runsPage struct {
	frame
	Filter   service.ListRequest
	Filtered bool
	Runs     []workflow.Run
	Next     string

	Statuses []workflow.RunStatus
	Plans    []workflow.Plan
	Rules    []workflow.StrictRule
}

func (d *dashboard) runs(w http.ResponseWriter, r *http.Request) error {
	query := r.URL.Query()
	filter := service.ListRequest{
		Status:   workflow.RunStatus(query.Get("status")),
		Workflow: strings.TrimSpace(query.Get("workflow")),
		Plan:     workflow.Plan(query.Get("plan")),
		Rule:     workflow.StrictRule(query.Get("strict_rule")),
		Cursor:   query.Get("cursor"),
		Limit:    runsPerPage,
	}
	list, err := d.service.List(r.Context(), filter)
	if err != nil {
		return err
	}
	page := runsPage{
		frame: newFrame(r, "runs", "Runs"), Next: list.Next,
		Filter: filter, Filtered: filter != service.ListRequest{Limit: runsPerPage}, Runs: list.Runs,
		Statuses: workflow.RunStatuses, Plans: workflow.Plans, Rules: workflow.StrictRules,
	}
	return render(w, http.StatusOK, "runs.html", page)
}
