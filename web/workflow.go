package web

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"slices"
	"strings"

	"flowd/internal/service"
	"flowd/workflow"
)

type workflowsPage struct {
	frame
	Workflows []workflowRow
	Next      string
}

type workflowRow struct {
	service.Recent
	// Deployment is nil for a workflow that has only been run.
	Deployment *workflow.Deployment
}

func (d *dashboard) workflows(w http.ResponseWriter, r *http.Request) error {
	page := workflowsPage{frame: newFrame(r, "workflows", "Workflows")}
	recent, next, err := d.service.Recent(r.Context(), strings.TrimSpace(page.Query.Get("from")))
	if err != nil {
		return err
	}
	deployments, err := d.service.Workflows(r.Context())
	if err != nil {
		return err
	}
	for _, entry := range recent {
		row := workflowRow{Recent: entry}
		if i := slices.IndexFunc(deployments, func(d workflow.Deployment) bool { return d.Name == entry.Name }); i >= 0 {
			row.Deployment = &deployments[i]
		}
		page.Workflows = append(page.Workflows, row)
	}
	page.Next = next
	return render(w, http.StatusOK, "workflows.html", page)
}

// workflowHead is what the tabs of a workflow share.
type workflowHead struct {
	frame
	Name string
	// Deployed is nil for a workflow that has only been run, and LastRun for one that has only been deployed.
	Deployed *service.WorkflowVersion
	LastRun  *workflow.Run
}

func (d *dashboard) workflowHead(r *http.Request, tab string) (workflowHead, error) {
	name := pathValue(r, "name")
	head := workflowHead{frame: newFrame(r, "workflows", name).onTab(tab), Name: name}
	last, err := d.service.List(r.Context(), service.ListRequest{Workflow: name, Limit: 1})
	if err != nil {
		return head, err
	}
	if len(last.Runs) > 0 {
		head.LastRun = &last.Runs[0]
	}
	switch deployed, err := d.service.Workflow(r.Context(), name, 0); {
	case err == nil:
		head.Deployed = &deployed
	case !errors.Is(err, workflow.ErrNotFound):
		return head, err
	case head.LastRun == nil:
		return head, fmt.Errorf("workflow %s: %w", name, workflow.ErrNotFound)
	}
	return head, nil
}

type definitionPage struct {
	workflowHead
	service.Application
	// Version is the one shown, and zero for the definition of the last run.
	Version  int
	Versions service.VersionPage

	Names []string
	File  string
	Lines []sourceLine
}

// sourceLine is a line of a file. Changed says that the version before did not have it.
type sourceLine struct {
	Text    string
	Changed bool
}

// maxShownLines keeps a generated definition from making a page that no browser can hold.
const maxShownLines = 10_000

func (d *dashboard) definition(w http.ResponseWriter, r *http.Request) (err error) {
	var page definitionPage
	if page.workflowHead, err = d.workflowHead(r, "definition"); err != nil {
		return err
	}
	if page.Version, err = numberIn(r, "version", 0); err != nil {
		return err
	}
	before, err := d.readVersions(r.Context(), &page)
	if err != nil {
		return err
	}
	page.Names = slices.Sorted(maps.Keys(page.Files))
	if page.File = page.Query.Get("file"); !slices.Contains(page.Names, page.File) {
		page.File = page.Definition
	}
	known := map[string]bool{}
	for line := range strings.Lines(before[page.File]) {
		known[strings.TrimRight(line, "\r\n")] = true
	}
	for line := range strings.Lines(page.Files[page.File]) {
		if len(page.Lines) == maxShownLines {
			page.Lines = append(page.Lines, sourceLine{Text: "… cut here; the API has the whole file"})
			break
		}
		line = strings.TrimRight(line, "\r\n")
		page.Lines = append(page.Lines, sourceLine{line, before != nil && !known[line]})
	}
	return render(w, http.StatusOK, "definition.html", page)
}

// readVersions fills in the application to show, and gives the files of the version before it, if there is one.
func (d *dashboard) readVersions(ctx context.Context, page *definitionPage) (before map[string]string, err error) {
	if page.Deployed == nil {
		page.Version = 0
		page.Application, err = d.service.Application(ctx, page.LastRun.ID)
		return nil, err
	}
	shown, err := d.service.Workflow(ctx, page.Name, page.Version)
	if err != nil {
		return nil, err
	}
	page.Application, page.Version = shown.Application, shown.Version
	page.Properties = shown.Given
	page.Versions, err = d.service.Versions(ctx, page.Name, service.Paging{Cursor: page.Query.Get("cursor"), Limit: 12})
	if err != nil || shown.Version == 1 {
		return nil, err
	}
	earlier, err := d.service.Workflow(ctx, page.Name, shown.Version-1)
	return earlier.Files, err
}

func (d *dashboard) startForm(w http.ResponseWriter, r *http.Request) error {
	head, err := d.workflowHead(r, "start")
	if err != nil {
		return err
	}
	return render(w, http.StatusOK, "start.html", head)
}
