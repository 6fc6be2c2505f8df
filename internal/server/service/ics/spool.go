package ics

import (
	"bytes"
	"io"
	"os"
)

// spoolMemory is the most that a spool holds in memory.
const spoolMemory = 256 << 10

// Scratch creates a temporary file.
type Scratch func() (*os.File, error)

// A spool holds text of any size in little memory. Short text never reaches the disk.
type spool struct {
	scratch Scratch
	file    *os.File
	// tail is what the file does not hold yet.
	tail []byte
	size int64
}

func (s *spool) add(text []byte) error {
	s.tail, s.size = append(s.tail, text...), s.size+int64(len(text))
	if len(s.tail) < spoolMemory {
		return nil
	}
	return s.flush()
}

func (s *spool) flush() (err error) {
	if s.file == nil {
		if s.file, err = s.scratch(); err != nil {
			return err
		}
	}
	_, err = s.file.Write(s.tail)
	s.tail = nil
	return err
}

// finish ends the adding, and returns all that was added.
func (s *spool) finish() (io.ReaderAt, error) {
	if s.file == nil {
		return bytes.NewReader(s.tail), nil
	}
	return s.file, s.flush()
}

// discard cannot fail in a way that matters: maintenance removes a file that is left.
func (s *spool) discard() {
	if s.file != nil {
		_ = s.file.Close()
		_ = os.Remove(s.file.Name())
	}
}
