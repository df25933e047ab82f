package catalog

import (
	"context"
	"fmt"
	"iter"
	"time"
)

// A listing starts small, so that a LIMIT reads little, and grows so that a full scan makes few queries.
const (
	firstPage = 16
	maxPage   = 4096
)

// Partitions lists a table's partitions in name order, a page at a time. Values for the leading keys narrow it to
// those that have exactly these texts. Hold the table's lock to get one state.
func (c *Catalog) Partitions(ctx context.Context, t *Table, leading ...string) iter.Seq2[Partition, error] {
	from, before := "", "\xff"
	if name := PartitionName(t.PartitionKeys, leading); len(leading) == len(t.PartitionKeys) {
		from, before = name, name+"\x01"
	} else if len(leading) > 0 {
		from, before = name+"/", name+afterSlash
	}
	return func(yield func(Partition, error) bool) {
		layouts := map[int64]*Layout{}
		for from, size := from, firstPage; ; size = min(4*size, maxPage) {
			page, err := c.partitionPage(ctx, t, from, before, size, layouts)
			if err != nil {
				yield(Partition{}, err)
				return
			}
			for _, partition := range page {
				if !yield(partition, nil) {
					return
				}
			}
			if len(page) < size {
				return
			}
			from = page[size-1].Name + "\x01" // control characters are escaped, so no name lies between
		}
	}
}

// PartitionsAfter gives up to limit partitions, in name order, whose names follow one.
func (c *Catalog) PartitionsAfter(ctx context.Context, t *Table, name string, limit int) ([]Partition, error) {
	return c.partitionPage(ctx, t, name+"\x01", "\xff", limit, map[int64]*Layout{})
}

func (c *Catalog) partitionPage(ctx context.Context, t *Table, from, before string, size int, layouts map[int64]*Layout) ([]Partition, error) {
	type row struct {
		name, location  string
		layout, created int64
	}
	rows, err := collect(ctx, c.db, func(r *row) []any { return []any{&r.name, &r.location, &r.layout, &r.created} }, `
		SELECT name, location, layout_id, created FROM partitions
		WHERE table_id = ? AND name >= ? AND name < ? ORDER BY name LIMIT ?`, t.ID, from, before, size)
	if err != nil {
		return nil, err
	}
	page := make([]Partition, len(rows))
	for i, r := range rows {
		if layouts[r.layout] == nil {
			layouts[r.layout] = new(Layout)
			err := c.db.QueryRowContext(ctx, `SELECT definition FROM layouts WHERE id = ?`, r.layout).Scan(asJSON{layouts[r.layout]})
			if err != nil {
				return nil, lookupError(err, "the columns of "+r.name)
			}
		}
		page[i] = Partition{
			Name: r.name, Values: partitionValues(r.name), Location: r.location,
			Created: time.Unix(r.created, 0), Layout: layouts[r.layout],
		}
	}
	return page, nil
}

// Partition looks up the partition that has a value for every key.
func (c *Catalog) Partition(ctx context.Context, t *Table, values []string) (Partition, error) {
	for partition, err := range c.Partitions(ctx, t, values...) {
		return partition, err
	}
	return Partition{}, fmt.Errorf("partition %s %w", PartitionName(t.PartitionKeys, values), ErrNotFound)
}

// Arrival is a partition with its place in the order in which all were added.
type Arrival struct {
	Serial    int64
	Table     Name
	Partition string
}

// LastArrival gives the highest serial number in use, or 0.
func (c *Catalog) LastArrival(ctx context.Context) (serial int64, err error) {
	err = c.db.QueryRowContext(ctx, `SELECT coalesce(max(serial), 0) FROM arrivals`).Scan(&serial)
	return serial, err
}

// Arrivals gives a page of the partitions added after a serial number, to one lasting table or, for a zero name, to any.
func (c *Catalog) Arrivals(ctx context.Context, table Name, after int64) ([]Arrival, error) {
	from, args := `arrivals a CROSS JOIN tables t WHERE`, []any{after, maxPage}
	if table != (Name{}) {
		from, args = `tables t CROSS JOIN arrivals a WHERE t.database = ?3 AND t.name = ?4 AND`, append(args, table.Database, table.Table)
	}
	return collect(ctx, c.db, func(a *Arrival) []any { return []any{&a.Serial, &a.Table.Database, &a.Table.Table, &a.Partition} },
		`SELECT a.serial, t.database, t.name, a.name FROM `+from+` t.id = a.table_id AND t.scope = '' AND a.serial > ?1
		ORDER BY a.serial LIMIT ?2`, args...)
}
