package main

import (
	"archive/zip"
	"bytes"
	"crypto/sha256"
	"encoding/base64"
	"fmt"
	"io/fs"
	"math/rand/v2"
	"net/http"
	"path"
	"slices"
	"strconv"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/calternal/calternal/internal/format/sse"
	"github.com/calternal/calternal/internal/invoke"
)

const uploadChunk = 64 << 10

// transports drives each transfer as an agent must: piece by piece, at the
// documented limits, and going on only from what the last result said.
func transports(s *script) {
	large := make([]byte, 2*invoke.MaxContent+1234)
	_, _ = rand.NewChaCha8([32]byte{}).Read(large)
	small := large[:3*uploadChunk+17]
	s.setUp("create_folder", object{"body": object{"path": "loops"}})
	s.upload(s.prepare, "loops/large.bin", large)

	s.part("tus", func() {
		s.upload(s.call, "loops/small.bin", small)
		s.same(s.bytes(s.setUp("download_file", object{"path": object{"path": "loops/small.bin"}})), small)
	})
	s.part("range", func() { s.same(s.download("loops/large.bin"), large) })
	s.part("ZIP", func() { s.zip("loops", map[string][]byte{"large.bin": large, "small.bin": small}) })
	s.part("text", s.text)
	s.part("SSE", s.poll)
	s.part("HLS", s.stream)
	s.part("stale ETag", s.stale)
}

func (s *script) bytes(envelope gjson.Result) []byte {
	data, err := base64.StdEncoding.DecodeString(envelope.Get("base64").Str)
	s.fail(err)
	s.want(envelope.Get("complete").Bool(), "a result was cut short")
	return data
}

func (s *script) same(got, want []byte) {
	s.want(bytes.Equal(got, want), "the %d bytes that came differ from the %d that were stored", len(got), len(want))
}

func (s *script) upload(call caller, name string, data []byte) {
	encode := base64.StdEncoding.EncodeToString
	created := s.via(call, "create_upload", object{"headers": object{
		"Tus-Resumable": "1.0.0", "Upload-Length": strconv.Itoa(len(data)), "Upload-Metadata": "path " + encode([]byte(name)),
	}})
	id, sent := object{"id": path.Base(created.Get("headers.location").Str)}, 0
	for chunk := range slices.Chunk(data, uploadChunk) {
		offset := s.via(call, "head_upload", object{"path": id, "headers": object{"Tus-Resumable": "1.0.0"}}).Get("headers.upload-offset").Str
		s.want(offset == strconv.Itoa(sent), "head_upload: the offset is %q after %d bytes", offset, sent)
		sum := sha256.Sum256(chunk)
		s.via(call, "patch_upload", object{"path": id, "body": encode(chunk), "headers": object{
			"Tus-Resumable": "1.0.0", "Upload-Offset": offset, "Upload-Checksum": "sha256 " + encode(sum[:]),
		}})
		sent += len(chunk)
	}
}

func (s *script) download(name string) (data []byte) {
	headers := object{}
	for next, size := 0, 1; s.ok() && next < size; {
		headers["Range"] = fmt.Sprintf("bytes=%d-%d", next, next+invoke.MaxContent-1)
		part := s.do("download_file", object{"path": object{"path": name}, "headers": headers})
		var first, last int
		given := part.Get("headers.content-range").Str
		_, err := fmt.Sscanf(given, "bytes %d-%d/%d", &first, &last, &size)
		s.want(err == nil && first == next && last >= first, "content-range is %q, for %s", given, headers["Range"])
		data, next, headers["If-Range"] = append(data, s.bytes(part)...), last+1, part.Get("headers.etag").Str
	}
	return data
}

func (s *script) zip(folder string, files map[string][]byte) {
	var data []byte
	body := object{"paths": []string{folder}, "chunk_size": invoke.MaxContent}
	for more := true; s.ok() && more; {
		body["offset"] = len(data)
		window := s.do("download_zip", object{"body": body})
		piece := s.bytes(window)
		if body["revision"] == nil {
			body["revision"] = window.Get("headers.etag").Str
		}
		data, more = append(data, piece...), len(piece) > 0
		s.want(len(data) < 8*invoke.MaxContent, "the windows do not end")
	}
	archive, err := zip.NewReader(bytes.NewReader(data), int64(len(data)))
	if s.fail(err); !s.ok() {
		return
	}
	for name, want := range files {
		got, err := fs.ReadFile(archive, folder+"/"+name)
		s.fail(err)
		s.same(got, want)
	}
	s.upload(s.prepare, folder+"/late.txt", []byte("late"))
	body["offset"] = invoke.MaxContent
	s.refuse("download_zip", object{"body": body}, http.StatusConflict)
}

// text holds what an adapter that treats it as anything but text would alter.
func (s *script) text() {
	want := []byte(strings.Repeat("<b>&amp; \"ü\" \\n 🌱\u2028\x1b[0m\t\r\n", 3000))
	s.upload(s.prepare, "awkward ü%20#.txt", want)
	got := s.do("read_file", object{"path": object{"path": "awkward ü%20#.txt"}})
	s.want(got.Get("complete").Bool(), "the text was cut short")
	s.same([]byte(got.Get("text").Str), want)
}

// poll makes changes between polls, which must see each one once and in order.
func (s *script) poll() {
	var made, seen []string
	cursor := s.setUp("get_change_position", object{}).Get("cursor").Str
	for round := range 3 {
		name := fmt.Sprint("polled-", round)
		s.setUp("create_folder", object{"body": object{"path": name}})
		made = append(made, name)
		// A busy machine can let a window pass before its first frame.
		for tries := 0; s.ok() && len(seen) < len(made) && tries < 20; tries++ {
			events := s.do("stream_changes", object{"poll_ms": 100, "headers": object{"Last-Event-ID": cursor}}).Get("events").Str
			frames := sse.NewReader(strings.NewReader(events))
			for frame, err := frames.Next(); err == nil; frame, err = frames.Next() {
				if frame.ID != "" {
					cursor = frame.ID
				}
				if frame.Event == "change" {
					seen = append(seen, gjson.Get(frame.Data, "path").Str)
				}
			}
		}
		s.want(slices.Equal(seen, made), "the polls saw %q, want %q", seen, made)
	}
}

func (s *script) stream() {
	video, err := s.video()
	s.fail(err)
	s.upload(s.prepare, "video.mp4", video)
	id := s.setUp("stat_file", object{"path": object{"path": "video.mp4"}}).Get("id").Str
	playlist := s.via(s.await, "get_video_playlist", object{"path": object{"id": id}}).Get("text").Str
	segments := slices.DeleteFunc(strings.Fields(playlist), func(line string) bool { return line[0] == '#' })
	s.want(len(segments) > 1 && strings.Contains(playlist, "#EXT-X-ENDLIST"), "the playlist is not a whole one of several segments: %q", playlist)
	for _, segment := range segments {
		input := object{"path": object{"id": id, "segment": segment}}
		got := s.bytes(s.do("get_video_segment", input))
		s.want(len(got)%188 == 0 && bytes.HasPrefix(got, []byte{0x47}), "%s is not MPEG-TS packets", segment)
		s.same(got, s.bytes(s.setUp("get_video_segment", input)))
	}
}

// stale shows that no adapter fetches a revision to get round a conflict.
func (s *script) stale() {
	first := s.do("create_note", object{"body": object{"title": "Draft", "body": "first\n"}})
	note, old := object{"id": first.Get("id").Str}, object{"If-Match": first.Get("etag").Str}
	second := s.do("update_body", object{"path": note, "headers": old, "body": object{"body": "second\n"}})
	s.refuse("update_body", object{"path": note, "headers": old, "body": object{"body": "third\n"}}, http.StatusPreconditionFailed)
	now := s.do("get_note", object{"path": note})
	s.want(now.Get("body").Str == "second\n" && now.Get("etag").Str == second.Get("etag").Str, "the refused write changed the Note")
}
