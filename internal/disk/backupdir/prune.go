package backupdir

import (
	"errors"
	"fmt"
	"maps"
	"os"
	"slices"
	"time"

	"github.com/calternal/calternal/internal/disk/atomicfile"
	"github.com/calternal/calternal/internal/failure"
)

// Policy says which snapshots of each data folder to keep: the Last so many, and the
// newest of each of so many days, weeks and months that have one. With all four zero, it
// keeps every snapshot. Those named by Remove go in any case.
type Policy struct {
	Last, Daily, Weekly, Monthly int
	Remove                       []string
}

// Pruned is the outcome of Prune.
type Pruned struct {
	Removed []string `json:"removed"`
	Kept    []string `json:"kept"`
	// Spared are kept, against the policy, for their copy of a file that is damaged in a later one.
	Spared     []string `json:"spared"`
	FreedBytes int64    `json:"freed_bytes"`
}

// Prune removes snapshots, and then the chunks that no other needs. In a folder that is
// open only to read, it says what it would do.
func (f *Folder) Prune(policy Policy) (Pruned, error) {
	pruned := Pruned{Removed: []string{}, Kept: []string{}, Spared: []string{}}
	listed, err := f.List()
	if err != nil {
		return pruned, err
	}
	var all []*Snapshot
	for _, s := range listed {
		all = append(all, s.snapshot)
	}
	for _, id := range policy.Remove {
		s, err := f.find(all, id)
		if err != nil {
			return pruned, err
		}
		listed = slices.DeleteFunc(listed, func(l Listed) bool { return l.snapshot == s })
	}
	slices.Reverse(listed)
	keep := policy.choose(listed)
	pruned.Spared = append(pruned.Spared, spare(listed, keep)...)

	unneeded, err := f.listChunks()
	if err != nil {
		return pruned, err
	}
	var doomed []string
	for _, s := range all {
		if !keep[s] {
			pruned.Removed = append(pruned.Removed, s.ID())
			doomed = append(doomed, snapshotsDir+"/"+s.name, snapshotsDir+"/"+s.name+copySuffix)
			continue
		}
		pruned.Kept = append(pruned.Kept, s.ID())
		ids, err := f.needs(s)
		if errors.Is(err, ErrDamaged) {
			return pruned, failure.New(failure.Failed, "snapshot %s is damaged, so what it needs is not known; nothing was removed", s.ID()).
				WithHint("put its files back from another copy of the folder, or remove it with --snapshot %s", s.ID())
		} else if err != nil {
			return pruned, err
		}
		for _, id := range ids {
			delete(unneeded, id)
		}
	}
	// The snapshots go for good first, so that none is ever left without its chunks.
	if err := f.discard(&pruned, doomed...); err != nil {
		return pruned, err
	}
	if len(doomed) > 0 && f.lock != nil {
		if err := atomicfile.SyncDir(f.path(snapshotsDir)); err != nil {
			return pruned, err
		}
	}
	for id := range unneeded {
		if err := f.discard(&pruned, f.chunkName(id), f.damageMark(id)); err != nil {
			return pruned, err
		}
	}
	return pruned, nil
}

func (f *Folder) discard(pruned *Pruned, names ...string) error {
	for _, name := range names {
		info, err := os.Lstat(f.path(name))
		if err != nil {
			continue
		}
		if pruned.FreedBytes += info.Size(); f.lock != nil {
			if err := f.remove(name); err != nil {
				return err
			}
		}
	}
	return nil
}

// choose takes snapshots with the newest first. One that is not whole takes no other's
// place, and is kept only while the policy has places left.
func (p Policy) choose(listed []Listed) map[*Snapshot]bool {
	keep := map[*Snapshot]bool{}
	rule := func(count int, period func(Listed) string) {
		periods := map[string][]string{}
		for _, s := range listed {
			taken := periods[s.Source]
			if len(taken) >= count || slices.Contains(taken, period(s)) {
				continue
			}
			if keep[s.snapshot] = true; s.Whole {
				periods[s.Source] = append(taken, period(s))
			}
		}
	}
	if p.Last+p.Daily+p.Weekly+p.Monthly == 0 {
		p.Last = len(listed)
	}
	rule(p.Last, func(s Listed) string { return s.ID })
	rule(p.Daily, func(s Listed) string { return s.CreatedAt.Local().Format(time.DateOnly) })
	rule(p.Weekly, func(s Listed) string { return fmt.Sprint(s.CreatedAt.Local().ISOWeek()) })
	rule(p.Monthly, func(s Listed) string { return s.CreatedAt.Local().Format("2006-01") })
	return keep
}

// spare also keeps, for each content that is damaged in a kept snapshot, the last whole
// snapshot from before that damage. It takes them with the newest first.
func spare(listed []Listed, keep map[*Snapshot]bool) (spared []string) {
	type content struct{ source, hash string }
	wanted := map[content]bool{}
	for _, s := range listed {
		damaged := map[content]bool{}
		for _, item := range s.snapshot.Damaged {
			damaged[content{s.Source, item.SHA256}] = true
		}
		for c := range wanted {
			if c.source != s.Source || damaged[c] || !s.Whole {
				continue
			}
			if delete(wanted, c); !keep[s.snapshot] {
				keep[s.snapshot], spared = true, append(spared, s.ID)
			}
		}
		if keep[s.snapshot] {
			maps.Copy(wanted, damaged)
		}
	}
	return spared
}
