package engine

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"sync"

	"flowd/engine/catalog"
	"flowd/engine/settings"
	"flowd/engine/warehouse"
	"flowd/internal/vfs"
)

// PartitionSpec names the partitions of a table that have certain values, by keys in lower case. It need not give every key.
type PartitionSpec struct {
	Database, Table string
	Values          map[string]string
}

// Arrival is a partition with its place in the order in which all were added.
type Arrival struct {
	Serial int64
	PartitionSpec
}

// Partitions answers for the partitions of a data folder without running a query. It opens the catalog at first
// use, and is safe for concurrent use.
type Partitions struct {
	dataDir string

	mu        sync.Mutex
	warehouse *warehouse.Warehouse
}

// NewPartitions gives the partitions of a data folder.
func NewPartitions(dataDir string) *Partitions { return &Partitions{dataDir: dataDir} }

// Close releases the catalog.
func (p *Partitions) Close() error {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.warehouse == nil {
		return nil
	}
	return p.warehouse.Close()
}

func (p *Partitions) open(ctx context.Context) (_ *warehouse.Warehouse, err error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.warehouse == nil {
		p.warehouse, err = warehouse.Open(ctx, p.dataDir)
	}
	return p.warehouse, err
}

func (p *Partitions) session(ctx context.Context, files vfs.FS) (*warehouse.Session, error) {
	tables, err := p.open(ctx)
	if err != nil {
		return nil, err
	}
	return tables.NewSession(warehouse.Options{FS: files, Settings: settings.New()}), nil
}

// visit calls a function with each partition that the spec names, until it returns false.
func (spec PartitionSpec) visit(ctx context.Context, s *warehouse.Session, t *catalog.Table, each func(catalog.Partition) bool) error {
	for key := range spec.Values {
		if catalog.ColumnIndex(t.PartitionKeys, key) < 0 {
			return fmt.Errorf("the table %s is not partitioned by %s", t.FullName(), key)
		}
	}
	var leading []string
	for _, key := range t.PartitionKeys {
		value, given := spec.Values[key.Name]
		if !given {
			break
		}
		leading = append(leading, value)
	}
	for partition, err := range s.Partitions(ctx, t, leading...) {
		if err != nil {
			return err
		}
		matches := true
		for key, value := range spec.Values {
			matches = matches && partition.Values[catalog.ColumnIndex(t.PartitionKeys, key)] == value
		}
		if matches && !each(partition) {
			break
		}
	}
	return nil
}

// Exists reports whether the table has a partition that matches. The files of one that it finds are in place.
func (p *Partitions) Exists(ctx context.Context, spec PartitionSpec) (found bool, err error) {
	s, err := p.session(ctx, vfs.FS{}) // one that only reads leaves nothing to close
	if err != nil {
		return false, err
	}
	t, err := s.Table(ctx, s.Name(spec.Database, spec.Table))
	if errors.Is(err, catalog.ErrNotFound) {
		return false, nil
	} else if err != nil {
		return false, err
	}
	if err := spec.visit(ctx, s, t, func(catalog.Partition) bool { found = true; return false }); !found {
		return false, err
	}
	// The catalog commits before the files move, and the lock waits for that.
	lock, err := s.ReadLock(ctx, t)
	if errors.Is(err, warehouse.ErrChanged) {
		return p.Exists(ctx, spec)
	} else if err != nil {
		return false, err
	}
	lock.Release()
	return true, nil
}

// Drop removes the partitions that match, if there are any, and their files if the table is managed.
// Unless rescue is nil, it is first given the location of those files, perhaps more than once.
func (p *Partitions) Drop(ctx context.Context, files vfs.FS, spec PartitionSpec, rescue func(location string) error) error {
	s, err := p.session(ctx, files)
	if err != nil {
		return err
	}
	err = s.Change(ctx, func(c *warehouse.Change) error {
		t, err := c.Table(s.Name(spec.Database, spec.Table))
		if errors.Is(err, catalog.ErrNotFound) {
			return nil
		} else if err != nil {
			return err
		}
		var failure error
		err = spec.visit(ctx, s, t, func(partition catalog.Partition) bool {
			if rescue != nil && t.Kind == catalog.Managed {
				failure = rescue(partition.Location)
			}
			if failure == nil {
				failure = c.DropPartition(t, partition)
			}
			return failure == nil
		})
		return errors.Join(err, failure)
	})
	return errors.Join(err, s.Close())
}

// LastArrival gives the serial number of the newest partition in the catalog.
func (p *Partitions) LastArrival(ctx context.Context) (int64, error) {
	tables, err := p.open(ctx)
	if err != nil {
		return 0, err
	}
	return tables.Catalog().LastArrival(ctx)
}

// Arrivals lists, oldest first, some of the partitions that were added after the one with a serial number:
// those of one table, or of all if its names are empty. Writing to a partition again does not add it.
func (p *Partitions) Arrivals(ctx context.Context, database, table string, after int64) ([]Arrival, error) {
	tables, err := p.open(ctx)
	if err != nil {
		return nil, err
	}
	added, err := tables.Catalog().Arrivals(ctx, catalog.Name{Database: database, Table: table}, after)
	arrivals := make([]Arrival, len(added))
	for i, one := range added {
		arrivals[i] = Arrival{one.Serial, PartitionSpec{one.Table.Database, one.Table.Table, map[string]string{}}}
		for element := range strings.SplitSeq(one.Partition, "/") {
			key, value, _ := catalog.ParseFolderName(element)
			arrivals[i].Values[key] = value
		}
	}
	return arrivals, err
}
