package backupdir

import (
	"bufio"
	"bytes"
	"crypto/sha256"
	"encoding/binary"
	"encoding/json"
	"errors"
	"io"
	"slices"
	"sync"

	"github.com/calternal/calternal/internal/format/delta"
)

// A request lists the chunks and files that a folder has, each as the first half of its
// ID. The reply is frames: one of these bytes, a length of four bytes, and that many more.
const (
	// frameChunk holds an ID and the compressed chunk.
	frameChunk = 'C'
	// frameFile holds a File as JSON, with no chunks if the request listed it.
	frameFile = 'F'
	// frameExpect holds, as JSON, how many bytes the files that were not listed have.
	frameExpect = 'X'
	// frameWait is empty, and keeps the connection busy.
	frameWait = 'W'
	// The last frame holds the Snapshot as JSON, or says why there is none.
	frameSnapshot = 'S'
	frameFailed   = 'E'

	frameHeader = 5
)

// MaxRequest is the most that a request may list, in bytes. That covers about 2 TB, and
// beyond it some chunks are sent needlessly.
const MaxRequest = 32 << 20

// The average sizes of chunks. One change touches several tables of a database.
const (
	databaseChunk = 128 << 10
	fileChunk     = 1 << 20
)

// maxSent bounds the memory for noticing that a chunk repeats within one reply.
const maxSent = 1 << 17

type halfID [sha256.Size / 2]byte

func (id ID) half() halfID { return halfID(id[:]) }

func compareHalves(a, b halfID) int { return bytes.Compare(a[:], b[:]) }

// ErrBadRequest is returned for a request that is not a list of IDs.
var ErrBadRequest = errors.New("the body must list IDs of 16 bytes each")

// Sender writes the reply to a request. Only Wait may be called beside another method.
type Sender struct {
	has   []halfID
	sent  map[halfID]bool
	frame []byte

	mu    sync.Mutex
	out   io.Writer
	begun bool
}

// NewSender reads a request.
func NewSender(request io.Reader, out io.Writer) (*Sender, error) {
	s := &Sender{sent: map[halfID]bool{}, out: out}
	for in := bufio.NewReader(request); len(s.has)*len(halfID{}) <= MaxRequest; {
		var id halfID
		switch _, err := io.ReadFull(in, id[:]); {
		case errors.Is(err, io.EOF):
			slices.SortFunc(s.has, compareHalves)
			return s, nil
		case errors.Is(err, io.ErrUnexpectedEOF):
			return nil, ErrBadRequest
		case err != nil:
			return nil, err
		}
		s.has = append(s.has, id)
	}
	return nil, ErrBadRequest
}

// Has reports whether the folder has a chunk, or all of a file.
func (s *Sender) Has(id ID) bool {
	_, found := slices.BinarySearchFunc(s.has, id.half(), compareHalves)
	return found
}

// SpoolDatabase writes to spool the frames for the chunks of dump that the folder lacks.
// Send sends them. It starts afresh if it is called again.
func (s *Sender) SpoolDatabase(spool io.Writer, dump io.Reader) (chunks []ID, size int64, err error) {
	clear(s.sent)
	for chunk, err := range delta.Split(dump, databaseChunk) {
		if err != nil {
			return nil, 0, err
		}
		id, frame := s.chunk(chunk)
		if _, err := spool.Write(frame); err != nil {
			return nil, 0, err
		}
		chunks, size = append(chunks, id), size+int64(len(chunk))
	}
	return chunks, size, nil
}

// chunk returns no frame for a chunk that need not be sent.
func (s *Sender) chunk(data []byte) (id ID, frame []byte) {
	if id = sha256.Sum256(data); s.Has(id) || s.sent[id.half()] {
		return id, nil
	}
	if len(s.sent) < maxSent {
		s.sent[id.half()] = true
	}
	s.frame = delta.Compress(append(append(s.frame[:0], frameChunk, 0, 0, 0, 0), id[:]...), data)
	binary.BigEndian.PutUint32(s.frame[1:], uint32(len(s.frame)-frameHeader))
	return id, s.frame
}

// Send sends whole frames.
func (s *Sender) Send(frames io.Reader) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.begun = true
	_, err := io.Copy(s.out, frames)
	return err
}

// Begun reports whether anything has been sent.
func (s *Sender) Begun() bool { return s.begun }

// SendFile sends what the folder lacks of a file, which it opens only then. It sends as
// much of a damaged file as can be read, and reports that it was not intact.
func (s *Sender) SendFile(hash ID, size int64, open func() (io.ReadCloser, error)) (intact bool, err error) {
	file := File{Hash: hash, Size: size}
	if s.Has(hash) {
		return true, s.sendJSON(frameFile, file)
	}
	sum := sha256.New()
	if content, err := open(); err == nil {
		defer content.Close()
		for chunk, err := range delta.Split(io.LimitReader(content, size), fileChunk) {
			if err != nil {
				break
			}
			var hashing sync.WaitGroup
			hashing.Go(func() { sum.Write(chunk) })
			id, frame := s.chunk(chunk)
			hashing.Wait()
			if err := s.Send(bytes.NewReader(frame)); err != nil {
				return false, err
			}
			file.Chunks = append(file.Chunks, id)
		}
	}
	file.Damaged = ID(sum.Sum(nil)) != hash
	return !file.Damaged, s.sendJSON(frameFile, file)
}

// Expect says how many bytes of files are to be read.
func (s *Sender) Expect(bytes int64) error { return s.sendJSON(frameExpect, bytes) }

// Wait sends a frame that says nothing.
func (s *Sender) Wait() error { return s.sendFrame(frameWait, nil) }

// Finish ends the reply with its snapshot, whose Lists the folder fills in.
func (s *Sender) Finish(snapshot Snapshot) error { return s.sendJSON(frameSnapshot, snapshot) }

// Fail ends the reply with the reason that there is no snapshot.
func (s *Sender) Fail(cause string) error { return s.sendFrame(frameFailed, []byte(cause)) }

func (s *Sender) sendJSON(kind byte, value any) error {
	text, err := json.Marshal(value)
	if err != nil {
		return err
	}
	return s.sendFrame(kind, text)
}

func (s *Sender) sendFrame(kind byte, payload []byte) error {
	return s.Send(bytes.NewReader(append(binary.BigEndian.AppendUint32([]byte{kind}, uint32(len(payload))), payload...)))
}
