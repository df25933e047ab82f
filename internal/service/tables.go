package service

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"flowd/engine"
	"flowd/internal/auth"
	"flowd/workflow"
)

// sampleTimeout ends the reading of a table's first rows, which for a view can be a long query.
const sampleTimeout = 30 * time.Second

// What the embedded engine tells of its tables.
type (
	// TableName names a table or a view.
	TableName = engine.TableName
	// Table describes one.
	Table = engine.Table
)

// TablePage is a part of a list of tables.
type TablePage struct {
	Tables []engine.TableEntry `json:"tables"`
	Next   string              `json:"next,omitempty"`
}

// PartitionPage is a part of a table's partitions.
type PartitionPage struct {
	Partitions []engine.Partition `json:"partitions"`
	Next       string             `json:"next,omitempty"`
}

// inspect lets a viewer look at the catalog.
func inspect[T any](ctx context.Context, s *Service, look func(*engine.Session) (T, error)) (found T, err error) {
	if err := auth.Need(ctx, auth.Viewer); err != nil {
		return found, err
	}
	session, err := s.hive.Inspect(ctx, s.mounts)
	if err != nil {
		return found, err
	}
	if found, err = look(session); errors.Is(err, engine.ErrNotFound) {
		err = fmt.Errorf("%w: %w", workflow.ErrNotFound, err)
	}
	return found, errors.Join(err, session.Close())
}

// Databases lists the embedded engine's databases by name.
func (s *Service) Databases(ctx context.Context) ([]string, error) {
	return inspect(ctx, s, func(session *engine.Session) ([]string, error) { return session.Databases(ctx) })
}

// Tables gives a page of the tables of a database, or of all if it is empty, in the order of their names.
func (s *Service) Tables(ctx context.Context, database string, paging Paging) (TablePage, error) {
	return inspect(ctx, s, func(session *engine.Session) (page TablePage, err error) {
		databases := []string{database}
		if database == "" {
			if databases, err = session.Databases(ctx); err != nil {
				return page, err
			}
		}
		name := func(t engine.TableEntry) string { return t.Database + "." + t.Name }
		page.Tables, page.Next, err = inNameOrder(paging, func(after string, _ int) ([]engine.TableEntry, error) {
			all := []engine.TableEntry{}
			for _, database := range databases {
				tables, err := session.Tables(ctx, database)
				if err != nil {
					return nil, err
				}
				all = append(all, slices.DeleteFunc(tables, func(t engine.TableEntry) bool { return name(t) <= after })...)
			}
			slices.SortFunc(all, func(a, b engine.TableEntry) int { return cmp.Compare(name(a), name(b)) })
			return all, nil
		}, name)
		return page, err
	})
}

// Table describes a table, with the credentials among its properties masked.
func (s *Service) Table(ctx context.Context, name TableName) (Table, error) {
	return inspect(ctx, s, func(session *engine.Session) (Table, error) {
		table, err := session.Table(ctx, name)
		table.Properties = (&workflow.Workflow{Properties: table.Properties}).ShownProperties()
		table.Location = maskURL(table.Location)
		return table, err
	})
}

func maskURL(url string) string {
	return workflow.Secrets{}.With(workflow.CredentialsIn(url)...).Mask(url)
}

// Partitions gives a page of a table's partitions, in the order of their names.
func (s *Service) Partitions(ctx context.Context, name TableName, paging Paging) (PartitionPage, error) {
	return inspect(ctx, s, func(session *engine.Session) (page PartitionPage, err error) {
		page.Partitions, page.Next, err = inNameOrder(paging, func(after string, limit int) ([]engine.Partition, error) {
			return session.Partitions(ctx, name, after, limit)
		}, func(p engine.Partition) string { return p.Name })
		for i := range page.Partitions {
			page.Partitions[i].Location = maskURL(page.Partitions[i].Location)
		}
		return page, err
	})
}

// SampleRows gives the first rows of a table.
func (s *Service) SampleRows(ctx context.Context, name TableName) (workflow.ResultRows, error) {
	table, err := s.Table(ctx, name)
	if err != nil {
		return workflow.ResultRows{}, err
	}
	limited, cancel := context.WithTimeoutCause(ctx, sampleTimeout, fmt.Errorf("they take longer than %s", sampleTimeout))
	defer cancel()
	rows, err := s.hive.Sample(limited, s.mounts, table.TableName)
	if err != nil && ctx.Err() == nil {
		err = fmt.Errorf("%w: the rows of %s.%s cannot be read: %w", ErrConflict, table.Database, table.Name, cmp.Or(context.Cause(limited), err))
	}
	return rows, err
}
