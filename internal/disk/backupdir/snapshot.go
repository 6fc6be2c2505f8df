package backupdir

import (
	"cmp"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"slices"
	"strings"
	"time"

	"github.com/calternal/calternal/internal/failure"
	"github.com/calternal/calternal/internal/format/damage"
	"github.com/calternal/calternal/internal/format/delta"
)

// shortID is how many characters of its file's name identify a snapshot.
const shortID = 12

// File is one of the files in a data folder's blobs/.
type File struct {
	Hash   ID    `json:"sha256"`
	Size   int64 `json:"size"`
	Chunks []ID  `json:"chunks"`
	// Damaged is set if the chunks are only what was left of the file.
	Damaged bool `json:"damaged,omitempty"`
}

// Snapshot is a data folder at one moment.
type Snapshot struct {
	CreatedAt time.Time `json:"created_at"`
	// Source tells data folders apart. A restored one keeps it.
	Source string `json:"source"`
	// Format is the version of the data folder.
	Format int `json:"format"`
	// Bytes counts the database and the files, and Blobs the files.
	Bytes int64 `json:"bytes"`
	Blobs int   `json:"blobs"`
	// Database is the chunks of its dump. Each chunk of Lists is a JSON array of Files.
	Database []ID `json:"database"`
	Lists    []ID `json:"lists"`
	// Damaged is what was damaged in the data folder.
	Damaged []damage.AffectedFile `json:"damaged"`

	name string
	// unreadable is set, and the exported fields are zero, if both of its files are damaged.
	unreadable bool
}

// ID is what a user calls the snapshot.
func (s *Snapshot) ID() string { return s.name[:shortID] }

// Snapshots returns the folder's snapshots, the oldest first.
func (f *Folder) Snapshots() (all []*Snapshot, err error) {
	names, err := f.names(snapshotsDir)
	if err != nil {
		return nil, err
	}
	for i := range names {
		names[i] = withoutCopySuffix(names[i])
	}
	r := chunkReader{Folder: f}
	for _, name := range slices.Compact(names) {
		id, ok := f.idOf(name)
		if !ok {
			continue
		}
		s := &Snapshot{name: name}
		err := f.readEither(snapshotsDir+"/"+name, func(stored []byte) error {
			text, err := r.decode(id, stored)
			if err != nil {
				return err
			}
			return json.Unmarshal(text, s)
		})
		if s.unreadable = errors.Is(err, ErrDamaged); err != nil && !s.unreadable {
			return nil, err
		}
		all = append(all, s)
	}
	slices.SortFunc(all, func(a, b *Snapshot) int {
		return cmp.Or(a.CreatedAt.Compare(b.CreatedAt), strings.Compare(a.name, b.name))
	})
	return all, nil
}

// Find returns the snapshot whose ID begins with id, or the newest for "".
func (f *Folder) Find(id string) (*Snapshot, error) {
	all, err := f.Snapshots()
	if err != nil {
		return nil, err
	}
	if id == "" && len(all) > 0 {
		// An unreadable snapshot sorts first, but may be the newest.
		if all[0].unreadable {
			return nil, failure.New(failure.Failed, "snapshot %s is damaged, so the newest is not known", all[0].ID()).
				WithHint("choose one with --snapshot; 'calternal backup list' shows them")
		}
		return all[len(all)-1], nil
	}
	s, err := f.find(all, id)
	if err == nil && s.unreadable {
		return nil, failure.New(failure.Failed, "snapshot %s is damaged", s.ID()).WithHint("choose another; 'calternal backup list' shows them")
	}
	return s, err
}

func (f *Folder) find(all []*Snapshot, id string) (*Snapshot, error) {
	found := slices.DeleteFunc(slices.Clone(all), func(s *Snapshot) bool { return !strings.HasPrefix(s.name, id) })
	switch {
	case len(all) == 0:
		return nil, failure.New(failure.NotFound, "%s holds no snapshot", f.dir).WithHint("no backup to it has finished; run 'calternal backup create' again")
	case len(found) == 0 || id == "":
		return nil, failure.New(failure.NotFound, "%s has no snapshot %q", f.dir, id).WithHint("'calternal backup list' shows them")
	case len(found) > 1:
		return nil, failure.New(failure.Usage, "several snapshots begin with %q", id).WithHint("give the whole ID")
	}
	return found[0], nil
}

// Files returns the files of a snapshot, by hash.
func (f *Folder) Files(s *Snapshot) (files []File, err error) {
	r := chunkReader{Folder: f}
	for _, id := range s.Lists {
		part, read := f.lists[id]
		if !read {
			text, err := r.read(id)
			if err == nil {
				err = json.Unmarshal(text, &part)
			}
			if err != nil {
				return nil, err
			}
			f.lists[id] = part
		}
		files = append(files, part...)
	}
	return files, nil
}

// needs returns every chunk of a snapshot, or ErrDamaged if they are not known.
func (f *Folder) needs(s *Snapshot) ([]ID, error) {
	if s.unreadable {
		return nil, ErrDamaged
	}
	files, err := f.Files(s)
	ids := slices.Concat(s.Database, s.Lists)
	for _, file := range files {
		ids = append(ids, file.Chunks...)
	}
	return ids, err
}

// Listed describes a snapshot.
type Listed struct {
	ID        string    `json:"id"`
	CreatedAt time.Time `json:"created_at"`
	Source    string    `json:"source"`
	Bytes     int64     `json:"bytes"`
	// Whole is false if the folder lacks a part of it, or has found one to be damaged.
	Whole bool `json:"whole"`
	// DamagedFiles counts what was damaged in the data folder already.
	DamagedFiles int `json:"damaged_files"`

	snapshot *Snapshot
}

// List describes the folder's snapshots, the oldest first.
func (f *Folder) List() ([]Listed, error) {
	all, err := f.Snapshots()
	if err != nil {
		return nil, err
	}
	held, err := f.listChunks()
	if err != nil {
		return nil, err
	}
	return f.describe(all, held)
}

func (f *Folder) describe(all []*Snapshot, held chunkSet) ([]Listed, error) {
	listed := []Listed{}
	for _, s := range all {
		ids, err := f.needs(s)
		if err != nil && !errors.Is(err, ErrDamaged) {
			return nil, err
		}
		listed = append(listed, Listed{s.ID(), s.CreatedAt, s.Source, s.Bytes, err == nil && held.hasAll(ids), len(s.Damaged), s})
	}
	return listed, nil
}

// save returns how many bytes it wrote.
func (f *Folder) save(s *Snapshot) (int, error) {
	text, err := json.Marshal(s)
	if err != nil {
		return 0, err
	}
	stored, err := f.encode(delta.Compress(nil, text))
	if err != nil {
		return 0, err
	}
	s.name = f.nameOf(sha256.Sum256(text))
	return 2 * len(stored), f.writeTwice(snapshotsDir+"/"+s.name, stored)
}
