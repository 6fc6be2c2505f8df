package store

import (
	"context"
	"database/sql"
	"errors"
	"slices"
)

// ErrNoRows is what One and Value return when a query finds nothing.
var ErrNoRows = sql.ErrNoRows

// Fields returns a pointer into a T for each column of a query, in order.
type Fields[T any] func(*T) []any

// All returns every row of a query. The slice is never nil.
func All[T any](tx *Tx, fields Fields[T], query string, args ...any) ([]T, error) {
	c, err := tx.open()
	if err != nil {
		return nil, err
	}
	prepared, err := c.statement(tx.ctx, query)
	if err != nil {
		return nil, tx.check(err)
	}
	rows, err := prepared.QueryContext(errOnlyContext{tx.ctx}, args...)
	if err != nil {
		return nil, tx.check(err)
	}
	defer rows.Close()

	found := []T{}
	var row, zero T
	columns := fields(&row)
	for rows.Next() {
		row = zero
		if err := rows.Scan(columns...); err != nil {
			return nil, tx.check(err)
		}
		if tx.metered != nil {
			if err := tx.meter(columns); err != nil {
				return nil, err
			}
		}
		found = append(found, row)
	}
	return found, tx.check(errors.Join(rows.Err(), rows.Close()))
}

// errOnlyContext hides a context's Done channel, for which database/sql would start
// a goroutine per query. SQLite polls Err, so cancellation still works.
type errOnlyContext struct{ context.Context }

func (errOnlyContext) Done() <-chan struct{} { return nil }

// One returns the first row of a query, or ErrNoRows.
func One[T any](tx *Tx, fields Fields[T], query string, args ...any) (row T, err error) {
	found, err := All(tx, fields, query, args...)
	if err != nil {
		return row, err
	}
	if len(found) == 0 {
		return row, ErrNoRows
	}
	return found[0], nil
}

// Value returns the only column of a query's first row, or ErrNoRows.
func Value[T any](tx *Tx, query string, args ...any) (T, error) {
	return One(tx, Column[T], query, args...)
}

// Column is the Fields of a query with one column.
func Column[T any](value *T) []any { return []any{value} }

// OrElse replaces ErrNoRows with missing, and passes other errors on.
func OrElse(err, missing error) error {
	if errors.Is(err, ErrNoRows) {
		return missing
	}
	return err
}

// Where is a condition with the values of its placeholders.
type Where struct {
	SQL  string
	Args []any
}

// Cond starts a condition.
func Cond(sql string, args ...any) Where { return Where{SQL: sql, Args: args} }

// And returns w narrowed by one more condition.
func (w Where) And(sql string, args ...any) Where {
	return Where{SQL: w.SQL + " AND (" + sql + ")", Args: w.With(args...)}
}

// With returns w's values followed by those of later placeholders.
func (w Where) With(args ...any) []any { return slices.Concat(w.Args, args) }
