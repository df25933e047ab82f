package query

import (
	"iter"
	"slices"

	"flowd/engine/catalog"
	"flowd/engine/plan"
	"flowd/internal/lineage"
)

// reportReads tells the report what the queries ask of which tables. The entries are completed as partitions are found.
func (s *statement) reportReads(queries []plan.Node) {
	if len(queries) == 0 {
		return
	}
	var reads []lineage.Access
	for _, table := range s.tables {
		if table.Kind == catalog.View {
			view := lineage.Touched(table.FullName().String(), lineage.Read, nil)
			view.View = true
			reads = append(reads, view)
		}
	}
	type request struct{ table, condition string }
	first, places := map[request]bool{}, map[*plan.Scan]int{}
	for _, root := range queries {
		for _, scan := range plan.Find[*plan.Scan](root) {
			asked := request{scan.Table.FullName().String(), plan.HiveQL(scan.Pruning)}
			if scan.Table.IsTemporary() || first[asked] {
				continue
			}
			read := lineage.Access{Table: asked.table, Mode: lineage.Read}
			read.Regions, read.Filter = scan.Regions()
			first[asked], places[scan], reads = true, len(reads), append(reads, read)
		}
	}
	s.reads = map[*plan.Scan]*lineage.Access{}
	for scan, place := range places {
		s.reads[scan] = &reads[place]
	}
	s.report.Reads(reads)
}

// noting passes a scan's partitions on, and notes them in its entry of the report.
func (s *statement) noting(scan *plan.Scan, partitions iter.Seq2[catalog.Partition, error]) iter.Seq2[catalog.Partition, error] {
	read := s.reads[scan]
	if read == nil || !scan.Table.IsPartitioned() {
		return partitions
	}
	open := read.Filter == nil && !slices.ContainsFunc(slices.Concat(read.Regions...), func(r lineage.Range) bool { return r.To != "" })
	return func(yield func(catalog.Partition, error) bool) {
		read.Count, read.Partitions, read.Last = 0, nil, ""
		var last catalog.Partition
		for partition, err := range partitions {
			if err == nil {
				if read.Count++; read.Count <= lineage.MaxReadNames {
					read.Partitions = append(read.Partitions, partition.Name)
				}
				if open && slices.CompareFunc(partition.Values, last.Values, lineage.CompareValues) > 0 {
					last = partition
				}
				if read.Filter != nil {
					widenFor(read, partition)
				}
			}
			if !yield(partition, err) {
				return
			}
		}
		read.Last = last.Name
	}
}

// widenFor gives up the regions if they miss a partition that was read, as they do where dates are spelled 2024-1-5.
func widenFor(read *lineage.Access, partition catalog.Partition) {
	if len(read.Regions) == 1 && read.Regions[0].Whole() {
		return
	}
	found := lineage.ParsePartition(partition.Name)
	if !slices.ContainsFunc(read.Regions, found.Overlaps) {
		for i := range found {
			found[i] = lineage.Range{Key: found[i].Key}
		}
		read.Regions = []lineage.Region{found}
	}
}
