package edits

import (
	"strings"

	"github.com/calternal/calternal/internal/server/access/idempotency"
	"github.com/calternal/calternal/internal/server/area/automation"
	"github.com/calternal/calternal/internal/server/fault"
	"github.com/calternal/calternal/internal/server/storage/tree"
)

const (
	opCreate = "create"
	opUpdate = "update"
	opDelete = "delete"
)

// DocumentEdit is a change as the caller sends it.
type DocumentEdit struct {
	Operation       string  `json:"operation" enum:"create,update,delete" example:"create"`
	DocumentID      string  `json:"documentId,omitempty" doc:"For update and delete"`
	Path            string  `json:"path,omitempty" doc:"For create, in a granted folder" example:"/Bot/Plan.md"`
	ExpectedVersion string  `json:"expectedVersion,omitempty" doc:"For update and delete: the version last read"`
	Content         *string `json:"content,omitempty" doc:"For create and update: the whole text, to 128 KiB" example:"First line"`
}

// change is a DocumentEdit in its canonical form, and an approval's payload.
type change struct {
	Operation  string    `json:"operation"`
	DocumentID string    `json:"documentId,omitempty"`
	Path       tree.Path `json:"path,omitempty"`
	Version    string    `json:"version,omitempty"`
	// Data is the caller's text until a preview encodes it as the file's bytes.
	Data []byte `json:"data,omitempty"`
}

// canonical refuses a member that its operation would ignore, so that nobody
// believes that an update has moved a document.
func (e DocumentEdit) canonical() (ch change, err error) {
	creates := e.Operation == opCreate
	for _, member := range []struct {
		name          string
		given, needed bool
	}{
		{"documentId", e.DocumentID != "", !creates},
		{"path", e.Path != "", creates},
		{"expectedVersion", e.ExpectedVersion != "", !creates},
		{"content", e.Content != nil, e.Operation != opDelete},
	} {
		switch {
		case member.needed && !member.given:
			return ch, fault.Invalidf("%s needs %s", e.Operation, member.name)
		case member.given && !member.needed:
			return ch, fault.Invalidf("%s takes no %s", e.Operation, member.name)
		}
	}
	ch = change{Operation: e.Operation, DocumentID: e.DocumentID}
	if e.Content != nil {
		if ch.Data = []byte(*e.Content); len(ch.Data) > automation.MaxContent {
			return ch, tooLarge("the content")
		}
	}
	if creates {
		ch.Path, err = automation.ParsePath(e.Path)
	} else {
		// A shell drops a version's quotes, and If-Match needs them.
		ch.Version = `"` + strings.Trim(e.ExpectedVersion, `"`) + `"`
	}
	return ch, err
}

func tooLarge(what string) error {
	return fault.New(fault.TooLarge, "too_large", "%s is larger than %d KiB, the most that automation edits", what, automation.MaxContent>>10).
		Hint("keep the text in several documents")
}

func (ch change) fingerprint() string {
	return idempotency.Fingerprint(ch.Operation, ch.DocumentID, string(ch.Path), ch.Version, string(ch.Data))
}

// target returns the document that ch is about, if the grant and the version
// allow the change now. For a new one it has only a Path.
func (ch change) target(home *tree.Home) (tree.Item, error) {
	if ch.Operation == opCreate {
		return tree.Item{Path: ch.Path}, checkPathFree(home, ch.Path)
	}
	item, err := automation.FindDocument(home, ch.DocumentID)
	if err != nil {
		return item, err
	}
	current := automation.DescribeDocument(home, item)
	switch {
	case current.Deleted:
		return item, fault.New(fault.Stale, automation.VersionConflict, "the document has been deleted").With("current", current)
	case current.Version != ch.Version:
		return item, fault.New(fault.Stale, automation.VersionConflict, "the document is not at the expected version").
			With("current", current).Hint("read it again, and preview your change to that version with a new key")
	}
	return item, nil
}

// checkPathFree looks at nothing outside the grant, so its answer reveals nothing outside it.
func checkPathFree(home *tree.Home, path tree.Path) error {
	if !home.Reach.Includes(path) {
		return fault.New(fault.Forbidden, automation.AuthorizationDenied, "the path is not in a folder that this token is granted").
			Hint("see its folders with 'calternal status'")
	}
	for at := path; at != tree.Root; at = at.Folder() {
		item, err := home.Stat(at)
		switch {
		case fault.Is(err, fault.NotFound):
		case err != nil:
			return err
		case at != path && item.Kind == tree.Folder:
			return nil
		default:
			return fault.New(fault.Conflict, automation.PathTaken, "%q already exists", automation.Rooted(at)).Hint("choose another path")
		}
	}
	return nil
}

// apply makes the change, having checked it again.
func (ch change) apply(home *tree.Home) (tree.Item, error) {
	item, err := ch.target(home)
	if err != nil {
		return item, err
	}
	if ch.Operation == opDelete {
		return home.Trash(item.ID, ch.Version)
	}
	content, err := home.StageRevision(item, ch.Data)
	if err != nil {
		return item, err
	}
	if ch.Operation == opCreate {
		return home.Create(ch.Path, content, home.Tx.Now())
	}
	return home.Replace(item.ID, ch.Version, content, home.Tx.Now())
}
