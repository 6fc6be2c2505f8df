package registry

// CursorField is the query parameter that takes a page's next_cursor, or empty
// if there is none.
func (a *Action) CursorField() string {
	for _, name := range [...]string{"cursor", "after"} {
		if _, found := a.Field(GroupQuery, name); found {
			return name
		}
	}
	return ""
}
