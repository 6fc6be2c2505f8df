package changes

import (
	"cmp"
	"crypto/sha256"
	"fmt"
	"strconv"
	"strings"
	"time"

	"github.com/calternal/calternal/internal/server/api"
	"github.com/calternal/calternal/internal/server/fault"
	"github.com/calternal/calternal/internal/server/storage/tree"
)

// Change is one thing that happened to one item.
type Change struct {
	Type     string    `json:"type" enum:"added,changed,moved,removed" doc:"A move into or out of what you see is added or removed"`
	Kind     string    `json:"kind" doc:"Such as folder, file, note, task or event"`
	ID       string    `json:"id" doc:"The item's ID"`
	Revision int64     `json:"revision"`
	Path     tree.Path `json:"path" doc:"Where the item is, or was until it was removed; empty for a Task, an event and the like"`
	OldPath  tree.Path `json:"old_path,omitempty" doc:"Where a moved item was"`
	At       time.Time `json:"at"`
	Cursor   string    `json:"cursor" doc:"The place just after this change"`
	File     *api.File `json:"file,omitempty" doc:"Only in a list with files: the item as it is now, unless it is gone from the folder"`
}

// InFolder is the input that narrows the log.
type InFolder struct {
	Folder string `query:"folder" doc:"Only changes at or below this path, which need not exist yet"`
}

// view is the log as one caller sees one folder, in one snapshot.
//
// Its cursors have the form SEQ-HISTORY-FILTER, and not that of api.CursorCodec,
// because sync state and scripts keep them indefinitely. A cursor moves past the
// changes that its filter hides, so under another filter it would silently skip some.
type view struct {
	home            *tree.Home
	folder          tree.Path
	first, last     int64
	history, filter string
	// files adds each item's current state to its change.
	files bool
}

func (in InFolder) view(c *api.Call) (v view, err error) {
	if v.folder, err = tree.ParsePath(in.Folder); err != nil {
		return v, err
	}
	v.home = c.Home
	v.history = digest(fmt.Sprint(c.Tx.Epoch(), "/", c.Home.Reach.User))
	v.filter = digest(fmt.Sprintf("%q %q", v.folder, c.Home.Reach.Folders))
	v.first, v.last, err = c.Home.LogSpan()
	return v, err
}

func digest(text string) string {
	sum := sha256.Sum256([]byte(text))
	return fmt.Sprintf("%x", sum[:5])
}

func (v view) cursor(seq int64) string { return fmt.Sprintf("%d-%s-%s", seq, v.history, v.filter) }

// parseCursor returns the sequence number of a cursor, or fallback for no cursor.
func (v view) parseCursor(cursor string, fallback int64) (int64, error) {
	if cursor == "" {
		return fallback, nil
	}
	const startAgain = "start again without a cursor, and read the current data"
	parts := strings.Split(cursor, "-")
	number, err := strconv.ParseUint(parts[0], 10, 63)
	switch seq := int64(number); {
	case err != nil || len(parts) != 3:
		return 0, fault.New(fault.Invalid, "cursor_invalid", "%.80q is not a cursor of the change log", cursor).
			Hint("copy the cursor of a change, or get one with 'calternal action changes position'")
	case parts[1] != v.history || seq > v.last:
		return 0, fault.New(fault.Conflict, "cursor_expired", "the cursor is from another server or user, or from before a restore").Hint(startAgain)
	case parts[2] != v.filter:
		return 0, fault.New(fault.Invalid, "cursor_invalid", "the cursor was made for another folder").
			Hint("name the same folder as before, or %s", startAgain)
	case seq < v.first:
		return 0, fault.New(fault.Conflict, "cursor_expired", "some changes after the cursor are over %d days old, and no longer kept", retentionDays).
			Hint(startAgain)
	default:
		return seq, nil
	}
}

func (v view) show(l tree.Logged) Change {
	change := Change{Kind: l.Kind, ID: l.ID, Revision: l.Revision, Path: cmp.Or(l.NewPath, l.OldPath), At: l.At, Cursor: v.cursor(l.Seq)}
	switch {
	case l.Deleted:
		change.Type = "removed"
	case l.OldPath == "" && (l.NewPath != "" || l.Revision == 1):
		change.Type = "added"
	case l.OldPath == l.NewPath:
		change.Type = "changed"
	default:
		change.Type, change.OldPath = "moved", l.OldPath
	}
	return change
}
