package warehouse

import (
	"cmp"
	"maps"
	"slices"

	"flowd/engine/catalog"
	"flowd/internal/lineage"
)

// noteKey groups the partitions that a change treats alike.
type noteKey struct {
	table string
	view  bool
	mode  lineage.Mode
}

// Note records, for the statement's lineage, what the change does to a partition or, with "", to the whole table.
// Temporary tables have none: no other run can see them.
func (c *Change) Note(t *catalog.Table, partition string, mode lineage.Mode) {
	if t.IsTemporary() {
		return
	}
	if c.notes == nil {
		c.notes = map[noteKey][]string{}
	}
	key := noteKey{t.FullName().String(), t.Kind == catalog.View, mode}
	c.notes[key] = append(c.notes[key], partition)
}

// NoteRemoval is Note for a drop, which leaves the files of all but a managed table.
func (c *Change) NoteRemoval(t *catalog.Table, partition string) {
	if t.Kind == catalog.Managed {
		c.Note(t, partition, lineage.Delete)
	} else {
		c.Note(t, partition, lineage.Define)
	}
}

// NoteMove is Note for rows that get another name.
func (c *Change) NoteMove(from *catalog.Table, old string, to *catalog.Table, partition string) {
	c.Note(from, old, lineage.Read)
	c.NoteRemoval(from, old)
	c.Note(to, partition, lineage.Overwrite)
}

func (c *Change) accesses() (accesses []lineage.Access) {
	for _, key := range slices.SortedFunc(maps.Keys(c.notes), func(a, b noteKey) int {
		return cmp.Or(cmp.Compare(a.table, b.table), cmp.Compare(a.mode, b.mode))
	}) {
		partitions := c.notes[key]
		if slices.Contains(partitions, "") {
			partitions = nil
		}
		access := lineage.Touched(key.table, key.mode, partitions)
		access.View = key.view
		accesses = append(accesses, access)
	}
	return accesses
}

// TakeNotes gives what the session's changes have done since the last call. During a commit it includes that one.
func (s *Session) TakeNotes() []lineage.Access {
	notes := s.notes
	s.notes = nil
	return notes
}
