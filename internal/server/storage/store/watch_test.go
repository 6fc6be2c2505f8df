package store_test

import (
	"testing"

	"github.com/calternal/calternal/internal/server/storage/store"
)

// An idle job runner makes such a Write every second.
func TestAWriteThatNeverBeganWakesNobody(t *testing.T) {
	data, err := store.Open(t.Context(), t.TempDir(), store.Options{Create: true})
	if err != nil {
		t.Fatal(err)
	}
	defer data.Close()
	commits, stop := data.Watch()
	defer stop()
	<-commits // the poller's first look
	if err := data.Write(t.Context(), func(*store.Tx) error { return nil }); err != nil || len(commits) > 0 {
		t.Errorf("woke %d watchers: %v", len(commits), err)
	}
}
