package store

import "fmt"

// ByIDOrName returns the row that has ref as its ID or, if there is none, as its
// name. It returns ErrNoRows if there is neither. The query is a SELECT with no
// WHERE clause, where limits the rows that are considered, and id and name are
// the SQL expressions to compare with ref.
func ByIDOrName[T any](tx *Tx, fields Fields[T], query string, where Where, id, name, ref string) (T, error) {
	query = fmt.Sprintf("%s WHERE (%s) AND (%s = ? OR %s = ?) ORDER BY %[3]s != ? LIMIT 1", query, where.SQL, id, name)
	return One(tx, fields, query, where.With(ref, ref, ref)...)
}
