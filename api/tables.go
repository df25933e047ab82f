package api

import (
	"context"
	"net/http"

	"flowd/internal/service"
	"flowd/workflow"
)

// Databases lists the embedded engine's databases.
type Databases struct {
	Databases []string `json:"databases"`
}

// TablePath is the part of a request that names a table.
type TablePath struct {
	Database string `path:"database"`
	Table    string `path:"table"`
}

func (p TablePath) name() service.TableName {
	return service.TableName{Database: p.Database, Name: p.Table}
}

type tablesInput struct {
	Database string `query:"database" doc:"By default every database"`
	PageQuery
}

type partitionsInput struct {
	TablePath
	PageQuery
}

func (s *server) addTables() {
	const table = "/tables/{database}/{table}"
	operation(s, http.MethodGet, "/databases", http.StatusOK, "List databases", func(ctx context.Context, _ *struct{}) (Databases, error) {
		names, err := s.service.Databases(ctx)
		return Databases{names}, err
	})
	operation(s, http.MethodGet, "/tables", http.StatusOK, "List tables", func(ctx context.Context, in *tablesInput) (service.TablePage, error) {
		return s.service.Tables(ctx, in.Database, in.paging())
	})
	operation(s, http.MethodGet, table, http.StatusOK, "Describe a table", func(ctx context.Context, in *TablePath) (service.Table, error) {
		return s.service.Table(ctx, in.name())
	})
	operation(s, http.MethodGet, table+"/partitions", http.StatusOK, "List partitions",
		func(ctx context.Context, in *partitionsInput) (service.PartitionPage, error) {
			return s.service.Partitions(ctx, in.name(), in.paging())
		})
	operation(s, http.MethodGet, table+"/rows", http.StatusOK, "Read the first rows of a table",
		func(ctx context.Context, in *TablePath) (workflow.ResultRows, error) {
			return s.service.SampleRows(ctx, in.name())
		})
}
