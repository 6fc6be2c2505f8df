package syncer

import (
	"context"
	"errors"
	"slices"
	"strings"
	"time"

	"github.com/calternal/calternal/internal/failure"
	"github.com/calternal/calternal/internal/invoke"
	"github.com/calternal/calternal/internal/registry"
	"github.com/calternal/calternal/internal/syncer/plan"
	"github.com/calternal/calternal/internal/syncer/state"
	"github.com/calternal/calternal/internal/transfer"
)

// logPage is the most changes that one request gives.
const logPage = 1000

// remote is a pair's folder in a Home.
type remote struct {
	*transfer.Client
	// folder is its path, and prefix starts the path of all that it holds.
	folder, prefix string
}

func newRemote(client *transfer.Client, folder string) remote {
	own := *client
	if own.Observer == nil {
		own.Observer = unobserved{}
	}
	return remote{Client: &own, folder: folder, prefix: transfer.Join(folder, "")}
}

type unobserved struct{}

func (unobserved) Expect(int64)          {}
func (unobserved) Advance(int64)         {}
func (unobserved) Waiting(error)         {}
func (unobserved) Done(transfer.Outcome) {}

// position is the present moment of the log, and how it stands to an earlier one.
type position struct {
	Cursor     string `json:"cursor"`
	Checkpoint string `json:"checkpoint"`
	History    string `json:"history"`
	Pending    int    `json:"pending"`
}

// The values of History. Any other means that the server is not the one it was.
const historyWhole, historyPruned = "whole", "pruned"

func (r remote) position(ctx context.Context, since string) (position, error) {
	values := registry.Values{"folder": r.folder}
	if since != "" {
		values["since"] = since
	}
	now, err := transfer.Read[position](ctx, r.Client, "get_change_position", values)
	if err == nil && now.Checkpoint == "" {
		err = failure.New(failure.Failed, "the server's change log gives no checkpoint").WithHint("check that the server's version matches this client's")
	}
	return now, err
}

func (r remote) makeFolder(ctx context.Context) (transfer.File, error) {
	return invoke.Get[transfer.File](ctx, r.Session, "create_folder", registry.Values{"path": r.folder})
}

// row is a file as the planner sees it. It reports false for one that is not
// below the folder.
func (r remote) row(file transfer.File) (plan.Remote, bool) {
	path, below := strings.CutPrefix(file.Path, r.prefix)
	return plan.Remote{Path: path, ID: file.ID, Folder: file.IsFolder(), Size: file.Size, Hash: file.SHA256, ETag: file.ETag}, below
}

// view is all that the folder held at one moment.
type view struct {
	// origin is at or before that moment. Reading a change twice does no harm.
	origin state.Origin
	rows   []plan.Remote
	// missing is set when there is no folder.
	missing bool
	// modified has the times that this run has come across, by ID.
	modified map[string]time.Time
}

var errFolderLeft = errors.New("was moved or removed while it was read")

// look brings what is known up to now, by the log or by a listing.
func (r remote) look(ctx context.Context, known state.Snapshot, now position) (view, error) {
	v := view{origin: state.Origin{Server: now.Checkpoint, Folder: known.Origin.Folder, Cursor: now.Cursor}, rows: known.Remote, modified: map[string]time.Time{}}
	if known.Origin.Cursor != "" && now.History == historyWhole && now.Pending <= max(logPage, len(known.Remote)) {
		if now.Pending == 0 {
			return v, nil
		}
		err := r.follow(ctx, &v, known.Origin.Cursor)
		if code := transfer.RefusalCode(err); !errors.Is(err, errFolderLeft) && code != "cursor_expired" && code != "cursor_invalid" {
			return v, err
		}
	}
	v.rows = nil
	folder, err := r.Stat(ctx, r.folder)
	if v.missing = transfer.ServerLacks(err) || err == nil && !folder.IsFolder(); v.missing {
		return v, nil
	} else if err != nil {
		return v, err
	}
	v.origin.Folder = folder.ID
	for file, err := range r.Walk(ctx, r.folder) {
		if err != nil {
			return v, err
		}
		if row, below := r.row(file); below {
			v.rows, v.modified[file.ID] = append(v.rows, row), file.ModifiedAt
		}
	}
	// What moved from a later page to an earlier one is in neither, but is in the log.
	err = r.follow(ctx, &v, now.Cursor)
	return v, err
}

type changePage struct {
	Items []struct {
		Kind string         `json:"kind"`
		ID   string         `json:"id"`
		File *transfer.File `json:"file"`
	} `json:"items"`
	NextCursor string `json:"next_cursor"`
}

// follow reads the log to its end. A change comes with its item as it is now,
// and an item that changes again comes again, so the result is of one moment.
func (r remote) follow(ctx context.Context, v *view, cursor string) error {
	changed := map[string]*transfer.File{} // nil for what is gone
	for cursor != "" {
		page, err := transfer.Read[changePage](ctx, r.Client, "list_changes", registry.Values{"folder": r.folder, "cursor": cursor, "files": true, "limit": logPage})
		if err != nil {
			return err
		}
		if page.NextCursor == cursor {
			return failure.New(failure.Failed, "the server repeated a cursor of its change log").WithHint("check for a cache in front of the server that ignores the query")
		}
		for _, change := range page.Items {
			if change.Kind == "file" || change.Kind == "note" || change.Kind == "folder" {
				changed[change.ID] = change.File
			}
		}
		cursor = page.NextCursor
	}
	if folder, ok := changed[v.origin.Folder]; ok && (folder == nil || folder.Path != r.folder) {
		return failure.New(failure.Conflict, "%q %w", r.folder, errFolderLeft).WithHint("run the sync again")
	}
	if len(changed) == 0 {
		return nil
	}
	rows := make([]plan.Remote, 0, len(v.rows)+len(changed))
	for _, row := range v.rows {
		if _, ok := changed[row.ID]; !ok {
			rows = append(rows, row)
		}
	}
	for _, file := range changed {
		if file == nil {
			continue
		}
		if row, below := r.row(*file); below {
			rows, v.modified[file.ID] = append(rows, row), file.ModifiedAt
		}
	}
	slices.SortFunc(rows, func(a, b plan.Remote) int { return strings.Compare(a.Path, b.Path) })
	v.rows = rows
	return nil
}

// below returns the rows inside a folder.
func (v view) below(folder string) []plan.Remote {
	find := func(path string) int {
		i, _ := slices.BinarySearchFunc(v.rows, path, func(row plan.Remote, path string) int { return strings.Compare(row.Path, path) })
		return i
	}
	return v.rows[find(folder+"/"):find(folder+"0")] // "0" follows "/"
}
