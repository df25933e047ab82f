package web

import (
	"io"
	"net/http"
	"strings"

	"flowd/internal/service"
)

const (
	logPageBytes = 64 << 10
	// logLeadBytes is how much comes before the line that a search has led to.
	logLeadBytes = 512
)

// logView is the end of a log, a page from an offset, or the lines that a search found.
type logView struct {
	// Lead is what comes before the line that was asked for, and Text that line and what follows.
	Lead, Text string
	// Start and End are the offsets of what is shown, and Earlier that of the page before.
	Start, End, Earlier, Size int64
	// AtEnd says that the view follows the log as it grows.
	AtEnd bool

	Search  string
	Matches []service.LogMatch
	More    bool
}

func (d *dashboard) viewLog(r *http.Request, step *stepView) (view logView, err error) {
	view.Search = r.URL.Query().Get("q")
	offset, err := numberIn(r, "offset", -1)
	if err != nil || step.AttemptID == "" {
		return view, err
	}
	request := service.LogRequest{Step: step.Name, Item: step.Item, AttemptID: step.AttemptID, Offset: -logPageBytes}
	part, err := d.service.Log(r.Context(), step.RunID, request)
	if err != nil {
		return view, err
	}
	view.Size = part.Next
	switch {
	case offset >= 0:
		view.Start = min(int64(offset), view.Size)
		request.Offset = max(view.Start-logLeadBytes, 0)
		part, err = d.service.Log(r.Context(), step.RunID, request)
		lead := min(int(view.Start-request.Offset), len(part.Text))
		view.Lead, view.Text = part.Text[:lead], part.Text[lead:min(lead+logPageBytes, len(part.Text))]
		if request.Offset > 0 {
			view.Lead = fromFirstWholeLine(view.Lead)
		}
	case view.Search != "":
		view.Matches, view.More, err = d.service.SearchLog(r.Context(), step.RunID, request, view.Search)
	default:
		if view.Text, view.AtEnd = part.Text, true; view.Size > logPageBytes {
			view.Text = fromFirstWholeLine(view.Text)
		}
		view.Start = view.Size - int64(len(view.Text))
	}
	view.End, view.Earlier = view.Start+int64(len(view.Text)), max(view.Start-logPageBytes, 0)
	return view, err
}

// fromFirstWholeLine drops the rest of the line in which a text was cut, unless that is all there is.
func fromFirstWholeLine(text string) string {
	if _, rest, _ := strings.Cut(text, "\n"); rest != "" {
		return rest
	}
	return text
}

// piece is a part of a line, which a search found or did not.
type piece struct {
	Text  string
	Found bool
}

// Marked cuts a text at what is searched for.
func (v logView) Marked(text string) (pieces []piece) {
	lowered, search := strings.ToLower(text), strings.ToLower(v.Search)
	// For a few letters lower case has another length; then nothing is marked.
	for search != "" && len(lowered) == len(text) {
		at := strings.Index(lowered, search)
		if at < 0 {
			break
		}
		end := at + len(search)
		pieces = append(pieces, piece{text[:at], false}, piece{text[at:end], true})
		text, lowered = text[end:], lowered[end:]
	}
	return append(pieces, piece{text, false})
}

// log sends what an attempt has logged so far, as plain text.
func (d *dashboard) log(w http.ResponseWriter, r *http.Request) error {
	query := r.URL.Query()
	item, err := numberIn(r, "item", 0)
	if err != nil {
		return err
	}
	request := service.LogRequest{Step: query.Get("step"), Item: item, AttemptID: query.Get("attempt_id")}
	setHeaders(w, "text/plain")
	for {
		part, err := d.service.Log(r.Context(), pathValue(r, "id"), request)
		if err != nil || part.Text == "" {
			return err
		}
		_, _ = io.WriteString(w, part.Text) // the browser may be gone
		request.Offset = part.Next
	}
}
