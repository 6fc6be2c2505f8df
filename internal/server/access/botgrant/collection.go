package botgrant

import (
	"github.com/calternal/calternal/internal/registry"
	"github.com/calternal/calternal/internal/server/storage/store"
)

// Kind is what a collection is.
type Kind string

// The kinds of collection.
const (
	KindFolder   Kind = "folder"
	KindCalendar Kind = "calendar"
	KindTasks    Kind = "tasks"
)

// scopes are those that apply to the Kind. The first only reads.
func (k Kind) scopes() []registry.Scope {
	if k == KindFolder {
		return []registry.Scope{registry.ScopeDocumentsRead, registry.ScopeDocumentsWrite}
	}
	return []registry.Scope{registry.ScopeCalendarRead}
}

// Collection is one entry of a token's allowlist, under its present name.
type Collection struct {
	Kind    Kind   `json:"kind" enum:"folder,calendar,tasks"`
	ID      string `json:"id,omitempty"`
	Name    string `json:"name" doc:"A folder's path from the root, or a calendar's name"`
	InTrash bool   `json:"trashed,omitempty" doc:"It is out of reach until it is restored"`

	key int64
}

// Collections returns a token's allowlist, in the order that it was given.
func Collections(tx *store.Tx, tokenID string) ([]Collection, error) {
	return store.All(tx, func(c *Collection) []any { return []any{&c.Kind, &c.key, &c.ID, &c.Name, &c.InTrash} },
		`SELECT g.kind, coalesce(i.key, c.key, 0), coalesce(i.id, c.id, ''), coalesce('/' || i.path, c.name, g.kind),
			coalesce(i.trashed_at, c.trashed_at) IS NOT NULL
		FROM tokens t JOIN grants g ON g.token = t.key
		LEFT JOIN items i ON i.key = g.folder LEFT JOIN calendars c ON c.key = g.calendar
		WHERE t.id = ? ORDER BY g.rowid`, tokenID)
}

// Save binds a new token to collections that Resolve found in its user's Home.
func Save(tx *store.Tx, tokenID string, collections []Collection) error {
	for _, c := range collections {
		err := tx.Exec("INSERT INTO grants (token, kind, folder, calendar) SELECT key, ?, iif(?, ?, NULL), iif(?, ?, NULL) FROM tokens WHERE id = ?",
			c.Kind, c.Kind == KindFolder, c.key, c.Kind == KindCalendar, c.key, tokenID)
		if err != nil {
			return err
		}
	}
	return nil
}
