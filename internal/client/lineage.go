package client

import (
	"context"
	"fmt"
	"net/http"
	"net/url"
	"strings"

	"flowd/internal/service"
	"flowd/workflow/repair"
)

func targetPath(target repair.Target, question string) string {
	name := service.TableName{Database: "default", Name: target.Table}
	if database, table, qualified := strings.Cut(target.Table, "."); qualified {
		name = service.TableName{Database: database, Name: table}
	}
	return tablePath(name) + "/" + question + "?" + url.Values{"partition": target.Partitions}.Encode()
}

// Lineage tells which runs wrote and read a table or some of its partitions.
func (c *Client) Lineage(ctx context.Context, target repair.Target) (service.Lineage, error) {
	return call[service.Lineage](ctx, c, http.MethodGet, targetPath(target, "lineage"), nil)
}

// Downstream lists the runs that depend on a table or some of its partitions.
func (c *Client) Downstream(ctx context.Context, target repair.Target) (repair.Plan, error) {
	return call[repair.Plan](ctx, c, http.MethodGet, targetPath(target, "downstream"), nil)
}

// RerunDownstream starts to rerun them.
func (c *Client) RerunDownstream(ctx context.Context, request service.RepairRequest) (*repair.Repair, error) {
	return call[*repair.Repair](ctx, c, http.MethodPost, "/repairs", request)
}

// Repair tells how that stands.
func (c *Client) Repair(ctx context.Context, id int64) (*repair.Repair, error) {
	return call[*repair.Repair](ctx, c, http.MethodGet, fmt.Sprintf("/repairs/%d", id), nil)
}

// StopRepair starts no more of a repair's reruns.
func (c *Client) StopRepair(ctx context.Context, id int64) (*repair.Repair, error) {
	return call[*repair.Repair](ctx, c, http.MethodPost, fmt.Sprintf("/repairs/%d/stop", id), nil)
}
