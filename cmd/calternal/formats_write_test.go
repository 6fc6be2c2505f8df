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
	"github.com/calternal/calternal/internal/testkit/proctest"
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
	w := proctest.NewWorkspace(t)
	var s *servertest.Server
	// This runs once the server has closed its folder, and before that is removed.
	t.Cleanup(func() {
		if !t.Failed() {
			check(t, os.CopyFS(w.Path("data"), os.DirFS(s.Dir)))
			saveFormat(w, s.URL)
		}
	})
	s = servertest.Start(t)
	s.Advance(time.Until(writtenAt()))
	w.SignIn(s.URL, s.Mint("data", "account", "admin"))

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
	w.Env = append(w.Env, "FEED="+feed.URL)
	imap, err := mailtest.Memory{}.Start()
	check(t, err)
	defer imap.Close()
	account := imap.Account()
	account["name"] = "post"
	input, err := json.Marshal(servertest.JSON{"body": account})
	check(t, err)
	w.Write("mail.json", string(input))
	w.Write("large.txt", largeText())
	w.Write("still.jpg", string(mediatest.JPEG(64, 48, mediatest.EXIF("2026:02:02 09:00:00", "+00:00", 1))))
	w.Write("openapi.yaml", "openapi: 3.1.0\npaths: {'/dishes/{id}': {get: {operationId: getDish, parameters: [{name: id, in: path, required: true}]}}}\n")
	w.Sh("sh -ex '" + absolute(t, filepath.Join(formats, "write.sh")) + "'")
}

func saveFormat(w *proctest.Workspace, address string) {
	check(w.T, os.RemoveAll(currentFormat()))
	to := &proctest.Workspace{T: w.T, Sandbox: proctest.Sandbox{Dir: currentFormat()}}
	for _, part := range []string{"data", "config", "state", "synced", "secrets", "backup.tar", "registry.json"} {
		eachFile(w, part, func(name, content string) {
			if strings.HasSuffix(name, ".lock") {
				return
			}
			if filepath.Ext(name) == ".json" {
				content = strings.NewReplacer(w.Dir, fixtureDir, address, fixtureURL).Replace(content)
			}
			if strings.Contains(content, filepath.Base(filepath.Dir(w.Dir))) {
				w.Errorf("%s holds a path of this machine", name)
			}
			if len(content) > 16<<10 {
				var packed bytes.Buffer
				packer := gzip.NewWriter(&packed)
				_, _ = io.WriteString(packer, content) // Close reports a failure.
				check(w.T, packer.Close())
				name, content = name+".gz", packed.String()
			}
			to.Write(name, content)
		})
	}
}

func eachFile(w *proctest.Workspace, root string, visit func(name, content string)) {
	check(w.T, fs.WalkDir(os.DirFS(w.Dir), root, func(name string, entry fs.DirEntry, err error) error {
		if err == nil && !entry.IsDir() {
			visit(name, w.Read(name))
		}
		return err
	}))
}
