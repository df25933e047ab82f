package web

import (
	"cmp"
	"context"
	"fmt"
	"time"

	"flowd/internal/service"
	"flowd/workflow"
	"flowd/workflow/calendar"
)

const monthLayout = "2006-01"

// month is a calendar of a schedule's nominal times. Its days are those of the schedule's zone, as are the
// days that its runs work on. A day is held as its midnight in UTC.
type month struct {
	First, Previous, Next time.Time
	// Days begin on a Monday and fill whole weeks.
	Days []day
	// From and To are the chosen days, both included, or empty.
	From, To string
	zone     *time.Location
}

type day struct {
	Date   string
	Number int
	// Outside days belong to the month before or after, and Due has the schedule's next time.
	Outside, Today, Chosen, Due bool
	Counts                      []service.StatusCount
	// StretchFrom and StretchTo are the range that reaches from the chosen one to this day.
	StretchFrom, StretchTo string
}

// chooseMonth reads the month and the range from a page's address. Without either, the month is that of latest.
func chooseMonth(f frame, job *workflow.ScheduleJob, latest time.Time) (m month, err error) {
	if m.zone, err = calendar.JavaZone(cmp.Or(job.Timezone, "UTC")); err != nil {
		return m, err
	}
	m.From, m.To = cmp.Or(f.Query.Get("from"), f.Query.Get("to")), cmp.Or(f.Query.Get("to"), f.Query.Get("from"))
	for _, date := range []string{m.From, m.To} {
		if _, err := time.Parse(time.DateOnly, date); err != nil && date != "" {
			return m, &workflow.Problem{Message: fmt.Sprintf("%q is not a date such as 2024-03-01", date)}
		}
	}
	m.From, m.To = min(m.From, m.To), max(m.From, m.To)
	shown := cmp.Or(f.Query.Get("month"), cmp.Or(m.To, m.date(latest))[:len(monthLayout)])
	if m.First, err = time.Parse(monthLayout, shown); err != nil {
		return m, &workflow.Problem{Message: fmt.Sprintf("%q is not a month such as 2024-03", shown)}
	}
	m.Previous, m.Next = m.First.AddDate(0, -1, 0), m.First.AddDate(0, 1, 0)
	return m, nil
}

func (m *month) date(t time.Time) string { return t.In(m.zone).Format(time.DateOnly) }

// span gives the times of the days from one valid date to another.
func (m *month) span(from, to string) service.Span {
	last, _ := time.Parse(time.DateOnly, to)
	start, _ := calendar.ParseLocal(from, m.zone)
	end, _ := calendar.ParseLocal(last.AddDate(0, 0, 1).Format(time.DateOnly), m.zone)
	return service.Span{From: start, To: end.Add(-time.Millisecond)}
}

func (d *dashboard) fillMonth(ctx context.Context, m *month, job *workflow.ScheduleJob) error {
	var spans []service.Span
	monday := m.First.AddDate(0, 0, -(int(m.First.Weekday())+6)%7)
	for at := monday; at.Before(m.Next) || at.Weekday() != time.Monday; at = at.AddDate(0, 0, 1) {
		date := at.Format(time.DateOnly)
		spans = append(spans, m.span(date, date))
		m.Days = append(m.Days, day{
			Date: date, Number: at.Day(), Outside: at.Month() != m.First.Month(), Today: date == m.date(time.Now()),
			Chosen: m.From <= date && date <= m.To, Due: !job.Status.Ended() && date == m.date(job.NextTime),
			StretchFrom: min(cmp.Or(m.From, date), date), StretchTo: max(m.To, date),
		})
	}
	counts, err := d.service.CountOccurrences(ctx, job.ID, spans)
	for i := range counts {
		m.Days[i].Counts = counts[i]
	}
	return err
}
