package backup_test

import (
	"bufio"
	"errors"
	"net/http"
	"path/filepath"
	"strings"
	"testing"

	"github.com/gofrs/flock"

	"github.com/calternal/calternal/internal/server/storage/backup"
	"github.com/calternal/calternal/internal/server/storage/store"
	"github.com/calternal/calternal/internal/testkit/servertest"
)

// stalled requests a backup that cannot be taken until its first byte has arrived.
func stalled(t *testing.T, s *servertest.Server) *bufio.Reader {
	t.Helper()
	sweep := flock.New(filepath.Join(s.Dir, "blobs.lock"))
	if err := sweep.Lock(); err != nil {
		t.Fatal(err)
	}
	defer sweep.Close()
	request := must(http.NewRequestWithContext(t.Context(), http.MethodGet, s.URL+route, nil))
	request.Header.Set("Authorization", "Bearer "+s.Token)
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = response.Body.Close() })
	archive := bufio.NewReader(response.Body)
	if head := string(must(archive.Peek(1024))); !strings.Contains(head, "comment=copying") {
		t.Fatalf("the reply begins with %q", head)
	}
	return archive
}

func TestASlowBackupKeepsItsConnectionBusy(t *testing.T) {
	t.Parallel()
	s := servertest.Start(t)
	kept := note(s.Client, "Kept", large("kept"))
	var archive strings.Builder
	must(stalled(t, s).WriteTo(&archive))
	restore(t, s.Client, archive.String()).Get(notes+"/"+kept.Text("id")).Has("body", large("kept"))
}

func TestASlowBackupStillSaysWhyItFailed(t *testing.T) {
	t.Parallel()
	s := servertest.Start(t)
	s.Write(func(tx *store.Tx) error {
		return errors.Join(tx.Exec("PRAGMA ignore_check_constraints=ON"), tx.Exec("ALTER TABLE indexed ADD COLUMN wrong INTEGER DEFAULT 0 CHECK (wrong)"))
	})
	_, err := backup.Verify(t.Context(), backup.FromArchive(stalled(t, s)))
	if err == nil || !strings.Contains(err.Error(), "cannot be recovered; copy out") {
		t.Errorf("got %v, want the cause and the next step", err)
	}
}
