//go:build unix

package main

import (
	"strings"
	"testing"
	"time"

	"github.com/calternal/calternal/internal/server/access/approval"
	"github.com/calternal/calternal/internal/server/access/auth"
	"github.com/calternal/calternal/internal/server/storage/store"
	"github.com/calternal/calternal/internal/testkit/servertest"
)

func TestBrowserApprovals(t *testing.T) {
	s := servertest.Start(t)
	s.Automation([]string{"tasks"})
	s.Write(func(tx *store.Tx) error {
		owner, err := auth.LocalOwner(tx)
		if err != nil {
			return err
		}
		for _, a := range []approval.Approval{
			{Title: "Update /Team/Plan.md", Summary: "2 lines added, 1 removed", Diff: "--- a\n+++ b\n@@ -1,2 +1,3 @@\n # Plan\n-Pay 10\n" +
				"+Pay \u202e01\x1b[2K <img src=x>\n+" + strings.Repeat("A line that wraps. ", 12) + "\n"},
			{Title: "Delete /Team/Old.md", Summary: "20001 lines removed", NeedsFresh: true,
				Diff: "@@ -1,20001 +0,0 @@\n" + strings.Repeat("-old\n", 20_000) + "-the last line\n"},
		} {
			a.User, a.Kind, a.Requester.Name, a.ExpiresAt = owner.User.Key, "document", "bot", tx.Now().Add(time.Hour)
			if _, err := approval.Request(tx, a); err != nil {
				return err
			}
		}
		return nil
	})
	browseBehindProxy(t, s, "approvals.cjs")
}
