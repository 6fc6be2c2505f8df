// Package backup copies a running server's data folder into one stream, and
// makes a data folder of such a stream again.
//
// A backup is the database at one moment with exactly the blobs that it names.
// Taking one blocks no writer. Reading one checks every byte, and refuses any file
// name that a backup cannot hold. Mail passwords are left
// out, and so is every other file of the data folder.
//
// It is a tar archive of a header, the database, the blobs in order, and their
// checksums as sha256sum writes them. Comments, which tar passes over, may come first.
package backup

import (
	"errors"
	"fmt"
	"time"

	"github.com/calternal/calternal/internal/server/storage/store"
	"github.com/calternal/calternal/internal/server/storage/tree"
)

// Version is the format of a backup.
const Version = 1

const (
	headerName = "calternal-backup.json"
	sumsName   = "SHA256SUMS"
	maxHeader  = 4 << 10
	copyBuffer = 256 << 10
)

// These errors say why a backup is refused.
var (
	ErrNotBackup = errors.New("is not a calternal backup")
	ErrNewer     = errors.New("was made by a newer calternal")
	ErrDamaged   = errors.New("is damaged")
	ErrOccupied  = errors.New("is not empty")
)

type header struct {
	Version   int       `json:"version"`
	CreatedAt time.Time `json:"created_at"`
}

// Summary describes a backup that has been verified.
type Summary struct {
	CreatedAt time.Time `json:"created_at"`
	// Bytes counts the database and the blobs.
	Bytes int64 `json:"bytes"`
	Blobs int   `json:"blobs"`
}

func sumLine(hash, name string) string { return hash + "  " + name + "\n" }

func damaged(format string, args ...any) error {
	return fmt.Errorf("%w: %s", ErrDamaged, fmt.Sprintf(format, args...))
}

type namedBlob struct {
	hash string
	size int64
}

// namedBlobs returns, in order, the blobs that files and their history refer to. A
// restore calls it before the upgrade, so it must understand every released format.
func namedBlobs(tx *store.Tx) ([]namedBlob, error) {
	files, err := tree.StoredFiles(tx)
	named := make([]namedBlob, len(files))
	for i, file := range files {
		named[i] = namedBlob{file.Hash, file.Size}
	}
	return named, err
}
