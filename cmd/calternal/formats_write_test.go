//go:build unix

package main

import (
	"bytes"
	"compress/gzip"
	"encoding/json"
	"errors"
	"flag"
	"io"
	"io/fs"
	"net/http"
	"net/http/httptest"
	"net/url"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/calternal/calternal/internal/server"
	"github.com/calternal/calternal/internal/server/storage/store"
	"github.com/calternal/calternal/internal/server/storage/tree"
	"github.com/calternal/calternal/internal/testkit/mailtest"
	"github.com/calternal/calternal/internal/testkit/mediatest"
	"github.com/calternal/calternal/internal/testkit/passkeytest"
	"github.com/calternal/calternal/internal/testkit/servertest"
)

// This is not -update, which would hide a missing migration from whoever updates a script.
var writeFormats = flag.Bool("write-formats", false, "rewrite the current format's folder in testdata/formats")

const (
	formats = "../../testdata/formats"
	// In a fixture's text, these stand for the folder and the server of its copy.
	fixtureDir, fixtureURL = "/fixture", "https://served.example"
)

// writtenAt is the server's clock for every fixture, so that nothing in one expires.
func writtenAt() time.Time { return time.Date(2026, 3, 1, 12, 0, 0, 0, time.UTC) }

func largeText() string { return strings.Repeat("A line of text.\n", tree.MaxInline/16+1) }

func currentFormat() string { return filepath.Join(formats, strconv.Itoa(store.Version)) }

func writeFormat(t *testing.T) {
	d := newDesk(t)
	var s *servertest.Server
	// This runs once the server has closed its folder, and before that is removed.
	t.Cleanup(func() {
		if !t.Failed() {
			check(t, os.CopyFS(d.path("data"), os.DirFS(s.Dir)))
			saveFormat(d, s.URL)
		}
	})
	s = servertest.Start(t)
	s.Advance(time.Until(writtenAt()))
	d.aim(s.URL, s.Mint("data", "account", "admin"))

	passkeytest.SignedIn(t, s, "owner")
	// 'serve' records its address as it starts.
	serving, err := server.Open(t.Context(), s.Dir, server.Options{Now: writtenAt})
	check(t, err)
	_, err = serving.PrepareSignIn(t.Context(), &url.URL{Scheme: "http", Host: "localhost:8420"})
	check(t, errors.Join(err, serving.Close()))
	s.As("").Do(http.MethodPost, "/api/v1/auth/device", "client_id=tablet", "Content-Type", "application/x-www-form-urlencoded").Want(http.StatusOK)

	feed := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		_, _ = io.WriteString(w, "BEGIN:VCALENDAR\nBEGIN:VEVENT\nUID:fair\nDTSTART;VALUE=DATE:20260410\nSUMMARY:Fair\nEND:VEVENT\nEND:VCALENDAR\n")
	}))
	defer feed.Close()
	d.env = append(d.env, "FEED="+feed.URL)
	imap, err := mailtest.Memory{}.Start()
	check(t, err)
	defer imap.Close()
	account := imap.Account()
	account["name"] = "post"
	input, err := json.Marshal(servertest.JSON{"body": account})
	check(t, err)
	d.write("mail.json", string(input))
	d.write("large.txt", largeText())
	d.write("still.jpg", string(mediatest.JPEG(64, 48, mediatest.EXIF("2026:02:02 09:00:00", "+00:00", 1))))
	d.write("openapi.yaml", "openapi: 3.1.0\npaths: {'/dishes/{id}': {get: {operationId: getDish, parameters: [{name: id, in: path, required: true}]}}}\n")
	d.run("sh -ex '" + absolute(t, filepath.Join(formats, "write.sh")) + "'")
}

func saveFormat(d *desk, address string) {
	check(d.t, os.RemoveAll(currentFormat()))
	to := &desk{t: d.t, dir: currentFormat()}
	for _, part := range []string{"data", "config", "state", "synced", "secrets", "backup.tar", "registry.json"} {
		eachFile(d, part, func(name, content string) {
			if strings.HasSuffix(name, ".lock") {
				return
			}
			if filepath.Ext(name) == ".json" {
				content = strings.NewReplacer(d.dir, fixtureDir, address, fixtureURL).Replace(content)
			}
			if strings.Contains(content, filepath.Base(filepath.Dir(d.dir))) {
				d.t.Errorf("%s holds a path of this machine", name)
			}
			if len(content) > 16<<10 {
				var packed bytes.Buffer
				packer := gzip.NewWriter(&packed)
				_, _ = io.WriteString(packer, content) // Close reports a failure.
				check(d.t, packer.Close())
				name, content = name+".gz", packed.String()
			}
			to.write(name, content)
		})
	}
}

func eachFile(d *desk, root string, visit func(name, content string)) {
	check(d.t, fs.WalkDir(os.DirFS(d.dir), root, func(name string, entry fs.DirEntry, err error) error {
		if err == nil && !entry.IsDir() {
			visit(name, d.read(name))
		}
		return err
	}))
}
