package store

import (
	"database/sql/driver"
	"encoding/json"
	"fmt"
)

// JSONColumn is a value that is stored as JSON text.
type JSONColumn[T any] struct{ value *T }

// JSON wraps value for use as a statement's argument or as one of its Fields.
// NULL leaves the value as it is.
func JSON[T any](value *T) JSONColumn[T] { return JSONColumn[T]{value} }

// Value implements driver.Valuer.
func (c JSONColumn[T]) Value() (driver.Value, error) {
	text, err := json.Marshal(c.value)
	return string(text), err
}

// Scan implements sql.Scanner.
func (c JSONColumn[T]) Scan(column any) error {
	switch text := column.(type) {
	case nil:
		return nil
	case string:
		return json.Unmarshal([]byte(text), c.value)
	}
	return fmt.Errorf("a JSON column holds a %T", column)
}
