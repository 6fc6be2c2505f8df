package syncer

import (
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"io"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"syscall"

	"github.com/calternal/calternal/internal/failure"
	"github.com/calternal/calternal/internal/syncer/plan"
	"github.com/calternal/calternal/internal/transfer"
)

// asideName is the folder, beside a file, in which it waits under its own name
// to be checked and removed. No check of a file that is still in its place could
// rule out a save just after it; here no program finds it. The folder is an
// ordinary one, so whatever is ever left in it is synced, and not lost.
const asideName = ".calternal-aside"

var errEdited = errors.New("changed during the run, and was left as it is")

func edited(name string) error {
	return failure.New(failure.Conflict, "%q %w", name, errEdited).WithHint("the next run takes it as it is then")
}

// disk changes a pair's folder, and nothing outside it. Names have slashes.
type disk struct {
	root *os.Root
	// label goes into the names of conflict copies.
	label string
}

func asideOf(name string) string { return path.Join(path.Dir(name), asideName, path.Base(name)) }

// setAside takes a file away from its name in one step.
func (d disk) setAside(name string) error {
	if info, err := d.root.Lstat(name); err != nil {
		return err
	} else if !info.Mode().IsRegular() {
		return edited(name)
	}
	aside := asideOf(name)
	for tries := 100; ; tries-- {
		if err := d.root.Mkdir(path.Dir(aside), 0o700); err != nil && !errors.Is(err, fs.ErrExist) {
			return err
		}
		err := transfer.RenameNew(d.root, name, aside)
		if err == nil {
			return nil
		}
		// Another download may just have removed the folder, which was empty.
		if _, gone := d.root.Lstat(name); gone != nil || tries == 0 || !errors.Is(err, fs.ErrNotExist) {
			d.tidy(name)
			return err
		}
	}
}

func (d disk) tidy(name string) { _ = d.removeFolder(path.Dir(asideOf(name))) }

// holds reports whether a file has this content, and nobody is about to add to it.
func (d disk) holds(name, hash string) bool {
	file, err := d.root.OpenFile(name, os.O_RDONLY|syscall.O_NONBLOCK, 0)
	if err != nil {
		return false
	}
	defer file.Close()
	before, err := file.Stat()
	if err != nil || !before.Mode().IsRegular() || openForWriting(file) {
		return false
	}
	digest := sha256.New()
	size, err := io.Copy(digest, file)
	if err != nil || hex.EncodeToString(digest.Sum(nil)) != hash {
		return false
	}
	after, err := file.Stat()
	return err == nil && after.Size() == size && after.ModTime().Equal(before.ModTime())
}

// settle removes the file that was set aside from name if it has this hash.
// Any other goes back to its name, or to a conflict copy's if that is taken.
// It returns where the file was kept, if it was.
func (d disk) settle(name, hash string) (string, error) {
	defer d.tidy(name)
	aside := asideOf(name)
	if d.holds(aside, hash) {
		return "", d.root.Remove(aside)
	}
	for n, kept := 1, name; ; n, kept = n+1, plan.CopyPath(name, d.label, n) {
		if err := transfer.RenameNew(d.root, aside, kept); !errors.Is(err, fs.ErrExist) {
			return kept, err
		}
	}
}

// remove deletes a file only if it has this hash.
func (d disk) remove(name, hash string) error {
	if err := d.setAside(name); errors.Is(err, fs.ErrNotExist) {
		return nil
	} else if err != nil {
		return err
	}
	kept, err := d.settle(name, hash)
	if err == nil && kept != "" {
		return edited(name)
	}
	return err
}

// replace gives name to temp. The file that had the name is removed if it has
// this hash, and otherwise kept as the conflict copy that is returned.
func (d disk) replace(name, hash, temp string) (kept string, err error) {
	if err := d.setAside(name); errors.Is(err, fs.ErrNotExist) {
		return "", edited(name)
	} else if err != nil {
		return "", err
	}
	if err := transfer.RenameNew(d.root, temp, name); err != nil {
		// A save may have taken the name meanwhile. If it is free, the file goes back.
		if _, free := d.root.Lstat(name); free != nil {
			hash = ""
		}
		_, unsettled := d.settle(name, hash)
		return "", errors.Join(err, unsettled)
	}
	return d.settle(name, hash)
}

// removeFolder removes a folder that is empty but for unfinished downloads.
// Root.Remove would also take a file that has just been given its name.
func (d disk) removeFolder(name string) error {
	if info, err := d.root.Lstat(name); err != nil {
		return err
	} else if !info.IsDir() {
		return edited(name)
	}
	left, _ := fs.ReadDir(d.root.FS(), name)
	for _, entry := range left {
		if transfer.IsPartial(entry.Name()) {
			_ = d.root.Remove(path.Join(name, entry.Name()))
		}
	}
	return os.NewSyscallError("rmdir", syscall.Rmdir(filepath.Join(d.root.Name(), name)))
}

// makeFolder accepts a folder that has appeared since the scan.
func (d disk) makeFolder(name string) error {
	err := d.root.Mkdir(name, 0o777)
	if info, statErr := d.root.Lstat(name); statErr == nil && info.IsDir() {
		return nil
	}
	return err
}

// respell changes the case of a name, on a disk that takes both for one.
func (d disk) respell(from, to string) error {
	old, err := d.root.Lstat(from)
	if err != nil {
		return err
	}
	if taken, err := d.root.Lstat(to); err == nil && os.SameFile(old, taken) {
		return d.root.Rename(from, to)
	}
	return transfer.RenameNew(d.root, from, to)
}

// recover finishes what a killed run left half done, and returns the conflict
// copies that it had to make, and whether it left a download to be resumed.
// synced gives the hash that a name was last synced with.
func (d disk) recover(synced func(name string) string) (copies []Item, resumable bool, err error) {
	err = fs.WalkDir(d.root.FS(), ".", func(found string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil: // The scan reports what cannot be read.
		case transfer.IsLeftover(entry.Name()):
			_ = d.root.Remove(found)
		case transfer.IsPartial(entry.Name()):
			resumable = true
		case entry.IsDir() && entry.Name() == asideName:
			waiting, _ := fs.ReadDir(d.root.FS(), found)
			for _, file := range waiting {
				name, hash := path.Join(path.Dir(found), file.Name()), ""
				if _, err := d.root.Lstat(name); err == nil {
					hash = synced(name)
				}
				if kept, err := d.settle(name, hash); err != nil {
					return err
				} else if kept != "" && kept != name {
					copies = append(copies, Item{Action: Conflict, Path: kept, From: name})
				}
			}
			_ = d.removeFolder(found)
			return fs.SkipDir
		}
		return nil
	})
	return copies, resumable, err
}

// dropPartials removes every unfinished download. It is only tidying, so it cannot fail.
func (d disk) dropPartials() {
	_ = fs.WalkDir(d.root.FS(), ".", func(found string, entry fs.DirEntry, err error) error {
		if err == nil && !entry.IsDir() && transfer.IsPartial(entry.Name()) {
			_ = d.root.Remove(found)
		}
		return nil
	})
}
