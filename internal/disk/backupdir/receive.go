package backupdir

import (
	"bufio"
	"cmp"
	"context"
	"encoding/binary"
	"encoding/json"
	"io"

	"golang.org/x/sync/errgroup"

	"github.com/calternal/calternal/internal/failure"
)

// maxWrites is high because a journalling file system serves all the fsyncs that are
// waiting with one commit.
const maxWrites = 16

var errBadReply = failure.New(failure.Failed, "what the server sent is not a whole backup").
	WithHint("run the command again, which goes on from here; check that the server's version matches this client's")

// request lists the files first, since they save the server the most.
func (a *adder) request() (request []byte) {
	add := func(id ID) {
		if len(request) < MaxRequest {
			request = append(request, id[:len(halfID{})]...)
		}
	}
	for _, file := range a.verified {
		if a.held.hasAll(file.Chunks) {
			add(file.Hash)
		}
	}
	for id, good := range a.held {
		if good {
			add(id)
		}
	}
	return request
}

// receive stores the chunks of a reply, and returns their IDs as fresh.
func (a *adder) receive(ask Ask) (s *Snapshot, files []File, fresh chunkSet, err error) {
	reply, err := ask(a.request())
	if err != nil {
		return nil, nil, nil, err
	}
	defer reply.Close()
	writes, writing := errgroup.WithContext(context.Background())
	writes.SetLimit(maxWrites)
	defer func() { err = cmp.Or(writes.Wait(), err) }()

	fresh = chunkSet{}
	// A file's progress is its chunks as they come, and the rest of its size at its end.
	var expecting bool
	var counted int64
	for in := bufio.NewReader(reply); err == nil && s == nil && writing.Err() == nil; {
		var kind byte
		var payload []byte
		switch kind, payload, err = readFrame(in); {
		case err != nil, kind == frameWait:
		case kind == frameChunk && len(payload) > len(ID{}):
			id, compressed := ID(payload), payload[len(ID{}):]
			if store := a.claim(id); store != nil {
				fresh[id] = true
				writes.Go(func() error { return store(compressed) })
			}
			if expecting {
				counted += int64(len(compressed))
				a.progress.Advance(int64(len(compressed)))
			}
		case kind == frameExpect:
			var bytes int64
			err, expecting = decodeFrame(payload, &bytes), true
			a.progress.Expect(bytes)
		case kind == frameFile:
			var file File
			if err = decodeFrame(payload, &file); file.Chunks != nil {
				a.progress.Advance(file.Size - counted)
			}
			files, counted = append(files, a.withChunks(file)), 0
		case kind == frameSnapshot:
			s = &Snapshot{}
			if err = decodeFrame(payload, s); s.Blobs != len(files) || len(s.Database) == 0 {
				err = errBadReply
			}
		case kind == frameFailed:
			err = failure.New(failure.Failed, "the server could not take the backup: %.500s", payload)
		default:
			err = errBadReply
		}
	}
	return s, files, fresh, err
}

// withChunks completes a file that the request listed, as a file or as its only chunk.
func (a *adder) withChunks(file File) File {
	if file.Chunks != nil || file.Damaged {
		return file
	}
	if known, ok := a.verified[file.Hash]; ok {
		return known
	}
	file.Chunks = []ID{file.Hash}
	return file
}

func readFrame(in io.Reader) (kind byte, payload []byte, err error) {
	var header [frameHeader]byte
	if _, err = io.ReadFull(in, header[:]); err == nil {
		length := binary.BigEndian.Uint32(header[1:])
		if length > maxChunk {
			return 0, nil, errBadReply
		}
		payload = make([]byte, length)
		_, err = io.ReadFull(in, payload)
	}
	if err == io.EOF || err == io.ErrUnexpectedEOF {
		err = errBadReply
	}
	return header[0], payload, err
}

func decodeFrame[T any](payload []byte, into *T) error {
	if json.Unmarshal(payload, into) != nil {
		return errBadReply
	}
	return nil
}
