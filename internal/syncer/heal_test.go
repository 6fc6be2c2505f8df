package syncer

import (
	"net/http"
	"os"
	"strings"
	"testing"

	"github.com/calternal/calternal/internal/server/storage/store"
	"github.com/calternal/calternal/internal/syncer/plan"
	"github.com/calternal/calternal/internal/syncer/scan"
)

// damage spoils the stored copy of a small file, and has the server find that out.
func (g *fixture) damage(name string) {
	hash := g.stat("Docs/" + name).Text("sha256")
	g.server.Write(func(tx *store.Tx) error { return tx.Exec("UPDATE contents SET data = x'00' WHERE hash = ?", hash) })
	g.server.Do("GET", "/api/v1/files/content/Docs%2F"+name, nil).Fails(http.StatusInternalServerError, "content_damaged")
}

func TestTheComputerWithTheGoodCopyHealsTheServer(t *testing.T) {
	a, b := newFixtures(t, contents{"plan.md": "old", "other.md": "old too"})
	edited := contents{"plan.md": "new", "other.md": "new too"}
	a.write(edited)
	a.sync()
	a.damage("plan.md")

	b.want(b.run(Options{}), Counts{Downloaded: 1, Failed: 1})
	b.before.Store(new(func(_ http.ResponseWriter, r *http.Request) bool {
		if r.Method != http.MethodGet || strings.Contains(r.URL.Path, "/content/") {
			t.Errorf("the damaged file was fetched again: %s", r.URL)
		}
		return false
	}))
	b.want(b.run(Options{}), Counts{Failed: 1})
	b.wantFiles(contents{"plan.md": "old", "other.md": "new too"})
	b.before.Store(nil)

	etag := a.stat("Docs/plan.md").Text("etag")
	a.want(a.run(Options{DryRun: true}), Counts{Healed: 1})
	a.want(a.sync(), Counts{Healed: 1})
	a.want(a.sync(), Counts{})
	a.stat("Docs/plan.md").Has("etag", etag)
	b.want(b.sync(), Counts{Downloaded: 1})
	b.wantFiles(edited)
}

func TestACopyThatChangesIsNotUsedToHeal(t *testing.T) {
	a, _ := newFixtures(t, contents{"plan.md": "good"})
	a.damage("plan.md")
	a.must(os.Rename(a.at("plan.md"), a.at("moved.md")))
	hash := a.stat("Docs/plan.md").Text("sha256")
	p := &pass{Syncer: &Syncer{Pair: Pair{Local: a.dir}, remote: newRemote(a.client, "Docs")},
		local: &scan.Result{Local: []plan.Local{{Path: "moved.md", Hash: hash}}}}
	var err error
	p.damaged, err = p.remote.damagedFiles(t.Context())
	a.must(err)
	a.write(contents{"moved.md": "edit"})
	if a.must(p.heal(t.Context())); len(p.failures) != 1 {
		t.Errorf("got the failures %v", p.failures)
	}
	a.stat("Docs/plan.md").Has("sha256", hash)
}
