package store

import (
	"context"
	"database/sql"
	"fmt"

	"flowd/workflow"
)

// Versions reads the deployments of a workflow before a version, or from the latest if that is 0, newest first.
func (s *Store) Versions(ctx context.Context, name string, before int64, limit int) ([]workflow.Deployment, error) {
	var where conditions
	if where.add("name = $%d", name); before > 0 {
		where.add("version < $%d", before)
	}
	query, args := where.newest("record", "workflow_versions", "version", limit)
	return readAll(ctx, s, func(rows *sql.Rows, deployment *workflow.Deployment) error { return rows.Scan(asJSON(deployment)) }, query, args...)
}

// Version reads one version of a workflow.
func (s *Store) Version(ctx context.Context, name string, version int) (deployment workflow.Deployment, wf *workflow.Workflow, err error) {
	wf, err = read(ctx, s, func(c *session) (*workflow.Workflow, error) {
		var stored storedWorkflow
		err := c.row(`SELECT record, definition, properties FROM workflow_versions WHERE name = $1 AND version = $2`, name, version).
			Scan(asJSON(&deployment), &stored.hash, asJSON(&stored.properties))
		if err != nil {
			return nil, notFound(err, fmt.Sprintf("version %d of", version), name)
		}
		return s.definitions.load(c, stored)
	})
	return deployment, wf, err
}
