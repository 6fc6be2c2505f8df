package kanban

import (
	"slices"
	"strings"

	"github.com/calternal/calternal/internal/server/area/office"
	"github.com/calternal/calternal/internal/server/fault"
	"github.com/calternal/calternal/internal/server/field"
	"github.com/calternal/calternal/internal/server/storage/store"
)

// The limits of one board.
const (
	maxColumns  = 50
	maxLabels   = 100
	maxCards    = 10_000
	maxComments = 1000 // of one card
)

// Board is a board's content. Its cards are rows of their own, so that a change
// to one never reads or writes the others.
type Board struct {
	Columns []BoardColumn `json:"columns" doc:"From left to right"`
	Labels  []BoardLabel  `json:"labels"`
}

// BoardColumn is one stage of a board.
type BoardColumn struct {
	ID   string `json:"id"`
	Name string `json:"name"`
	Done bool   `json:"done" doc:"Whether its cards are complete"`
}

// BoardLabel is a mark that a board's cards can carry.
type BoardLabel struct {
	ID    string `json:"id"`
	Name  string `json:"name"`
	Color string `json:"color,omitempty"`
}

func newBoard() Board {
	return Board{Labels: []BoardLabel{}, Columns: []BoardColumn{
		{ID: store.NewID(), Name: "To do"},
		{ID: store.NewID(), Name: "In progress"},
		{ID: store.NewID(), Name: "Done", Done: true},
	}}
}

func (b *Board) columnIndex(id string) (int, error) {
	return indexOf("column", id, b.Columns, func(c BoardColumn) bool { return c.ID == id })
}

func (b *Board) labelIndex(id string) (int, error) {
	return indexOf("label", id, b.Labels, func(l BoardLabel) bool { return l.ID == id })
}

func indexOf[T any](noun, id string, items []T, is func(T) bool) (int, error) {
	at := slices.IndexFunc(items, is)
	if at < 0 {
		return 0, fault.Missing("the board has no %s with the ID %q", noun, id).Hint("'calternal action kanban get' lists them")
	}
	return at, nil
}

// firstColumn returns the index of the Done column if done is set, and otherwise that
// of the first other column, if there is one.
func (b *Board) firstColumn(done bool) int {
	return max(0, slices.IndexFunc(b.Columns, func(c BoardColumn) bool { return c.Done == done }))
}

// insertColumn inserts a new or moved column. A position past the end means the end.
func (b *Board) insertColumn(column *BoardColumn, position int) (err error) {
	if len(b.Columns) >= maxColumns {
		return office.ErrLimit("columns on a board", maxColumns)
	}
	if column.Name, err = freeName("column", column.Name, b.Columns, func(c BoardColumn) string { return c.Name }); err != nil {
		return err
	}
	b.Columns = slices.Insert(b.Columns, min(position, len(b.Columns)), *column)
	return nil
}

func freeName[T any](noun, name string, others []T, nameOf func(T) string) (string, error) {
	name, err := field.Line(noun+"'s name", name)
	if err == nil && slices.ContainsFunc(others, func(other T) bool { return strings.EqualFold(nameOf(other), name) }) {
		return "", fault.New(fault.Conflict, "name_taken", "the board already has a %s %q", noun, name).Hint("choose another name")
	}
	return name, err
}
