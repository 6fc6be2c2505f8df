// Package backup copies a running server's data folder, as a tar archive or as the next
// snapshot of a backup folder, and makes a data folder or single files of either again.
//
// A backup is the database at one moment with exactly the blobs that it names. Taking
// one blocks no writer. Damaged content is copied as it is and named, so that it costs
// nothing else. Mail passwords are left out, and so is every other file of the data folder.
//
// The archive holds a header, the database, the blobs in order, a list of the damage if
// there is any, and their checksums as sha256sum writes them. Comments, which tar passes
// over, may come between. Reading one checks every byte, and refuses any other file name.
package backup

import (
	"errors"
	"fmt"
	"time"

	"github.com/calternal/calternal/internal/format/damage"
)

// Version is the format of a tar archive.
const Version = 1

const (
	headerName = "calternal-backup.json"
	damageName = "damaged.json"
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

// damageList is what an archive says of the damage in its data folder.
type damageList struct {
	// Blobs are the hashes of those that it lacks, or holds with other bytes.
	Blobs []string              `json:"blobs"`
	Items []damage.AffectedFile `json:"items"`
}

// Summary describes a backup that has been verified.
type Summary struct {
	CreatedAt time.Time `json:"created_at"`
	// Bytes counts the database and the blobs.
	Bytes int64 `json:"bytes"`
	Blobs int   `json:"blobs"`
	// Damaged is the files whose content the backup does not hold intact.
	Damaged []damage.AffectedFile `json:"damaged,omitzero"`
}

func sumLine(hash, name string) string { return hash + "  " + name + "\n" }

func damaged(format string, args ...any) error {
	return fmt.Errorf("%w: %s", ErrDamaged, fmt.Sprintf(format, args...))
}
