package ddl

import (
	"context"
	"errors"
	"maps"
	"slices"

	"flowd/engine/catalog"
	"flowd/engine/diag"
	"flowd/engine/syntax"
	"flowd/engine/warehouse"
)

// CreateView stores a view whose query has the given columns, for CREATE VIEW and ALTER VIEW ... AS.
func (e Executor) CreateView(ctx context.Context, s *syntax.CreateView, selected []catalog.Column) error {
	view, err := e.newView(ctx, s, selected)
	if err != nil {
		return err
	}
	return e.Warehouse.Change(ctx, func(c *warehouse.Change) error {
		old, err := c.TableIn("", view.FullName())
		switch missing := errors.Is(err, catalog.ErrNotFound); {
		case missing && s.Alter:
			return diag.Errorf(s.Name.Position(), 10216, "Cannot ALTER VIEW AS SELECT if view currently does not exist: %s", view.FullName())
		case missing:
			c.AddTable(view)
			return nil
		case err != nil:
			return err
		case !s.OrReplace && !s.Alter:
			return existsError(warehouse.ErrExists, s.Name, s.IfNotExists)
		case old.Kind != catalog.View:
			return diag.Errorf(s.Name.Position(), 10218, "Existing table is not a view: %s", view.FullName())
		}
		changed := clone(old)
		changed.Columns, changed.ViewText, changed.ViewDatabase = view.Columns, view.ViewText, view.ViewDatabase
		maps.Copy(changed.Properties, view.Properties)
		c.AlterTable(old, changed)
		return nil
	})
}

func (e Executor) newView(ctx context.Context, s *syntax.CreateView, selected []catalog.Column) (*catalog.Table, error) {
	switch {
	case s.OrReplace && s.IfNotExists:
		return nil, diag.Errorf(s.Position(), 0, "Can't combine IF NOT EXISTS and OR REPLACE.")
	case len(s.PartitionedOn) > 0:
		return nil, diag.Unsupported(s.Position(), "A view with PARTITIONED ON")
	case len(s.Columns) > 0 && len(s.Columns) != len(selected):
		return nil, diag.Errorf(s.Position(), 0,
			"The number of columns produced by the SELECT clause does not match the number of column names specified by CREATE VIEW")
	}
	view, err := e.blankTable(ctx, s.Name)
	if err != nil {
		return nil, err
	}
	view.Kind, view.ViewText, view.ViewDatabase = catalog.View, s.Text, e.Warehouse.CurrentDatabase()
	view.Columns = slices.Clone(selected)
	for i, named := range columnsOf(s.Columns) {
		view.Columns[i].Name, view.Columns[i].Comment = named.Name, named.Comment
	}
	view.Properties = withProperties(view.Properties, s.Properties)
	if s.Comment != "" {
		view.Properties[commentKey] = s.Comment
	}
	return view, checkColumns(s, view.Columns, nil)
}
