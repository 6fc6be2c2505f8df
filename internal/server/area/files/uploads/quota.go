package uploads

import (
	"io"

	"github.com/calternal/calternal/internal/server/api"
	"github.com/calternal/calternal/internal/server/fault"
	"github.com/calternal/calternal/internal/server/storage/quota"
)

// withinQuota bounds the bytes of an upload whose length has not been reserved.
// A request with a checksum commits nothing until it ends, and could otherwise
// fill the disk first.
func (s *session) withinQuota(src io.Reader) (io.Reader, error) {
	limited := &quotaReader{Reader: src}
	err := s.x.Snapshot(func(c *api.Call) (err error) {
		limited.usage, err = quota.Of(c.Tx, c.Home.Reach.User)
		return err
	})
	if err != nil {
		return nil, err
	}
	announced := s.request.ContentLength
	if s.declared != nil {
		announced = *s.declared - s.Size
	}
	return limited, limited.usage.Fits(announced)
}

type quotaReader struct {
	io.Reader
	usage quota.Usage
	count int64
}

func (m *quotaReader) Read(p []byte) (int, error) {
	n, err := m.Reader.Read(p)
	m.count += int64(n)
	if over := m.usage.Fits(m.count); over != nil {
		return 0, over
	}
	return n, err
}

// dropUnrecorded truncates the part to its recorded size after a storage-full error,
// because the bytes past that size count against no quota.
func (s *session) dropUnrecorded(cause error) {
	if s.whole != nil || !fault.Is(cause, fault.StorageFull) {
		return
	}
	// If this fails, the next request or the upload's end frees them.
	if part, err := s.part().Append(s.Size); err == nil {
		_ = part.Close()
	}
}

func errBeyondMaxLength() error {
	return fault.New(fault.TooLarge, "too_large", "an upload holds at most %d bytes", int64(MaxLength))
}
