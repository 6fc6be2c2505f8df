package uploads

import (
	"cmp"
	"encoding/base64"
	"strings"
	"time"

	"github.com/calternal/calternal/internal/server/fault"
	"github.com/calternal/calternal/internal/server/storage/tree"
)

// maxMetadata leaves room for the longest path, and for a client's own keys.
const maxMetadata = 8 << 10

// target is where content is to go.
type target struct {
	path tree.Path
	// ifMatch is the etag of the file to replace. With none, the path must be free.
	ifMatch    string
	modifiedNS *int64
}

// metadataValues reads Upload-Metadata. tusd ignores a malformed pair, which
// would quietly drop a precondition or a time.
func metadataValues(header string) (map[string]string, error) {
	if len(header) > maxMetadata {
		return nil, fault.Invalidf("Upload-Metadata is longer than %d bytes", maxMetadata)
	}
	values := map[string]string{}
	for pair := range strings.SplitSeq(header, ",") {
		key, encoded, _ := strings.Cut(strings.TrimSpace(pair), " ")
		value, err := base64.StdEncoding.DecodeString(encoded)
		if _, repeated := values[key]; err != nil || repeated {
			return nil, fault.Invalidf("the key %.40q must be in Upload-Metadata once, followed by a space and a base64 value", key)
		}
		values[key] = string(value)
	}
	return values, nil
}

func parseMetadata(header string) (t target, err error) {
	values, err := metadataValues(header)
	if err != nil {
		return t, err
	}
	path := cmp.Or(values["path"], values["patch"])
	if path == "" {
		return t, fault.Invalidf("Upload-Metadata has no path").Hint("add the key path, a space, and the file's path in your Home as base64")
	}
	if text, given := values["modified_at"]; given {
		modified, err := time.Parse(time.RFC3339, text)
		if err != nil {
			return t, fault.Invalidf("modified_at must be a time such as 2027-01-31T09:30:00Z, not %.40q", text)
		}
		t.modifiedNS = nanoseconds(modified)
	}
	t.ifMatch = values["if_match"]
	t.path, err = tree.ParsePath(path)
	return t, err
}

// nanoseconds clamps a time to those that can be stored, from 1677 to 2262.
func nanoseconds(modified time.Time) *int64 { return new(int64(modified.Sub(time.Unix(0, 0)))) }

// base returns the file that t is to replace, or the zero Item if there is none.
func (t target) base(home *tree.Home) (item tree.Item, err error) {
	if t.ifMatch == "" {
		return item, nil
	}
	err = home.Peek(func(home *tree.Home) (err error) {
		item, err = home.Stat(t.path)
		return err
	})
	if fault.Is(err, fault.NotFound) {
		return tree.Item{}, nil
	}
	return item, err
}

// place creates the file, or replaces the revision that t names.
func (t target) place(home *tree.Home, content tree.Content) (tree.Item, error) {
	modified := home.Tx.Now()
	if t.modifiedNS != nil {
		modified = time.Unix(0, *t.modifiedNS)
	}
	if t.ifMatch == "" {
		return home.Create(t.path, content, modified)
	}
	old, err := home.Stat(t.path)
	if fault.Is(err, fault.NotFound) {
		return old, fault.New(fault.Stale, "stale_revision", "%q has been moved or removed since that revision was read", t.path).
			Hint("leave out if_match to create it")
	} else if err != nil {
		return old, err
	}
	return home.Replace(old.ID, t.ifMatch, content, modified)
}

// dryRun creates an empty file and rolls that back, so that whatever would
// refuse the upload at its end refuses it before a byte is sent.
func (t target) dryRun(home *tree.Home) error {
	empty, err := home.Stage([]byte{})
	if err != nil {
		return err
	}
	return home.Tx.Attempt(false, func() error {
		_, err := t.place(home, empty)
		return err
	})
}
