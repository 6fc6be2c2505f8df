package reach_test

import (
	"compress/gzip"
	"io"
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/ncruces/go-sqlite3"

	"github.com/calternal/calternal/internal/server/access/agentgrant"
	"github.com/calternal/calternal/internal/server/access/auth"
	"github.com/calternal/calternal/internal/server/access/reach"
	"github.com/calternal/calternal/internal/server/fault"
	"github.com/calternal/calternal/internal/server/storage/store"
	"github.com/calternal/calternal/internal/server/storage/tree"
)

func must(err error) {
	if err != nil {
		panic(err)
	}
}

func get[T any](value T, err error) T {
	must(err)
	return value
}

// upgraded runs script on a copy of the saved format 1 database, opens the copy,
// and calls fn with the owner's Home.
func upgraded(t *testing.T, script string, fn func(*tree.Home)) {
	dir := t.TempDir()
	file := filepath.Join(dir, "calternal.db")
	saved := get(os.Open("../../../../testdata/formats/1/data/calternal.db.gz"))
	defer saved.Close()
	must(os.WriteFile(file, get(io.ReadAll(get(gzip.NewReader(saved)))), 0o600))
	old := get(sqlite3.Open(file))
	must(old.Exec(script))
	must(old.Close())

	data := get(store.Open(t.Context(), dir, store.Options{}))
	defer data.Close()
	must(data.Write(t.Context(), func(tx *store.Tx) error {
		fn(tree.New(nil).Home(tx, get(reach.Of(tx, get(auth.LocalOwner(tx))))))
		return nil
	}))
}

func TestWithoutAGrantNothingIsReached(t *testing.T) {
	upgraded(t, "", func(whole *tree.Home) {
		owner := auth.User{Key: whole.Reach.User}
		if len(get(whole.Select(whole.Visible(), 1))) == 0 {
			t.Fatal("the owner has no items to hide")
		}
		for name, caller := range map[string]*auth.Caller{
			"no caller":        nil,
			"unknown kind":     {User: owner, Token: auth.Token{Kind: "new"}},
			"automation token": {User: owner, Token: auth.Token{Kind: auth.KindAutomation}},
			"agent":            {User: owner, Token: auth.Token{Kind: auth.KindAgent}, Agent: &auth.Agent{Key: 900, User: owner.Key}},
		} {
			home := whole.Home(whole.Tx, get(reach.Of(whole.Tx, caller)))
			if len(get(home.Select(home.Visible(), 1))) > 0 || len(get(home.Changes(tree.Root, 0, 1))) > 0 {
				t.Errorf("%s sees items or changes", name)
			}
			if _, err := home.Mkdir("New"); !fault.Is(err, fault.Forbidden) {
				t.Errorf("%s creating a folder: %v", name, err)
			}
			if err := agentgrant.Require(home, "doc", "any", agentgrant.Viewer); !fault.Is(err, fault.NotFound) {
				t.Errorf("%s reading a doc: %v", name, err)
			}
		}
	})
}

func TestFormat1GrantsAndRevocationsAreCarriedOver(t *testing.T) {
	// The folder Tax is from time 2000. One Note was trashed before that, and one after.
	upgraded(t, `
		INSERT INTO agents (key, id, user, name, created_at) VALUES (900, 'revoked', 1, 'revoked', 1), (901, 'intact', 1, 'intact', 1);
		INSERT INTO idempotency (scope, key, saved_at, fingerprint, result) VALUES ('narrowed', 'revoked', 5000, '', '"1970-01-01T00:00:05Z"');
		INSERT INTO items (key, id, user, kind, path, folder, revision, hash, size, modified_ns, created_at, updated_at, trashed_at, trashed_with) VALUES
			(9000, 'tax', 1, 'folder', 'Tax', '', 1, '', 0, 0, 2000, 2000, NULL, NULL),
			(9001, 'before', 1, 'note', 'Tax/2025/a.md', 'Tax/2025', 2, '', 0, 0, 1, 1000, 1000, 9001),
			(9002, 'after', 1, 'note', 'Tax/2026/b.md', 'Tax/2026', 2, '', 0, 0, 1, 3000, 3000, 9002);
		INSERT INTO agent_grants VALUES (900, 'note', 'tax', 'editor'), (900, 'note', 'purged', 'editor');`,
		func(home *tree.Home) {
			revoked := func(agent, since int64) bool {
				return get(agentgrant.RevokedSince(home.Tx, agent, time.UnixMilli(since)))
			}
			if !revoked(900, 5000) || revoked(900, 5001) || revoked(901, 0) {
				t.Error("the revocation times have changed")
			}
			if held := get(store.Value[string](home.Tx, "SELECT group_concat(resource) FROM agent_grants WHERE agent = 900")); held != "tax" {
				t.Errorf("the agent holds %s, want tax", held)
			}
			if err := reach.CheckRestore(home, get(home.Get("before"))); !fault.Is(err, fault.Conflict) {
				t.Errorf("restoring into a later folder of the same name: %v", err)
			}
			if err := reach.CheckRestore(home, get(home.Get("after"))); err != nil {
				t.Errorf("restoring into its own folder: %v", err)
			}
		})
}
