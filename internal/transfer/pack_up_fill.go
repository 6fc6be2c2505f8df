package transfer

import (
	"archive/tar"
	"bytes"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"io"
	"strconv"
	"time"
)

const (
	// The server's limits on a pack.
	maxPackedFile  = 1 << 20
	maxPackEntries = 1000
	// maxPackBytes is far below the server's limit, as packs are held in memory.
	maxPackBytes = 3 << 19

	tarBlock = 512
	tarEnd   = 2 * tarBlock
)

var errTooLargeToPack = errors.New("too large for a pack")

// packedItem is an item as it was read into a pack.
type packedItem struct {
	Upload
	sha256 string
	// planned is the size that the Observer expects.
	planned int64
}

// packWeight returns the most bytes that an item adds to a pack: two headers, the PAX
// records, and the content.
func packWeight(item Upload) int64 {
	const fixedRecords = 232
	padded := func(n int64) int64 { return (n + tarBlock - 1) / tarBlock * tarBlock }
	return 2*tarBlock + padded(int64(fixedRecords+len(item.Remote)+len(item.Replaces))) + padded(item.Size)
}

// fill reads waiting items into one pack, for as long as they fit.
func (s *packSender) fill() ([]byte, []packedItem) {
	limit := min(s.sizer.limit(), maxPackBytes+tarEnd)
	var body *bytes.Buffer
	select {
	case spare := <-s.spare:
		body = bytes.NewBuffer(spare[:0])
	default:
		body = bytes.NewBuffer(make([]byte, 0, limit))
	}
	archive := tar.NewWriter(body)
	var packed []packedItem
	var content bytes.Buffer
	for ; len(s.waiting) > 0; s.waiting = s.waiting[1:] {
		item := packedItem{Upload: s.waiting[0], planned: s.waiting[0].Size}
		if len(packed) > 0 && int64(body.Len())+packWeight(item.Upload)+tarEnd > limit {
			break
		}
		switch err := item.pack(archive, &content, limit); {
		case errors.Is(err, errTooLargeToPack):
			s.large = append(s.large, s.waiting[0])
		case err != nil:
			s.report(item.outcome(err), item.planned)
		default:
			packed = append(packed, item)
		}
	}
	_ = archive.Close() // Every entry is whole, and a buffer takes any write.
	return body.Bytes(), packed
}

// pack adds the item to archive, or fails and adds nothing.
func (p *packedItem) pack(archive *tar.Writer, content *bytes.Buffer, limit int64) error {
	if p.Folder {
		return archive.WriteHeader(&tar.Header{Format: tar.FormatPAX, Typeflag: tar.TypeDir, Name: p.Remote + "/", ModTime: time.Now()})
	}
	if p.held {
		p.sha256 = p.SHA256
		return archive.WriteHeader(p.header(p.modified))
	}
	if p.Size > 0 && packWeight(p.Upload)+tarEnd > limit {
		return errTooLargeToPack
	}
	modified, err := readSmallSource(p.Local, content)
	for try := 1; errors.Is(err, errFileChanging) && try < sourceReadings; try++ {
		modified, err = readSmallSource(p.Local, content)
	}
	if err != nil {
		return err
	}
	if p.Size = int64(content.Len()); p.Size > maxPackedFile || p.Size > 0 && packWeight(p.Upload)+tarEnd > limit {
		return errTooLargeToPack
	}
	sum := sha256.Sum256(content.Bytes())
	p.sha256 = hex.EncodeToString(sum[:])
	if err := p.checkHeals(p.sha256); err != nil {
		return err
	}
	if err = archive.WriteHeader(p.header(modified)); err == nil {
		_, _ = archive.Write(content.Bytes())
		_ = archive.Flush()
	}
	return err
}

func (p *packedItem) header(modified time.Time) *tar.Header {
	header := &tar.Header{
		Format: tar.FormatPAX, Typeflag: tar.TypeReg, Name: p.Remote, Size: p.Size, ModTime: modified,
		PAXRecords: map[string]string{"CALTERNAL.sha256": p.sha256},
	}
	if p.Replaces != "" {
		header.PAXRecords["CALTERNAL.if_match"] = p.Replaces
	}
	if p.held {
		header.Size, header.PAXRecords["CALTERNAL.held"] = 0, strconv.FormatInt(p.Size, 10)
	}
	return header
}

// readSmallSource reads a file, up to one byte past the limit for a pack, and fails if it changed meanwhile.
func readSmallSource(path string, content *bytes.Buffer) (modified time.Time, _ error) {
	source, err := openSource(path)
	if err != nil {
		return modified, err
	}
	defer source.Close()
	content.Reset()
	content.Grow(int(min(source.info.Size(), maxPackedFile)) + bytes.MinRead)
	if _, err := content.ReadFrom(io.LimitReader(source, maxPackedFile+1)); err != nil {
		return modified, unreadableSource(err)
	}
	return source.info.ModTime(), source.steady()
}
