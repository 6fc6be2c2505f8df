package state

import (
	"slices"
	"strings"

	"github.com/calternal/calternal/internal/syncer/plan"
	"github.com/calternal/calternal/internal/syncer/scan"
)

// Origin identifies the server, folder and log position that the tables describe.
type Origin struct {
	// Server identifies the server and its history, which a restore changes.
	Server string
	// Folder is the ID of the pair's remote folder.
	Folder string
	// Cursor is the place in the change log up to which Remote is current.
	Cursor string
}

// Snapshot is all that is remembered of a pair. Each table is sorted by path.
type Snapshot struct {
	Origin Origin
	// Base is what both sides last agreed on.
	Base []plan.Synced
	// Remote is what the server held at Origin.Cursor.
	Remote []plan.Remote
	// Known caches hashes, so that a scan need not read unchanged files.
	Known []scan.Known
}

// Batch is changes that take effect together.
type Batch struct {
	// Origin is nil to leave it as it is.
	Origin *Origin
	Base   Edits[plan.Synced]
	Remote Edits[plan.Remote]
	Known  Edits[scan.Known]
}

// Row is a row of one of the tables.
type Row interface {
	plan.Synced | plan.Remote | scan.Known
}

// Edits are changes to a table. The last change to a path wins, and the zero value is
// empty.
type Edits[T Row] struct {
	// rows holds nil for a path that is dropped.
	rows map[string]*T
}

// Put adds a row, or replaces the one with its path.
func (e *Edits[T]) Put(row T) { e.set(pathOf(&row), &row) }

// Drop removes the row with this path, if any, and none below it.
func (e *Edits[T]) Drop(path string) { e.set(path, nil) }

// Len is the number of paths that are changed.
func (e *Edits[T]) Len() int { return len(e.rows) }

func (e *Edits[T]) set(path string, row *T) {
	if e.rows == nil {
		e.rows = map[string]*T{}
	}
	e.rows[path] = row
}

// Diff returns the edits that turn one sorted table into another.
func Diff[T Row](from, to []T) (e Edits[T]) {
	for i := range to {
		path := pathOf(&to[i])
		for ; len(from) > 0 && pathOf(&from[0]) < path; from = from[1:] {
			e.Drop(pathOf(&from[0]))
		}
		if len(from) == 0 || from[0] != to[i] {
			e.Put(to[i])
		}
		if len(from) > 0 && pathOf(&from[0]) == path {
			from = from[1:]
		}
	}
	for i := range from {
		e.Drop(pathOf(&from[i]))
	}
	return e
}

func pathOf[T Row](row *T) string {
	switch row := any(row).(type) {
	case *plan.Synced:
		return row.Path
	case *plan.Remote:
		return row.Path
	}
	return any(row).(*scan.Known).Path
}

// split returns the rows that are put, sorted, and the paths that are dropped.
func (e *Edits[T]) split() (put []T, dropped []string) {
	for path, row := range e.rows {
		if row == nil {
			dropped = append(dropped, path)
		} else {
			put = append(put, *row)
		}
	}
	slices.SortFunc(put, func(a, b T) int { return strings.Compare(pathOf(&a), pathOf(&b)) })
	return put, dropped
}

// apply returns table with the edits made. Unless the table is shared, it works
// in place, so that loading a large one does not take twice its memory.
func (e *Edits[T]) apply(table []T, shared bool) []T {
	if e.Len() == 0 {
		return table
	}
	put, _ := e.split()
	kept := table[:0]
	if shared {
		kept = make([]T, 0, len(table)+len(put))
	}
	for i := range table {
		if _, edited := e.rows[pathOf(&table[i])]; !edited {
			kept = append(kept, table[i])
		}
	}
	merged := append(kept, put...)
	for i, j := len(kept)-1, len(put)-1; j >= 0; {
		if i >= 0 && pathOf(&merged[i]) > pathOf(&put[j]) {
			merged[i+j+1] = merged[i]
			i--
		} else {
			merged[i+j+1] = put[j]
			j--
		}
	}
	return merged
}

func (s *Snapshot) apply(b *Batch, shared bool) {
	if b.Origin != nil {
		s.Origin = *b.Origin
	}
	s.Base, s.Remote, s.Known = b.Base.apply(s.Base, shared), b.Remote.apply(s.Remote, shared), b.Known.apply(s.Known, shared)
}
