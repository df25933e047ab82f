package web

import (
	"fmt"
	"net/http"
	"slices"
	"strings"
	"time"

	"flowd/internal/service"
	"flowd/workflow"
)

const defaultInsightDays = 14

type insightsPage struct {
	frame
	service.Insights
	Period  int
	Periods []int

	Rules []ruleFindings
	// Fetch and Job are the sums of the Bars, one for each day.
	Fetch, Job planShare
	Bars       []dayBar
	Busiest    int64
}

// ruleFindings are the statements that break one rule, by workflow.
type ruleFindings struct {
	Rule       workflow.StrictRule
	Workflows  int
	Statements []violation
}

type violation struct {
	workflow.Trend
	Finding workflow.StrictFinding
}

type planShare struct {
	Statements int64
	Millis     float64
	Percent    float64
}

type dayBar struct {
	Day        time.Time
	Fetch, Job int64
	// The JOBs stand on the FETCHes. These are in percent from the top.
	FetchTop, FetchHeight, JobTop, JobHeight float64
}

func (d *dashboard) insights(w http.ResponseWriter, r *http.Request) (err error) {
	page := insightsPage{frame: newFrame(r, "insights", "Hive insights"), Periods: []int{1, 7, defaultInsightDays, 30, 90}}
	if page.Period, err = numberIn(r, "days", defaultInsightDays); err != nil {
		return err
	}
	var since time.Time
	if page.Insights, since, err = d.service.Insights(r.Context(), strings.TrimSpace(page.Query.Get("workflow")), page.Period); err != nil {
		return err
	}
	page.groupByRule()
	page.sumDays(since)
	return render(w, http.StatusOK, "insights.html", page)
}

func (p *insightsPage) groupByRule() {
	slices.SortStableFunc(p.Violating, func(a, b workflow.Trend) int { return strings.Compare(a.Workflow, b.Workflow) })
	for _, rule := range workflow.StrictRules {
		group := ruleFindings{Rule: rule}
		for _, trend := range p.Violating {
			i := slices.IndexFunc(trend.Strict, func(f workflow.StrictFinding) bool { return f.Rule == rule })
			if i < 0 {
				continue
			}
			if last := len(group.Statements) - 1; last < 0 || group.Statements[last].Workflow != trend.Workflow {
				group.Workflows++
			}
			group.Statements = append(group.Statements, violation{trend, trend.Strict[i]})
		}
		if group.Workflows > 0 {
			p.Rules = append(p.Rules, group)
		}
	}
}

func (p *insightsPage) sumDays(since time.Time) {
	p.Bars = make([]dayBar, p.Period)
	for _, day := range p.Days {
		bar := &p.Bars[min(int(day.Day.Sub(since).Hours())/24, p.Period-1)]
		count, share := &bar.Job, &p.Job
		if day.Plan == workflow.PlanFetch {
			count, share = &bar.Fetch, &p.Fetch
		}
		*count += day.Statements
		share.Statements += day.Statements
		share.Millis += day.Millis
		p.Busiest = max(p.Busiest, bar.Fetch+bar.Job)
	}
	all := p.Fetch.Statements + p.Job.Statements
	p.Fetch.Percent, p.Job.Percent = percent(p.Fetch.Statements, all), percent(p.Job.Statements, all)
	for i := range p.Bars {
		bar := &p.Bars[i]
		bar.Day, bar.FetchHeight, bar.JobHeight = since.AddDate(0, 0, i), percent(bar.Fetch, p.Busiest), percent(bar.Job, p.Busiest)
		bar.FetchTop, bar.JobTop = 100-bar.FetchHeight, 100-bar.FetchHeight-bar.JobHeight
	}
}

// sparkline gives the points of a line of durations, in a box of 100 by 24.
func sparkline(millis []float64) string {
	if len(millis) < 2 {
		return ""
	}
	var points strings.Builder
	for i, value := range millis {
		fmt.Fprintf(&points, "%.1f,%.1f ", percent(i, len(millis)-1), 22-percent(value, slices.Max(millis))/5)
	}
	return points.String()
}
