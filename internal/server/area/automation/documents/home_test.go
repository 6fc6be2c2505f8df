package documents_test

import (
	"net/http"
	"net/url"
	"testing"
	"time"

	"github.com/calternal/calternal/internal/server/storage/blob"
	"github.com/calternal/calternal/internal/server/storage/store"
	"github.com/calternal/calternal/internal/server/storage/tree"
	"github.com/calternal/calternal/internal/testkit/servertest"
)

const (
	all     = "/automation/v1/documents"
	changes = "/automation/v1/document-changes?cursor="
)

// home is a server whose owner's tree a test changes by path.
type home struct {
	*servertest.Server
	t    *testing.T
	data *store.Store
}

// start returns a Home with the folders Bot and Private, and a token for Bot.
func start(t *testing.T) (home, servertest.Client) {
	t.Parallel()
	h := home{Server: servertest.Start(t), t: t}
	var err error
	h.data, err = store.Open(t.Context(), h.Dir, store.Options{})
	h.must(err)
	t.Cleanup(func() { h.must(h.data.Close()) })
	h.mkdir("Bot", "Private")
	return h, h.Automation([]string{"Bot"})
}

func (h home) must(err error) {
	h.t.Helper()
	if err != nil {
		h.t.Fatal(err)
	}
}

func (h home) try(change func(*tree.Home) error) error {
	return h.data.Write(h.t.Context(), func(tx *store.Tx) error {
		return change(tree.New(blob.New(h.Dir)).Home(tx, tree.WholeHome(1)))
	})
}

func (h home) mkdir(paths ...tree.Path) {
	for _, path := range paths {
		h.must(h.try(func(t *tree.Home) error {
			_, err := t.Mkdir(path)
			return err
		}))
	}
}

// put creates files with one text, and returns the ID of the last.
func (h home) put(text string, paths ...tree.Path) string {
	h.t.Helper()
	var item tree.Item
	h.must(h.try(func(t *tree.Home) error {
		content, err := t.Stage([]byte(text))
		for _, path := range paths {
			if err == nil {
				item, err = t.Create(path, content, time.Now())
			}
		}
		return err
	}))
	return item.ID
}

// move trashes what is at from if to is empty.
func (h home) move(from, to tree.Path) {
	h.t.Helper()
	h.must(h.try(func(t *tree.Home) error {
		item, err := t.Stat(from)
		if err == nil && to == "" {
			_, err = t.Trash(item.ID, t.ETag(item))
		} else if err == nil {
			_, err = t.Move(item.ID, t.ETag(item), to)
		}
		return err
	}))
}

func query(pairs ...string) string {
	values := url.Values{}
	for i := 0; i < len(pairs); i += 2 {
		if pairs[i+1] != "" {
			values.Set(pairs[i], pairs[i+1])
		}
	}
	return all + "?" + values.Encode()
}

func try(c servertest.Client, uri string) servertest.Reply { return c.Do(http.MethodGet, uri, nil) }
