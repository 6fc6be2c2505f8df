package changes_test

import (
	"testing"
	"time"

	"github.com/calternal/calternal/internal/server/api"
	"github.com/calternal/calternal/internal/server/area/changes"
	"github.com/calternal/calternal/internal/server/storage/store"
	"github.com/calternal/calternal/internal/testkit/servertest"
)

func TestACheckpointTellsWhatBecameOfItsHistory(t *testing.T) {
	s := servertest.Start(t)
	const position = base + "/position?folder=Docs"
	note(s.Client, "Docs", "First")
	start := s.Get(position)
	since := position + "&since=" + start.Text("checkpoint")
	note(s.Client, "Docs", "Second")
	note(s.Client, "Other", "Third")
	s.Get(since).Has("history", "whole").Has("pending", "1")
	s.Get(base+"?folder=Docs&files=true&cursor="+start.Text("cursor")).Has("items.#.file.path", `["Docs/Second.md"]`)
	s.Member("member").Get(since).Has("history", "other")
	s.Do("GET", position+"&since=x", nil).Fails(422, "invalid_input")

	// A copy of the data folder that was put back has other changes at the same sequence numbers.
	later := openAgain(t, s, 91*24*time.Hour)
	must(t, later.Write(t.Context(), func(tx *store.Tx) error { return tx.Exec("UPDATE changes SET at = at + 1") }))
	s.Get(since).Has("history", "other")

	must(t, changes.Prune(t.Context(), &api.Backend{Store: later.Store}))
	s.Get(since).Has("history", "pruned")
}
