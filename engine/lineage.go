package engine

import (
	"context"
	"fmt"
	"strings"

	"flowd/internal/lineage"
)

// note adds what a statement's changes did to its record.
func (r *Record) note(accesses []lineage.Access) {
	for _, access := range accesses {
		if access.Mode == lineage.Read {
			r.Reads = append(r.Reads, access)
		} else {
			r.Writes = append(r.Writes, access)
		}
	}
}

func (r queryReport) Reads(accesses []lineage.Access) { r.record.Reads = accesses }

// Admits is false only if a recorded filter keeps out every partition of a region.
func (s *Session) Admits(ctx context.Context, filter *lineage.Filter, region lineage.Region) bool {
	var keys []string
	for key, keyType := range filter.Types {
		values := region.Of(key)
		if !values.Single() {
			return true
		}
		keys = append(keys, fmt.Sprintf("CAST('%s' AS %s) AS `%s`", Escaped(values.From), keyType, strings.ReplaceAll(key, "`", "``")))
	}
	admitted := true
	text := fmt.Sprintf("SELECT %s FROM (SELECT %s) k", filter.Text, strings.Join(keys, ", "))
	err := s.Run(ctx, Script{Text: text}, Sink{Row: func(cells []string) error {
		admitted = cells[0] == "true"
		return nil
	}})
	return admitted || err != nil
}
