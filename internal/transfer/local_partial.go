package transfer

import (
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/calternal/calternal/internal/disk/space"
	"github.com/calternal/calternal/internal/failure"
)

// An unfinished download is named by a prefix, 24 hexadecimal digits and a
// suffix. The length is fixed, because its target's name may be at the limit.
const (
	partialPrefix = ".calternal-"
	partialDigits = 24
	// partialSuffix marks content that can be resumed, and tagSuffix the record
	// of whose content it is.
	partialSuffix, tagSuffix = ".part", ".tag"
	// packedSuffix marks a small file that waits for its pack's sync.
	packedSuffix = ".tmp"
)

// IsPartial reports whether a base name is that of an unfinished download. Such files
// are never uploaded or synced.
func IsPartial(name string) bool {
	suffix := filepath.Ext(name)
	digits, ours := strings.CutPrefix(strings.TrimSuffix(name, suffix), partialPrefix)
	return ours && len(digits) == partialDigits && strings.Trim(digits, "0123456789abcdef") == "" &&
		(suffix == partialSuffix || suffix == tagSuffix || suffix == packedSuffix)
}

// IsLeftover reports whether a base name is that of an unfinished download which
// cannot be resumed.
func IsLeftover(name string) bool { return IsPartial(name) && strings.HasSuffix(name, packedSuffix) }

// partial is what has arrived of a download. It lies beside its destination,
// where the next run finds it, and is locked while it is open.
type partial struct {
	// Tag names the source that the bytes are from. It is empty for a new file.
	Tag  string
	Size int64

	file *os.File
	to   Destination
	stem string
	gone bool
}

type partialRecord struct {
	Version int    `json:"version"`
	Tag     string `json:"tag"`
}

func (d Destination) partialStem() string {
	sum := sha256.Sum256([]byte(filepath.Base(d.Name)))
	return d.beside(partialPrefix + hex.EncodeToString(sum[:partialDigits/2]))
}

// openPartial opens or creates the partial file of a destination.
func openPartial(to Destination) (*partial, error) {
	p := &partial{to: to, stem: to.partialStem()}
	name := p.stem + partialSuffix
	if info, err := to.Root.Lstat(name); err == nil && !info.Mode().IsRegular() {
		return nil, failure.New(failure.Conflict, "%q is in the way of the download", filepath.Join(to.Root.Name(), name)).WithHint("remove it")
	}
	var err error
	if p.file, err = to.Root.OpenFile(name, os.O_RDWR|os.O_CREATE, to.perm()); err != nil {
		return nil, err
	}
	if err := p.claim(name); err != nil {
		return nil, errors.Join(err, p.file.Close())
	}
	return p, nil
}

func (p *partial) claim(name string) error {
	busy := lockedElsewhere(p.file)
	opened, err := p.file.Stat()
	if err != nil {
		return err
	}
	// The last holder may have given this very file its final name by now.
	if named, err := p.to.Root.Lstat(name); busy || err != nil || !os.SameFile(opened, named) {
		return failure.New(failure.Conflict, "another process is downloading to %q", p.to.path()).WithHint("wait for it to end")
	}
	// A record that a crash left missing or torn only means starting afresh.
	var record partialRecord
	if text, err := p.to.Root.ReadFile(p.stem + tagSuffix); err == nil && json.Unmarshal(text, &record) == nil && record.Version > 1 {
		return failure.New(failure.Failed, "a newer calternal began the download to %q", p.to.path()).
			WithHint("finish it with that version, or remove %s.* from that folder", filepath.Base(p.stem))
	}
	p.Tag, p.Size = record.Tag, opened.Size()
	return nil
}

// Restart drops what has arrived, and records the source of what will.
func (p *partial) Restart(tag string) error {
	if err := p.Truncate(0); err != nil {
		return err
	}
	text, err := json.Marshal(partialRecord{Version: 1, Tag: tag})
	if err != nil {
		return err
	}
	// Removing it first means that a link of that name is never written through.
	if err := removeIfThere(p.to.Root, p.stem+tagSuffix); err != nil {
		return err
	}
	p.Tag = tag
	return p.to.Root.WriteFile(p.stem+tagSuffix, text, 0o600)
}

var errNoRoom = errors.New("no space is left on the disk")

// requireRoom refuses a download that would only fill the disk. If the free space is
// unknown, a write will tell.
func (p *partial) requireRoom(size int64) error {
	if disk, known := space.Of(filepath.Dir(p.to.path())); known && disk.Free < size-p.Size {
		return errNoRoom
	}
	return nil
}

// Truncate keeps only the first size bytes.
func (p *partial) Truncate(size int64) error {
	p.Size = size
	return p.file.Truncate(size)
}

// Write appends.
func (p *partial) Write(data []byte) (int, error) {
	n, err := p.file.WriteAt(data, p.Size)
	// The disk works while the rest arrives, which leaves little for Commit to wait for.
	const step = 8 << 20
	from := p.Size / step * step
	if p.Size += int64(n); p.Size >= from+step {
		startWriteback(p.file, from, p.Size/step*step-from)
	}
	return n, err
}

// Arrived reads what has arrived. None of it was synced, so it must be verified.
func (p *partial) Arrived() *io.SectionReader { return io.NewSectionReader(p.file, 0, p.Size) }

// Commit gives verified content its final name, durably. A zero time leaves the
// modification time as it is.
func (p *partial) Commit(modified time.Time) error {
	root, name := p.to.Root, p.stem+partialSuffix
	if err := root.Chtimes(name, time.Time{}, modified); err != nil {
		return err
	}
	if err := p.file.Sync(); err != nil {
		return err
	}
	if err := p.to.take(name); err != nil {
		return err
	}
	p.gone = true
	return errors.Join(removeIfThere(root, p.stem+tagSuffix), syncEach(root, os.O_RDONLY, filepath.Dir(name)))
}

// Close keeps what has arrived for the next run, if there is any.
func (p *partial) Close() (err error) {
	if !p.gone && p.Size == 0 {
		err = errors.Join(removeIfThere(p.to.Root, p.stem+partialSuffix), removeIfThere(p.to.Root, p.stem+tagSuffix))
	}
	return errors.Join(err, p.file.Close())
}

// dropPartial removes the partial download of a destination that turned out to need
// none. Errors are ignored, since one that stays is harmless.
func (d Destination) dropPartial() {
	stem := d.partialStem()
	for _, suffix := range [...]string{tagSuffix, partialSuffix} {
		if _, err := d.Root.Lstat(stem + suffix); err != nil {
			continue
		}
		if p, err := openPartial(d); err == nil {
			_ = errors.Join(p.Truncate(0), p.Close())
		}
	}
}

func removeIfThere(root *os.Root, name string) error {
	if err := root.Remove(name); !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	return nil
}
