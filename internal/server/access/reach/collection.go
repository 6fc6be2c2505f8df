package reach

import (
	"github.com/calternal/calternal/internal/server/storage/store"
	"github.com/calternal/calternal/internal/server/storage/tree"
)

// Kind is the type of a collection.
type Kind string

// The kinds of collection.
const (
	KindFolder   Kind = "folder"
	KindCalendar Kind = "calendar"
	KindTasks    Kind = "tasks"
)

// Collection is one entry of an automation token's allowlist, under its present name.
type Collection struct {
	Kind    Kind   `json:"kind" enum:"folder,calendar,tasks"`
	ID      string `json:"id,omitempty"`
	Name    string `json:"name" doc:"A folder's path from the root, or a calendar's name"`
	InTrash bool   `json:"trashed,omitempty" doc:"It is out of reach until it is restored"`

	// Key is the key of the folder or calendar.
	Key int64 `json:"-"`
}

func (c Collection) path() tree.Path { return tree.Path(c.Name[1:]) }

// Collections returns a token's allowlist, in the order that it was given.
func Collections(tx *store.Tx, tokenID string) ([]Collection, error) {
	return store.All(tx, func(c *Collection) []any { return []any{&c.Kind, &c.Key, &c.ID, &c.Name, &c.InTrash} },
		`SELECT g.kind, coalesce(i.key, c.key, 0), coalesce(i.id, c.id, ''), coalesce('/' || i.path, c.name, g.kind),
			coalesce(i.trashed_at, c.trashed_at) IS NOT NULL
		FROM tokens t JOIN grants g ON g.token = t.key
		LEFT JOIN items i ON i.key = g.folder LEFT JOIN calendars c ON c.key = g.calendar
		WHERE t.id = ? ORDER BY g.rowid`, tokenID)
}

// Bind grants collections to a new automation token. Nothing adds to them later.
func Bind(tx *store.Tx, tokenID string, collections []Collection) error {
	for _, c := range collections {
		err := tx.Exec("INSERT INTO grants (token, kind, folder, calendar) SELECT key, ?, iif(?, ?, NULL), iif(?, ?, NULL) FROM tokens WHERE id = ?",
			c.Kind, c.Kind == KindFolder, c.Key, c.Kind == KindCalendar, c.Key, tokenID)
		if err != nil {
			return err
		}
	}
	return nil
}
