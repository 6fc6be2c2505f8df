package uploads

import (
	"cmp"
	"io"

	"github.com/calternal/calternal/internal/server/api"
	"github.com/calternal/calternal/internal/server/fault"
	"github.com/calternal/calternal/internal/server/storage/quota"
)

// withinQuota bounds the bytes of an upload whose length has not been reserved.
// A request with a checksum commits nothing until it ends, and could otherwise
// fill the disk first.
func (s *session) withinQuota(src io.Reader) (io.Reader, error) {
	announced := s.request.ContentLength
	if s.declared != nil {
		announced = *s.declared - s.Size
	}
	limited := &quotaReader{Reader: src, room: s.x.Store.Room}
	err := s.x.Snapshot(func(c *api.Call) (err error) {
		if limited.usage, err = quota.Of(c.Tx, c.Home.Reach.User); err != nil {
			return err
		}
		return cmp.Or(limited.usage.Fits(announced), requireRoom(c, s.id, announced))
	})
	return limited, err
}

type quotaReader struct {
	io.Reader
	usage quota.Usage
	count int64
	room  func(bytes int64) error
}

func (m *quotaReader) Read(p []byte) (int, error) {
	n, err := m.Reader.Read(p)
	m.count += int64(n)
	if over := cmp.Or(m.usage.Fits(m.count), m.room(int64(n))); over != nil {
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
