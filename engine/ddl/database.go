package ddl

import (
	"cmp"
	"context"
	"errors"
	"strings"

	"flowd/engine/catalog"
	"flowd/engine/syntax"
	"flowd/engine/warehouse"
)

func (e Executor) createDatabase(ctx context.Context, s *syntax.CreateDatabase) error {
	name := strings.ToLower(s.Name)
	if !isValidName(name) {
		return failure(s, "%s is not a valid database name", s.Name).WithRemedy("Use letters, digits and underscores")
	}
	return e.Warehouse.Change(ctx, func(c *warehouse.Change) error {
		switch _, err := c.Database(name); {
		case err == nil && s.IfNotExists:
			return nil
		case err == nil:
			return failure(s, "Database %s already exists", s.Name)
		case !errors.Is(err, catalog.ErrNotFound):
			return err
		}
		location, err := e.qualify(cmp.Or(s.Location, warehouse.ChildLocation(e.Warehouse.Root(), name+".db")))
		if err != nil {
			return err
		}
		c.PutDatabase(&catalog.Database{
			Name: name, Comment: s.Comment, Location: location, Owner: e.Warehouse.FS().User,
			Properties: withProperties(nil, s.Properties),
		})
		return c.MakeFolder(location)
	})
}

func (e Executor) alterDatabase(ctx context.Context, s *syntax.AlterDatabase) error {
	return e.Warehouse.Change(ctx, func(c *warehouse.Change) error {
		d, err := c.Database(s.Name)
		if err != nil {
			return databaseError(err, s, s.Name)
		}
		d.Properties, d.Owner = withProperties(d.Properties, s.Properties), cmp.Or(s.Owner, d.Owner)
		if s.Location != "" {
			d.Location, err = e.qualify(s.Location)
		}
		c.PutDatabase(d)
		return err
	})
}

func (e Executor) dropDatabase(ctx context.Context, s *syntax.DropDatabase) error {
	if strings.EqualFold(s.Name, catalog.DefaultDatabase) {
		return failure(s, "Can not drop default database")
	}
	return e.Warehouse.Change(ctx, func(c *warehouse.Change) error {
		d, err := c.Database(s.Name)
		if s.IfExists && errors.Is(err, catalog.ErrNotFound) {
			return nil
		}
		if err != nil {
			return databaseError(err, s, s.Name)
		}
		tables, err := c.Tables(d.Name)
		if err != nil {
			return err
		}
		if len(tables) > 0 && !s.Cascade {
			return failure(s, "Database %s is not empty. One or more tables exist.", d.Name).
				WithRemedy("Drop them first, or add CASCADE")
		}
		for _, t := range tables {
			if err := c.DropTable(t); err != nil {
				return err
			}
		}
		c.DropDatabase(d)
		return nil
	})
}

// databaseLocation is where a database's tables go.
func (e Executor) databaseLocation(d *catalog.Database) (string, error) {
	if d.Location != "" {
		return d.Location, nil
	}
	return e.qualify(e.Warehouse.Root())
}

// defaultLocation is where a table of the given name goes unless it says otherwise.
func (e Executor) defaultLocation(ctx context.Context, at syntax.Node, name catalog.Name) (string, error) {
	d, err := e.Warehouse.Database(ctx, name.Database)
	if err != nil {
		return "", databaseError(err, at, name.Database)
	}
	location, err := e.databaseLocation(d)
	return warehouse.ChildLocation(location, name.Table), err
}

func (e Executor) describeDatabase(ctx context.Context, s *syntax.DescribeDatabase, out Output) error {
	d, location, err := e.locatedDatabase(ctx, s, s.Name)
	if err != nil {
		return err
	}
	ownerType, properties := "USER", ""
	if d.Owner == "public" {
		ownerType = "ROLE"
	}
	if s.Extended && len(d.Properties) > 0 {
		properties = javaMap(d.Properties)
	}
	r := newReport("db_name", "comment", "location", "owner_name", "owner_type", "parameters")
	r.add(d.Name, d.Comment, location, d.Owner, ownerType, properties)
	return r.print(out)
}

func (e Executor) showCreateDatabase(ctx context.Context, s *syntax.ShowCreateDatabase, out Output) error {
	d, location, err := e.locatedDatabase(ctx, s, s.Name)
	if err != nil {
		return err
	}
	r := newReport("createdb_stmt")
	r.text("CREATE DATABASE %s", syntax.Quote(d.Name))
	if d.Comment != "" {
		r.text("COMMENT\n  %s", literal(d.Comment))
	}
	r.text("LOCATION\n  %s", literal(location))
	if len(d.Properties) > 0 {
		r.text("WITH DBPROPERTIES (\n%s)", propertyLines(d.Properties))
	}
	return r.print(out)
}

func (e Executor) locatedDatabase(ctx context.Context, at syntax.Node, name string) (*catalog.Database, string, error) {
	d, err := e.Warehouse.Database(ctx, name)
	if err != nil {
		return nil, "", databaseError(err, at, name)
	}
	location, err := e.databaseLocation(d)
	return d, location, err
}
