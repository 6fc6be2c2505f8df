package main

import (
	"context"
	"encoding/base64"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"strings"

	"github.com/calternal/calternal/internal/testkit/mailtest"
	"github.com/calternal/calternal/internal/testkit/mediatest"
)

const feed = `BEGIN:VCALENDAR
VERSION:2.0
PRODID:-//calternal//parity//EN
BEGIN:VEVENT
UID:holiday@example.org
DTSTAMP:20260101T000000Z
DTSTART:20260302T090000Z
DTEND:20260302T100000Z
SUMMARY:Holiday
END:VEVENT
END:VCALENDAR
`

// startFixtures starts the services that a plan may use, and returns what it reads
// as "env". Each Home has its own, because plans change mail.
func (t *scenarioRun) startFixtures() (object, error) {
	calendar := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Type", "text/calendar")
		_, _ = io.WriteString(w, strings.ReplaceAll(feed, "\n", "\r\n"))
	}))
	t.onClose(calendar.Close)
	imap, err := mailtest.Memory{}.Start()
	if err != nil {
		return nil, err
	}
	t.onClose(imap.Close)
	mail := append(mailtest.Numbered(3), mailtest.WithFiles(mailtest.File{Name: "plan.txt", Content: "The plan.\n"}))
	if err := imap.Deliver("INBOX", mail...); err != nil {
		return nil, err
	}
	if _, err := t.prepare("allow_outbound_address", object{"body": object{"address": mailtest.Host}}); err != nil {
		return nil, err
	}
	jpeg := mediatest.JPEG(64, 48, mediatest.EXIF("2026:03:02 09:00:00", "+00:00", 1))
	return object{"jpeg": media(jpeg), "feed_url": calendar.URL + "/feed.ics", "imap": imap.Account()}, nil
}

func media(data []byte) object {
	return object{"base64": base64.StdEncoding.EncodeToString(data), "size": len(data)}
}

// makeVideo returns a tiny MP4 that is long enough for several HLS segments.
func makeVideo(ctx context.Context, dir string) ([]byte, error) {
	path := filepath.Join(dir, "video.mp4")
	output, err := exec.CommandContext(ctx, "ffmpeg", "-v", "error", "-f", "lavfi", "-i", "testsrc=size=64x48:rate=2:duration=6",
		"-pix_fmt", "yuv420p", "-g", "2", path).CombinedOutput()
	if err != nil {
		return nil, fmt.Errorf("ffmpeg is needed to make a video: %w: %s", err, output)
	}
	return os.ReadFile(path)
}
