package backupdir

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"io"
	"maps"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/calternal/calternal/internal/disk/atomicfile"
	"github.com/calternal/calternal/internal/failure"
	"github.com/calternal/calternal/internal/format/delta"
)

// Ask sends a request to a server, whose Sender writes the reply.
type Ask func(request []byte) (reply io.ReadCloser, err error)

// Progress is told of the bytes that a backup receives or reads back.
type Progress interface {
	Expect(bytes int64)
	Advance(bytes int64)
}

// Added is the outcome of Add.
type Added struct {
	*Snapshot
	// Written counts the bytes that the folder has gained.
	Written int64
	// Mended counts the folder's damaged files that were written again.
	Mended int
	// Broken names the earlier snapshots that are not whole.
	Broken []string
}

// adder is the state of one Add.
type adder struct {
	*Folder
	progress Progress
	earlier  []*Snapshot
	held     chunkSet
	written  atomic.Int64
	// verified holds the files that have been checked against their hash, now or earlier.
	verified map[ID]File
}

// Add takes a snapshot. It reads the whole folder meanwhile, as a restore would, and asks
// again for what it finds damaged. If it fails, the next Add keeps what this one received.
func (f *Folder) Add(ctx context.Context, ask Ask, progress Progress) (added Added, err error) {
	a := &adder{Folder: f, progress: progress, verified: map[ID]File{}}
	if err := a.survey(); err != nil {
		return added, err
	}
	old := slices.DeleteFunc(slices.Collect(maps.Keys(a.held)), func(id ID) bool { return !a.held[id] })
	var files []File
	// The second round mends old chunks, and the third any that the second wrote badly.
	for round := 1; added.Snapshot == nil || !a.holds(added.Snapshot, files); round++ {
		if round > 3 {
			return added, failure.New(failure.Failed, "what is written to %s does not read back the same", f.dir).WithHint("check its disk")
		}
		if added.Snapshot, files, err = a.round(ctx, ask, old); err != nil {
			return added, err
		}
		old = nil
	}
	if err := a.finish(added.Snapshot, files); err != nil {
		return added, err
	}
	listed, err := f.describe(a.earlier, a.held)
	for _, s := range listed {
		if !s.Whole {
			added.Broken = append(added.Broken, s.ID)
		}
	}
	added.Written, added.Mended = a.written.Load(), f.mended
	return added, err
}

// survey finds out what the folder has.
func (a *adder) survey() (err error) {
	if a.earlier, err = a.Snapshots(); err != nil {
		return err
	}
	if a.held, err = a.listChunks(); err != nil {
		return err
	}
	r := chunkReader{Folder: a.Folder}
	for id, good := range a.held {
		// A user may have put a good copy back.
		if !good {
			if _, err := r.read(id); err == nil {
				a.held[id] = a.remove(a.damageMark(id)) == nil
			}
		}
	}
	seen := map[string]bool{}
	for _, s := range slices.Backward(a.earlier) {
		if seen[s.Source] {
			continue
		}
		files, err := a.Files(s)
		seen[s.Source] = err == nil // otherwise an older list will do
		for _, file := range files {
			if !file.Damaged {
				a.verified[file.Hash] = file
			}
		}
	}
	return nil
}

// round receives one snapshot while it checks the old chunks, and then checks the new.
func (a *adder) round(ctx context.Context, ask Ask, old []ID) (s *Snapshot, files []File, err error) {
	scanning, stop := context.WithCancel(ctx)
	scan := a.verifier(scanning)
	var started sync.WaitGroup
	started.Go(func() { scan.chunks(old) })
	s, files, fresh, err := a.receive(ask)
	if err != nil {
		stop()
	}
	started.Wait()
	scanErr := scan.group.Wait()
	stop()
	if err = cmp.Or(err, scanErr); err != nil {
		return nil, nil, err
	}

	readBack := a.verifier(ctx)
	for _, file := range files {
		if known, ok := a.verified[file.Hash]; !file.Damaged && (!ok || !slices.Equal(known.Chunks, file.Chunks)) {
			readBack.file(file)
			for _, id := range file.Chunks {
				delete(fresh, id)
			}
		}
	}
	readBack.chunks(slices.Collect(maps.Keys(fresh)))
	if err := readBack.group.Wait(); err != nil {
		return nil, nil, err
	}
	for _, file := range readBack.intact {
		a.verified[file.Hash] = file
	}
	for _, id := range slices.Concat(scan.damaged, readBack.damaged) {
		a.held[id] = false
		if err := a.write(a.damageMark(id), nil); err != nil {
			return nil, nil, err
		}
	}
	return s, files, nil
}

func (a *adder) holds(s *Snapshot, files []File) bool {
	return a.held.hasAll(s.Database) && !slices.ContainsFunc(files, func(file File) bool { return !a.held.hasAll(file.Chunks) })
}

// finish writes the lists of files and then, once all else is on disk, the snapshot.
func (a *adder) finish(s *Snapshot, files []File) error {
	s.Lists = []ID{}
	for start, i := 0, 0; i < len(files); i++ {
		// Ending a part by a file's hash keeps the other parts the same as files come and go.
		if files[i].Hash[sha256.Size-1] != 0 && i < len(files)-1 {
			continue
		}
		text, err := json.Marshal(files[start : i+1])
		if err != nil {
			return err
		}
		id := ID(sha256.Sum256(text))
		if store := a.claim(id); store != nil {
			if err := store(delta.Compress(nil, text)); err != nil {
				return err
			}
		}
		s.Lists, start = append(s.Lists, id), i+1
	}
	if _, err := a.Files(s); err != nil {
		return err
	}
	// A backup that was cut short may have left names that are not on disk yet, in any of them.
	dirs, err := a.shards()
	for _, dir := range append(dirs, chunksDir, ".") {
		err = errors.Join(err, atomicfile.SyncDir(a.path(dir)))
	}
	if err != nil {
		return err
	}
	size, err := a.save(s)
	a.written.Add(int64(size))
	return err
}

// claim returns the function that stores a chunk, or nil if the folder has it.
func (a *adder) claim(id ID) (store func(compressed []byte) error) {
	good, present := a.held[id]
	if good {
		return nil
	}
	if a.held[id] = true; present {
		a.mended++
	}
	return func(compressed []byte) error {
		stored, err := a.encode(compressed)
		if err == nil {
			err = a.write(a.chunkName(id), stored)
		}
		if a.written.Add(int64(len(stored))); err != nil || !present {
			return err
		}
		return a.remove(a.damageMark(id))
	}
}
