package store

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"time"

	"flowd/workflow"
	"flowd/workflow/scheduler"
)

// Deploy stores a workflow as the next version of its name. A schedule that has not changed goes on where it
// was; a new one begins at the time of deployment, so that it owes no run for the past.
func (s *Store) Deploy(deployment workflow.Deployment, wf *workflow.Workflow) error {
	schedule := ""
	if wf.Schedule != nil {
		schedule = wf.Schedule.Cron + "\n" + wf.Schedule.Timezone
	}
	return s.write(func(c *session) error {
		hash, err := c.saveDefinition(wf)
		if err != nil {
			return err
		}
		err = c.row(`
			INSERT INTO workflows (name, version, schedule, scheduled_through) VALUES ($1, 1, $2, $3)
			ON CONFLICT (name) DO UPDATE SET version = workflows.version + 1, schedule = $2, scheduled_through =
				CASE WHEN workflows.schedule = $2 OR workflows.scheduled_through > $3 THEN workflows.scheduled_through ELSE $3 END
			RETURNING version`, deployment.Name, schedule, deployment.Deployed.UnixMilli()).Scan(&deployment.Version)
		if err != nil {
			return err
		}
		return c.exec(`INSERT INTO workflow_versions (name, version, record, definition, properties) VALUES ($1, $2, $3, $4, $5)`,
			deployment.Name, deployment.Version, asJSON(&deployment), hash, asJSON(propertiesOf(wf)))
	})
}

// Deployments reads the latest version of each workflow, in the order of their names.
func (s *Store) Deployments(ctx context.Context) ([]workflow.Deployment, error) {
	return readAll(ctx, s, func(rows *sql.Rows, deployment *workflow.Deployment) error {
		return rows.Scan(asJSON(deployment), millisColumn{&deployment.ScheduledThrough})
	}, `SELECT record, scheduled_through FROM workflows JOIN workflow_versions USING (name, version) ORDER BY name`)
}

// Deployed reads the latest version of a workflow.
func (s *Store) Deployed(ctx context.Context, name string) (workflow.Deployment, *workflow.Workflow, error) {
	var deployment workflow.Deployment
	wf, err := read(ctx, s, func(c *session) (*workflow.Workflow, error) {
		var stored storedWorkflow
		err := c.row(`
			SELECT record, scheduled_through, definition, properties
			FROM workflows JOIN workflow_versions USING (name, version) WHERE name = $1`, name,
		).Scan(asJSON(&deployment), millisColumn{&deployment.ScheduledThrough}, &stored.hash, asJSON(&stored.properties))
		if err != nil {
			return nil, notFound(err, "deployed workflow", name)
		}
		return s.definitions.load(c, stored)
	})
	return deployment, wf, err
}

func (c *session) saveTick(tick *scheduler.Tick) error {
	var name string
	err := c.row(`UPDATE workflows SET scheduled_through = $2 WHERE name = $1 AND scheduled_through < $2 RETURNING name`,
		tick.Workflow, tick.Time.UnixMilli()).Scan(&name)
	if errors.Is(err, sql.ErrNoRows) {
		return fmt.Errorf("%w: the schedule of %s is already past %s", scheduler.ErrConflict, tick.Workflow, tick.Time.Format(time.RFC3339))
	}
	return err
}

// millisColumn is a destination for a time that is stored as Unix milliseconds.
type millisColumn struct{ time *time.Time }

// Scan implements sql.Scanner.
func (c millisColumn) Scan(source any) error {
	var millis sql.NullInt64
	err := millis.Scan(source)
	*c.time = time.UnixMilli(millis.Int64).UTC()
	return err
}
