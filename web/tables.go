package web

import (
	"errors"
	"net/http"
	"strings"

	"flowd/internal/service"
	"flowd/workflow"
)

const (
	tablesPerPage     = 200
	partitionsPerPage = 100
)

type tablesPage struct {
	frame
	service.TablePage
	Databases []string
}

func (d *dashboard) tables(w http.ResponseWriter, r *http.Request) (err error) {
	page := tablesPage{frame: newFrame(r, "tables", "Tables")}
	page.Tab = page.Query.Get("database")
	if page.Databases, err = d.service.Databases(r.Context()); err != nil {
		return err
	}
	if page.TablePage, err = d.service.Tables(r.Context(), page.Tab, service.Paging{Cursor: page.Query.Get("cursor"), Limit: tablesPerPage}); err != nil {
		return err
	}
	return render(w, http.StatusOK, "tables.html", page)
}

type tablePage struct {
	frame
	service.Table
	service.PartitionPage
	// Files and Bytes add up the partitions on the page.
	Files int
	Bytes int64

	Sample workflow.ResultRows
	// Unreadable says why there is no sample.
	Unreadable string

	Lineage *lineageView
}

func (d *dashboard) table(w http.ResponseWriter, r *http.Request) (err error) {
	name := service.TableName{Database: pathValue(r, "database"), Name: pathValue(r, "table")}
	page := tablePage{frame: newFrame(r, "tables", name.Database+"."+name.Name)}
	if page.Table, err = d.service.Table(r.Context(), name); err != nil {
		return err
	}
	switch page.Tab = page.Query.Get("view"); page.Tab {
	case "partitions":
		page.PartitionPage, err = d.service.Partitions(r.Context(), name, service.Paging{Cursor: page.Query.Get("cursor"), Limit: partitionsPerPage})
		for _, partition := range page.Partitions {
			if partition.Size != nil {
				page.Files, page.Bytes = page.Files+partition.Size.Files, page.Bytes+partition.Size.Bytes
			}
		}
	case "lineage":
		page.Lineage, err = d.lineage(r, name)
	case "sample":
		if page.Sample, err = d.service.SampleRows(r.Context(), name); errors.Is(err, service.ErrConflict) {
			page.Unreadable, err = strings.TrimPrefix(err.Error(), service.ErrConflict.Error()+": "), nil
		}
	default:
		page.Tab = ""
	}
	if err != nil {
		return err
	}
	return render(w, http.StatusOK, "table.html", page)
}

// tableKind words Hive's MANAGED_TABLE, EXTERNAL_TABLE and VIRTUAL_VIEW.
func tableKind(kind string) string {
	return strings.ToLower(strings.ReplaceAll(strings.TrimPrefix(kind, "VIRTUAL_"), "_", " "))
}
