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
	metered := &meter{Reader: src}
	err := s.x.Snapshot(func(c *api.Call) (err error) {
		metered.usage, err = quota.Of(c.Tx, c.Home.Reach.User)
		return err
	})
	if err != nil {
		return nil, err
	}
	announced := s.request.ContentLength
	if s.declared != nil {
		announced = *s.declared - s.Size
	}
	return metered, metered.usage.Fits(announced)
}

type meter struct {
	io.Reader
	usage quota.Usage
	count int64
}

func (m *meter) Read(p []byte) (int, error) {
	n, err := m.Reader.Read(p)
	m.count += int64(n)
	if over := m.usage.Fits(m.count); over != nil {
		return 0, over
	}
	return n, err
}

// dropUnrecorded frees the bytes that there was no room for, which count
// against nobody.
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
