package api

import (
	"context"
	"net/http"

	"flowd/internal/service"
	"flowd/workflow/repair"
)

type lineageInput struct {
	TablePath
	Partitions []string `query:"partition,explode" doc:"As key=value/key=value, and repeatable; by default the whole table"`
}

func (in *lineageInput) target() repair.Target {
	return repair.Target{Table: in.Database + "." + in.Table, Partitions: in.Partitions}
}

type repairInput struct {
	ID int64 `path:"id"`
}

func (s *server) addLineage() {
	const table = "/tables/{database}/{table}"
	operation(s, http.MethodGet, table+"/lineage", http.StatusOK, "List the runs that wrote and read a table",
		func(ctx context.Context, in *lineageInput) (service.Lineage, error) {
			return s.service.Lineage(ctx, in.target())
		})
	operation(s, http.MethodGet, table+"/downstream", http.StatusOK, "List the runs downstream of a table",
		func(ctx context.Context, in *lineageInput) (repair.Plan, error) {
			return s.service.Downstream(ctx, in.target())
		})
	operation(s, http.MethodPost, "/repairs", http.StatusCreated, "Rerun the runs downstream of a table",
		func(ctx context.Context, in *struct{ Body service.RepairRequest }) (*repair.Repair, error) {
			return s.service.RerunDownstream(ctx, in.Body)
		})
	operation(s, http.MethodGet, "/repairs/{id}", http.StatusOK, "Get a repair", func(ctx context.Context, in *repairInput) (*repair.Repair, error) {
		return s.service.Repair(ctx, in.ID)
	})
	operation(s, http.MethodPost, "/repairs/{id}/stop", http.StatusOK, "Stop a repair", func(ctx context.Context, in *repairInput) (*repair.Repair, error) {
		return s.service.StopRepair(ctx, in.ID)
	})
}
