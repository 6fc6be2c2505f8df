package backup_test

import (
	"archive/tar"
	"bytes"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/calternal/calternal/internal/server/storage/backup"
	"github.com/calternal/calternal/internal/testkit/servertest"
)

type entry struct{ name, data, link string }

// entries returns all but the checksums.
func entries(archive string) (all []entry) {
	for r := tar.NewReader(strings.NewReader(archive)); ; {
		header := must(r.Next())
		if header.Name == "SHA256SUMS" {
			return all
		}
		all = append(all, entry{name: header.Name, data: string(must(io.ReadAll(r)))})
	}
}

// pack makes a backup of entries, with the right checksums.
func pack(all ...entry) string {
	var out, sums strings.Builder
	for _, e := range all {
		fmt.Fprintf(&sums, "%x  %s\n", sha256.Sum256([]byte(e.data)), e.name)
	}
	w := tar.NewWriter(&out)
	for _, e := range slices.Concat(all, []entry{{name: "SHA256SUMS", data: sums.String()}}) {
		header := &tar.Header{Name: e.name, Size: int64(len(e.data)), Linkname: e.link}
		if e.link != "" {
			header.Typeflag = tar.TypeSymlink
		}
		must(0, w.WriteHeader(header))
		must(io.WriteString(w, e.data))
	}
	must(0, w.Close())
	return out.String()
}

func TestABadBackupLeavesNothingBehind(t *testing.T) {
	s := servertest.Start(t)
	note(s.Client, "Plan", large("plan"))
	note(s.Client, "Small", "walnut")
	good := s.Get(route).Body
	all := entries(good)
	head, database, blob := all[0], all[1], all[2]
	restore(t, s.Client, pack(head, database, blob))
	edited := func(offset int, data string) entry {
		return entry{name: database.name, data: database.data[:offset] + data + database.data[offset+len(data):]}
	}
	const userVersion, page = 60, 4096

	for name, c := range map[string]struct {
		archive string
		want    error
	}{
		"empty":             {"", backup.ErrNotBackup},
		"text":              {large("text"), backup.ErrNotBackup},
		"another archive":   {pack(blob), backup.ErrNotBackup},
		"newer format":      {pack(entry{name: head.name, data: `{"version":2,"created_at":5}`}), backup.ErrNewer},
		"newer database":    {pack(head, edited(userVersion, "\x00\x00\x00\x63"), blob), backup.ErrNewer},
		"cut in a file":     {good[:len(good)/2], backup.ErrDamaged},
		"cut between files": {good[:strings.LastIndex(good, "SHA256SUMS")], backup.ErrDamaged},
		"changed database":  {strings.Replace(good, "walnut", "peanut", 1), backup.ErrDamaged},
		"changed blob":      {pack(head, database, entry{name: blob.name, data: large("plot")}), backup.ErrDamaged},
		"missing blob":      {pack(head, database), backup.ErrDamaged},
		"repeated blob":     {pack(head, database, blob, blob), backup.ErrDamaged},
		"no database":       {pack(head), backup.ErrDamaged},
		"empty database":    {pack(head, entry{name: database.name}), backup.ErrDamaged},
		"not a database":    {pack(head, entry{name: database.name, data: blob.data}, blob), backup.ErrDamaged},
		"broken page":       {pack(head, edited(page, strings.Repeat("\xff", page)), blob), backup.ErrDamaged},
		"name above":        {pack(head, database, entry{name: "../../" + filepath.Base(blob.name), data: blob.data}), backup.ErrDamaged},
		"journal":           {pack(head, database, entry{name: database.name + "-wal"}, blob), backup.ErrDamaged},
		"link":              {pack(head, entry{name: database.name, link: "../../outside"}), backup.ErrDamaged},
	} {
		parent := t.TempDir()
		if _, err := backup.Restore(t.Context(), backup.FromArchive(strings.NewReader(c.archive)), filepath.Join(parent, "restored"), nil); !errors.Is(err, c.want) {
			t.Errorf("%s: got %v, want %v", name, err, c.want)
		}
		if left := must(os.ReadDir(parent)); len(left) > 0 {
			t.Errorf("%s: left %v", name, left)
		}
	}
	if _, err := backup.Restore(t.Context(), backup.FromArchive(strings.NewReader(good)), s.Dir, nil); !errors.Is(err, backup.ErrOccupied) {
		t.Errorf("restoring over a data folder: %v", err)
	}
}

func FuzzVerifyRefusesClearly(f *testing.F) {
	sum := fmt.Sprintf("%x", sha256.Sum256([]byte("blob")))
	f.Add([]byte(pack(entry{name: "calternal-backup.json", data: `{"version":1}`}, entry{name: "calternal.db", data: "pages"},
		entry{name: "blobs/" + sum[:2] + "/" + sum, data: "blob"})))
	f.Fuzz(func(t *testing.T, archive []byte) {
		summary, err := backup.Verify(t.Context(), backup.FromArchive(bytes.NewReader(archive)))
		if err != nil && !errors.Is(err, backup.ErrNotBackup) && !errors.Is(err, backup.ErrDamaged) && !errors.Is(err, backup.ErrNewer) {
			t.Errorf("an unexplained error: %v", err)
		}
		if summary.Bytes > int64(len(archive)) {
			t.Errorf("%d bytes came out of %d", summary.Bytes, len(archive))
		}
	})
}
