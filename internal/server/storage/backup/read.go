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
	"strings"

	"github.com/calternal/calternal/internal/server/storage/blob"
	"github.com/calternal/calternal/internal/server/storage/store"
)

// Verify reads a backup to its end, and checks that it is whole and that every
// byte is as the server had it.
func Verify(ctx context.Context, backup io.Reader) (Summary, error) {
	summary, _, err := read(contextReader{ctx, backup}, func(string, io.Reader) error { return nil })
	return summary, err
}

type reader struct {
	archive *tar.Reader
	buffer  []byte
	// sums is the hash of the checksums that the backup must end with.
	sums hash.Hash
}

// read passes the database and each blob to keep, with a relative name that is safe to
// join to a folder. What keep received is verified only once read has succeeded.
func read(backup io.Reader, keep func(name string, content io.Reader) error) (summary Summary, blobs []namedBlob, err error) {
	r := reader{archive: tar.NewReader(backup), buffer: make([]byte, copyBuffer), sums: sha256.New()}
	head, err := r.header()
	if err != nil {
		return summary, nil, explain(err)
	}
	summary.CreatedAt = head.CreatedAt
	for last, first := "", true; ; first = false {
		entry, err := r.archive.Next()
		if err != nil {
			return summary, nil, explain(err)
		}
		want := path.Base(entry.Name)
		switch {
		case entry.Typeflag != tar.TypeReg || isSparse(entry):
			return summary, nil, damaged("%.100q is not a regular file", entry.Name)
		case !first && entry.Name == sumsName:
			summary.Blobs = len(blobs)
			return summary, blobs, explain(r.finish(backup))
		case first && entry.Name == store.DatabaseFile:
		case !first && isHash(want) && entry.Name == blob.Name(want) && want > last:
			blobs, last = append(blobs, namedBlob{want, entry.Size}), want
		default:
			return summary, nil, damaged("%.100q does not belong in it", entry.Name)
		}
		sum, err := r.hashed(func(content io.Reader) error { return keep(entry.Name, content) })
		if err != nil {
			return summary, nil, explain(err)
		}
		if !first && sum != want {
			return summary, nil, damaged("%s does not match its checksum", entry.Name)
		}
		r.sums.Write([]byte(sumLine(sum, entry.Name)))
		summary.Bytes += entry.Size
	}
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
func (r *reader) finish(backup io.Reader) error {
	sum, err := r.hashed(func(io.Reader) error { return nil })
	if err != nil {
		return err
	}
	if sum != hex.EncodeToString(r.sums.Sum(nil)) {
		return damaged("its contents do not match its checksums")
	}
	switch entry, err := r.archive.Next(); {
	case err == nil:
		return damaged("%.100q does not belong in it", entry.Name)
	case !errors.Is(err, io.EOF):
		return err
	}
	_, err = io.Copy(io.Discard, backup)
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
