package web

import (
	"encoding/json"
	"fmt"
	"html/template"
	"maps"
	"net/http"
	"net/url"
	"strconv"
	"time"

	"github.com/go-chi/chi/v5"

	"flowd/internal/auth"
	"flowd/workflow"
)

// frame is what every page has: its place in the navigation, its reader and its address.
type frame struct {
	Title, Section string
	// Tab is the view within the section.
	Tab    string
	Caller auth.Caller
	Query  url.Values
	path   string
}

func newFrame(r *http.Request, section, title string) frame {
	return frame{Title: title, Section: section, Caller: auth.CallerOf(r.Context()), Query: r.URL.Query(), path: r.URL.EscapedPath()}
}

func (f frame) onTab(tab string) frame {
	f.Tab = tab
	return f
}

// CanOperate and IsAdmin only choose the buttons to show; the service checks each request.
func (f frame) CanOperate() bool { return f.Caller.Role.Includes(auth.Operator) }
func (f frame) IsAdmin() bool    { return f.Caller.Role.Includes(auth.Admin) }

// With is the page's own address with other values, given in pairs with their names. An empty one is left out.
func (f frame) With(pairs ...any) string {
	query := maps.Clone(f.Query)
	for i := 0; i+1 < len(pairs); i += 2 {
		query.Set(fmt.Sprint(pairs[i]), fmt.Sprint(pairs[i+1]))
	}
	return withQuery(f.path, query)
}

func withQuery(path string, query url.Values) string {
	maps.DeleteFunc(query, func(_ string, values []string) bool { return values[0] == "" })
	if len(query) == 0 {
		return path
	}
	return path + "?" + query.Encode()
}

type section struct{ Name, URL, Label string }

// Sections are the entries of the navigation.
func (frame) Sections() []section {
	return []section{
		{"overview", "/", "Overview"}, {"workflows", "/workflows", "Workflows"}, {"runs", "/runs", "Runs"},
		{"schedules", "/schedules", "Schedules"}, {"insights", "/insights", "Insights"}, {"tables", "/tables", "Tables"}, {"admin", "/admin", "Admin"},
	}
}

// pathValue gives a part of the path. The router leaves it escaped if the path has an escaped slash.
func pathValue(r *http.Request, name string) string {
	value := chi.URLParam(r, name)
	if unescaped, err := url.PathUnescape(value); err == nil && r.URL.RawPath != "" {
		return unescaped
	}
	return value
}

// numberIn reads a query parameter that counts something.
func numberIn(r *http.Request, name string, otherwise int) (int, error) {
	text := r.URL.Query().Get(name)
	if text == "" {
		return otherwise, nil
	}
	n, err := strconv.Atoi(text)
	if err != nil || n < 0 {
		return 0, &workflow.Problem{Message: fmt.Sprintf("%s is %q, and must be a whole number from 0 up", name, text)}
	}
	return n, nil
}

func workflowURL(name string) string { return "/workflows/" + url.PathEscape(name) }

func stepPath(runID, step string) string {
	return "/runs/" + url.PathEscape(runID) + "/steps/" + url.PathEscape(step)
}

// stepURL is the page of the latest attempt at a step or an item.
func stepURL(runID string, key workflow.StepKey) string {
	if key.Item == 0 {
		return stepPath(runID, key.Name)
	}
	return fmt.Sprintf("%s?item=%d", stepPath(runID, key.Name), key.Item)
}

func statementURL(t workflow.Trend) string {
	return fmt.Sprintf("%s#%s-%d", stepURL(t.RunID, t.Step), anchor(t.Step), t.Index)
}

// anchor is the id of a step's card, made only of characters that mean the same in a URL's fragment.
func anchor(key workflow.StepKey) string { return fmt.Sprintf("step-%x-%d", key.Name, key.Item) }

// glyph tells a status of any kind without its colour.
func glyph(status any) string {
	switch fmt.Sprint(status) {
	case "SUCCEEDED":
		return "✓"
	case "FAILED":
		return "✕"
	case "KILLED":
		return "■"
	case "TIMEDOUT", "DONEWITHERROR":
		return "!"
	case "RUNNING", "SUBMITTED":
		return "●"
	case "SUSPENDED", "PAUSED", "PREPSUSPENDED", "PREPPAUSED":
		return "‖"
	case "SKIPPED", "IGNORED":
		return "–"
	}
	return "○"
}

// badge and timeTag are functions, not templates, because a page may have thousands of them.
func badge(status any) template.HTML {
	name := template.HTMLEscapeString(fmt.Sprint(status))
	return template.HTML(`<span class="status ` + name + `"><span aria-hidden="true">` + glyph(status) + `</span> ` + name + `</span>`)
}

// timeTag gives a time in UTC, which the page's script turns to the reader's zone.
func timeTag(t time.Time) template.HTML {
	if t.IsZero() {
		return ""
	}
	return template.HTML(`<time datetime="` + t.UTC().Format(time.RFC3339) + `">` + t.UTC().Format(time.DateTime) + ` UTC</time>`)
}

// toJSON makes the body of a button's request from pairs of names and values.
func toJSON(pairs ...any) (string, error) {
	body := map[string]any{}
	for i := 0; i+1 < len(pairs); i += 2 {
		body[fmt.Sprint(pairs[i])] = pairs[i+1]
	}
	text, err := json.Marshal(body)
	return string(text), err
}

// percent is a part of a whole, to a tenth, for a place or a length in a chart.
func percent[N ~int | ~int64 | ~float64](part, whole N) float64 {
	if whole <= 0 {
		return 0
	}
	return float64(int(1000*float64(part)/float64(whole)+0.5)) / 10
}
