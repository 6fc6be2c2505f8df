package edits

import (
	"bytes"
	"encoding/json"
	"fmt"
	"time"

	"github.com/rogpeppe/go-internal/diff"

	"github.com/calternal/calternal/internal/server/access/approval"
	"github.com/calternal/calternal/internal/server/api"
	"github.com/calternal/calternal/internal/server/area/automation"
	"github.com/calternal/calternal/internal/server/fault"
	"github.com/calternal/calternal/internal/server/storage/tree"
)

// previewLife is the time in which a preview must be both approved and committed.
const previewLife = 24 * time.Hour

// An update is broad when it adds and removes more than one of these, or removes
// over half of the text.
const (
	broadLines = 100
	broadBytes = 16 << 10
)

// maxFile holds automation.MaxContent in any encoding: the largest is UTF-16 with a byte order mark.
const maxFile = 2*automation.MaxContent + 2

func preview(c *api.Call, in *struct {
	Keyed
	Body DocumentEdit `example:"{\"operation\":\"create\",\"path\":\"/Bot/Plan.md\",\"content\":\"First line\"}"`
}) (reply DocumentOperation, err error) {
	ch, err := in.Body.canonical()
	if err != nil {
		return reply, err
	}
	op, err := findMatching(c, in.Key, ch)
	if err != nil {
		return reply, err
	}
	if op.known() {
		if reply, err = op.show(c); err != nil || reply.State != string(approval.Expired) {
			return reply, err
		}
	}
	request, err := propose(c.Home, ch)
	if err != nil {
		return reply, err
	}
	if request.Diff == "" && ch.Operation == opUpdate && mayRead(c) {
		return reply, fault.Invalidf("the document already has this content, so there is nothing to approve")
	}
	request.User, request.Kind, request.Reference = c.Caller.User.Key, approvalKind, in.Key
	request.Requester = approval.Requester{ID: c.Caller.Token.ID, Name: c.Caller.Token.Name}
	request.ExpiresAt = c.Tx.Now().Add(previewLife)
	if request, err = approval.Request(c.Tx, request); err != nil {
		return reply, err
	}
	op.PreviewID = request.ID
	if err := op.save(c); err != nil {
		return reply, err
	}
	return op.show(c)
}

// propose returns the approval for ch: what a person is shown, and the payload that
// makes exactly that change.
func propose(home *tree.Home, ch change) (a approval.Approval, err error) {
	item, err := ch.target(home)
	if err != nil {
		return a, err
	}
	path := automation.Rooted(item.Path)
	switch ch.Operation {
	case opCreate:
		a, _ = compare(devNull, "", path, string(ch.Data))
		a.Title = "Create " + path
	case opUpdate:
		a, ch.Data, err = proposeUpdate(home, item, string(ch.Data))
	case opDelete:
		a, err = proposeDelete(home, item)
	}
	if err == nil {
		a.Payload, err = json.Marshal(ch)
	}
	return a, err
}

func proposeUpdate(home *tree.Home, item tree.Item, text string) (a approval.Approval, data []byte, err error) {
	if item.Content.Size > maxFile {
		return a, nil, tooLarge("the document")
	}
	file, err := home.Read(item, maxFile)
	if err != nil {
		return a, nil, err
	}
	return rewrite(automation.Rooted(item.Path), file, text)
}

// rewrite returns the approval for replacing file's content with text, and the new bytes.
func rewrite(path string, file []byte, text string) (a approval.Approval, data []byte, err error) {
	read, format := decode(file)
	old, text := format.plain(read), format.plain(text)
	// In both cases the caller has not read what it would write over.
	switch {
	case len(read) > automation.MaxContent:
		return a, nil, tooLarge("the document")
	case !bytes.Equal(format.encode(old), file):
		return a, nil, fault.Invalidf("the document has bytes that are not text, which an update would lose").Hint("ask its owner to save it as UTF-8")
	}
	a, broad := compare(path, old, path, text)
	a.Title, a.NeedsFresh = "Update "+path, broad
	return a, format.encode(text), nil
}

func proposeDelete(home *tree.Home, item tree.Item) (a approval.Approval, err error) {
	file, err := home.Read(item, automation.MaxContent)
	if err != nil {
		return a, err
	}
	old, format := decode(file)
	path := automation.Rooted(item.Path)
	a, _ = compare(path, format.plain(old), devNull, "")
	a.Title, a.NeedsFresh = "Delete "+path, true
	a.Summary = fmt.Sprintf("moves all %d bytes to the Trash", item.Content.Size)
	if item.Content.Size > automation.MaxContent {
		a.Summary += "; the diff shows only their start"
	}
	return a, nil
}

// devNull is a diff's name for the side on which a file does not exist.
const devNull = "/dev/null"

// compare returns an approval's Diff and Summary, and whether the change is broad.
func compare(oldName, old, newName, text string) (a approval.Approval, broad bool) {
	// The first line only repeats the names.
	_, unified, _ := bytes.Cut(diff.Diff(oldName, []byte(old), newName, []byte(text)), []byte("\n"))
	_, hunks, _ := bytes.Cut(unified, []byte("\n@@"))
	var added, removed struct{ lines, bytes int }
	for line := range bytes.Lines(hunks) {
		switch line[0] {
		case '+':
			added.lines, added.bytes = added.lines+1, added.bytes+len(line)-1
		case '-':
			removed.lines, removed.bytes = removed.lines+1, removed.bytes+len(line)-1
		}
	}
	a.Diff, a.Summary = string(unified), fmt.Sprintf("lines: %d added, %d removed", added.lines, removed.lines)
	return a, added.lines+removed.lines > broadLines || added.bytes+removed.bytes > broadBytes || 2*removed.bytes > len(old)
}
