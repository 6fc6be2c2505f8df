//go:build unix

package main

import (
	"archive/zip"
	"bytes"
	"io/fs"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/creack/pty"

	"github.com/calternal/calternal/internal/testkit/servertest"
)

func TestLoopsOfTheManual(t *testing.T) {
	t.Parallel()
	w := manualWorkspace(t, "recipes.md", servertest.Start(t))
	content := make([]byte, 800_001)
	_, _ = rand.NewChaCha8([32]byte{}).Read(content)
	w.Write("source", string(content))

	changes := combinedOutput(w, `touch empty
		bash changes.sh cursor
		bash upload.sh source 'Trip/é 50%.bin' 2>log || { cat log; exit 1; }
		bash upload.sh source 'Trip/é 50%.bin' "$(cut -d' ' -f2 log)"
		bash download.sh 'Trip/é 50%.bin' copy; cmp source copy
		bash upload.sh empty Trip/empty 2>log
		bash download.sh Trip/empty copy 2>log; cmp empty copy
		bash changes.sh cursor | jq -r .path`)
	if strings.Count(changes, "Trip/é 50%.bin\n") != 1 {
		t.Errorf("the poll gave %q", changes)
	}
	if again := combinedOutput(w, "bash changes.sh cursor"); again != "" {
		t.Errorf("the next poll gave %q", again)
	}
	// This wrapper adds a file between the first two windows.
	combinedOutput(w, `bash -c 'calternal() {
			command calternal "$@" || return
			if [ "$3" = download_zip ] && mkdir once 2>/dev/null; then bash upload.sh empty Trip/late 2>log; fi
		}; export -f calternal; bash zip.sh Trip trip.zip'`)
	archive, err := zip.OpenReader(w.Path("trip.zip"))
	check(t, err)
	defer func() { _ = archive.Close() }()
	if _, err := fs.Stat(archive, "Trip/late"); err != nil {
		t.Errorf("the ZIP did not start again: %v", err)
	}
	if got, err := fs.ReadFile(archive, "Trip/é 50%.bin"); err != nil || !bytes.Equal(got, content) {
		t.Errorf("the ZIP holds %d bytes: %v", len(got), err)
	}
}

func TestBytesStayOffATerminal(t *testing.T) {
	t.Parallel()
	w := manualWorkspace(t, "recipes.md", servertest.Start(t))
	combinedOutput(w, `printf '\033]0;payload\007' >source; bash upload.sh source a.bin`)
	cmd := w.Shell(`set +e; calternal action files download a.bin
		calternal action files download a.bin --output -; echo "exit $?"`)
	display, err := pty.Start(cmd)
	if err != nil {
		t.Skipf("no pseudo-terminal: %v", err)
	}
	defer func() { _ = display.Close() }()
	if shown := await(t, display, "exit 2"); strings.Contains(shown, "payload") || !strings.Contains(shown, "--output FILE") {
		t.Errorf("the terminal got %q", shown)
	}
	check(t, cmd.Wait())
}
