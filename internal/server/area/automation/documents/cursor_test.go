package documents_test

import (
	"crypto/sha256"
	"fmt"
	"testing"

	"github.com/calternal/calternal/internal/server/access/auth"
	"github.com/calternal/calternal/internal/server/api"
	"github.com/calternal/calternal/internal/server/area/automation"
	"github.com/calternal/calternal/internal/server/storage/store"
	"github.com/calternal/calternal/internal/server/storage/tree"
	"github.com/calternal/calternal/internal/testkit/servertest"
)

func TestAFeedCursorOfTheFirstReleaseStillWorks(t *testing.T) {
	h, bot := start(t)
	var cursor string
	h.must(h.try(func(home *tree.Home) (err error) {
		var caller auth.Caller
		caller.User.ID, err = store.Value[string](home.Tx, "SELECT id FROM users WHERE key = 1")
		h.must(err)
		caller.Token.ID, err = store.Value[string](home.Tx, "SELECT id FROM tokens ORDER BY key DESC LIMIT 1")
		h.must(err)
		folder, err := home.Stat("Bot")
		h.must(err)
		_, last, err := home.LogSpan()
		h.must(err)
		sum := sha256.Sum256(fmt.Appendf(nil, `[]grant.Folder{grant.Folder{Key:%d, ID:%q, Path:"Bot"}}`, folder.Key, folder.ID))
		cursor, err = automation.Seal(&api.Call{Caller: &caller, Tx: home.Tx}, "document-changes", servertest.JSON{"s": last, "g": fmt.Sprintf("%x", sum[:16])})
		return err
	}))
	id := h.put("text", "Bot/a.md")
	bot.Get(changes+cursor).Has("items.0.documentId", id)

	h.move("Bot", "Renamed")
	try(bot, changes+cursor).Has("error.code", automation.CursorExpired)
}
