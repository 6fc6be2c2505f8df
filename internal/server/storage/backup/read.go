package backup

import (
	"archive/tar"
	"bytes"
	"context"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"hash"
	"io"
	"path"
	"slices"
	"strings"

	"github.com/calternal/calternal/internal/format/damage"
	"github.com/calternal/calternal/internal/server/storage/blob"
	"github.com/calternal/calternal/internal/server/storage/store"
)

// reader is the Source for a tar archive.
type reader struct {
	stream  contextReader
	archive *tar.Reader
	buffer  []byte
	// sums is the hash of the checksums that the backup must end with.
	sums    hash.Hash
	summary Summary
}

// FromArchive reads a tar archive.
func FromArchive(archive io.Reader) Source {
	return &reader{stream: contextReader{Reader: archive}, buffer: make([]byte, copyBuffer), sums: sha256.New()}
}

func (r *reader) database(ctx context.Context, file string) error {
	r.stream.ctx = ctx
	r.archive = tar.NewReader(r.stream)
	head, err := r.header()
	if err != nil {
		return explain(err)
	}
	entry, err := r.next()
	if err != nil {
		return err
	}
	if entry.Name != store.DatabaseFile {
		return stray(entry)
	}
	r.summary = Summary{CreatedAt: head.CreatedAt, Bytes: entry.Size}
	_, err = r.member(entry, func(content io.Reader) error {
		if file == "" {
			return nil
		}
		return save(file, content)
	})
	return err
}

func (r *reader) blobs(_ context.Context, wanted func(string) bool, keep func(string, io.Reader) error) (_ Summary, bad []string, err error) {
	var listed damageList
	var mismatched []string
	entry, err := r.next()
	for last := ""; err == nil && entry.Name != damageName && entry.Name != sumsName; entry, err = r.next() {
		hash := path.Base(entry.Name)
		if !isHash(hash) || entry.Name != blob.Name(hash) || hash <= last {
			return Summary{}, nil, stray(entry)
		}
		sum, err := r.member(entry, func(content io.Reader) error {
			if !wanted(hash) {
				return nil
			}
			return keep(hash, content)
		})
		if err != nil {
			return Summary{}, nil, err
		}
		if last = hash; sum != hash {
			mismatched = append(mismatched, hash)
		}
		r.summary.Blobs++
		r.summary.Bytes += entry.Size
	}
	if err == nil && entry.Name == damageName {
		_, err = r.member(entry, func(content io.Reader) error {
			_ = json.NewDecoder(content).Decode(&listed) // its checksum is looked at next
			return nil
		})
		if err == nil {
			entry, err = r.next()
		}
	}
	if err != nil {
		return Summary{}, nil, err
	}
	if entry.Name != sumsName {
		return Summary{}, nil, stray(entry)
	}
	for _, hash := range mismatched {
		if _, found := slices.BinarySearch(listed.Blobs, hash); !found {
			return Summary{}, nil, damaged("%s does not match its checksum", blob.Name(hash))
		}
	}
	r.summary.Damaged = append([]damage.AffectedFile{}, listed.Items...)
	return r.summary, listed.Blobs, explain(r.finish())
}

func (r *reader) next() (*tar.Header, error) {
	entry, err := r.archive.Next()
	for err == nil && entry.Typeflag == tar.TypeXGlobalHeader {
		entry, err = r.archive.Next()
	}
	if err == nil && (entry.Typeflag != tar.TypeReg || isSparse(entry)) {
		return nil, damaged("%.100q is not a regular file", entry.Name)
	}
	return entry, explain(err)
}

func stray(entry *tar.Header) error { return damaged("%.100q does not belong in it", entry.Name) }

// member is hashed for an entry that the checksums list.
func (r *reader) member(entry *tar.Header, use func(io.Reader) error) (string, error) {
	sum, err := r.hashed(use)
	r.sums.Write([]byte(sumLine(sum, entry.Name)))
	return sum, explain(err)
}

func (r *reader) header() (head header, err error) {
	entry, err := r.archive.Next()
	for err == nil && entry.Typeflag == tar.TypeXGlobalHeader {
		if cause, failed := strings.CutPrefix(entry.PAXRecords[commentKey], failedPrefix); failed {
			return head, fmt.Errorf("the server could not take the backup: %.500s", cause)
		}
		if entry, err = r.archive.Next(); isMalformed(err) {
			return head, err
		}
	}
	if isMalformed(err) || err == nil && (entry.Name != headerName || entry.Size > maxHeader) {
		return head, ErrNotBackup
	} else if err != nil {
		return head, err
	}
	var text bytes.Buffer
	sum, err := r.hashed(func(content io.Reader) error {
		_, err := text.ReadFrom(content)
		return err
	})
	if err != nil {
		return head, err
	}
	r.sums.Write([]byte(sumLine(sum, headerName)))
	// The version is looked at first, since the other fields may change with it.
	switch err := json.Unmarshal(text.Bytes(), &head); {
	case head.Version > Version:
		return head, fmt.Errorf("%w (format %d; this one reads up to %d)", ErrNewer, head.Version, Version)
	case err != nil || head.Version < 1:
		return head, damaged("its header cannot be read")
	}
	return head, nil
}

// hashed lets use read the current entry, and returns the SHA-256 of all of it.
func (r *reader) hashed(use func(io.Reader) error) (string, error) {
	sum := sha256.New()
	if err := use(io.TeeReader(r.archive, sum)); err != nil {
		return "", err
	}
	_, err := io.CopyBuffer(sum, r.archive, r.buffer)
	return hex.EncodeToString(sum.Sum(nil)), err
}

// finish checks the list of checksums, and that nothing follows it.
func (r *reader) finish() error {
	sum, err := r.hashed(func(io.Reader) error { return nil })
	if err != nil {
		return err
	}
	if sum != hex.EncodeToString(r.sums.Sum(nil)) {
		return damaged("its contents do not match its checksums")
	}
	switch entry, err := r.archive.Next(); {
	case err == nil:
		return stray(entry)
	case !errors.Is(err, io.EOF):
		return err
	}
	_, err = io.Copy(io.Discard, r.stream)
	return err
}

func isHash(text string) bool {
	return len(text) == 2*sha256.Size && strings.Trim(text, "0123456789abcdef") == ""
}

// isSparse reports whether entry is a sparse file, which could unpack to far more than the backup's size.
func isSparse(entry *tar.Header) bool {
	for key := range entry.PAXRecords {
		if strings.HasPrefix(key, "GNU.sparse.") {
			return true
		}
	}
	return false
}

// isMalformed tells tar's own errors from those of the stream below it, which
// may wrap the same ones.
func isMalformed(err error) bool {
	switch err { //nolint:errorlint // a wrapped error is the stream's
	case io.EOF, io.ErrUnexpectedEOF, tar.ErrHeader, tar.ErrFieldTooLong, tar.ErrInsecurePath:
		return true
	}
	return false
}

func explain(err error) error {
	if isMalformed(err) {
		return damaged("it is cut short, or not a whole tar archive")
	}
	return err
}
