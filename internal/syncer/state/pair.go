// Package state remembers pairs, and what was in step after their last run.
//
// Each pair has a private folder in the state folder. Its journal is changed in
// batches, each of which a crash leaves whole or absent, by one process at a
// time, under a lock that ends with the process. Reading takes no lock. Every
// file carries a version, and a newer one is refused.
package state

import (
	"crypto/rand"
	"encoding/json"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/calternal/calternal/internal/disk/atomicfile"
	"github.com/calternal/calternal/internal/failure"
)

const version = 1

// The files in a pair's folder. The pair exists while pairFile does.
const pairFile, statusFile, journalFile = "pair.json", "status.json", "journal"

const maxName = 64

// Pair is a local folder and the folder of a Home that it is kept in step with.
type Pair struct {
	Name string `json:"name"`
	// ID ties the root marker to the pair.
	ID string `json:"id"`
	// Local is absolute.
	Local string `json:"local"`
	// Remote is empty for the whole Home.
	Remote string `json:"remote"`
	// Server is the server's address, or else Data is its data folder.
	Server string `json:"server,omitempty"`
	Data   string `json:"data,omitempty"`
	// Profile is the profile that the pair was added with, if any.
	Profile string `json:"profile,omitempty"`
}

// NewID returns an ID for a new pair.
func NewID() string { return strings.ToLower(rand.Text()) }

// CheckName refuses a name that a pair cannot have.
func CheckName(name string) error {
	const others, allowed = "._-", "._-0123456789abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ"
	if name == "" || len(name) > maxName || strings.Trim(name, allowed) != "" || strings.Contains(others, name[:1]) {
		return failure.New(failure.Usage, "%q cannot name a pair", name).
			WithHint("use up to %d letters, digits, dots, hyphens and underscores, starting with a letter or digit", maxName)
	}
	return nil
}

// folder returns a pair's folder. It has a suffix, because Windows would drop a name's
// final dot.
func folder(stateDir, name string) string { return filepath.Join(stateDir, "sync", name+".pair") }

// Create records a new pair, with the Origin that its journal starts from.
func Create(stateDir string, pair Pair, origin Origin) error {
	if err := CheckName(pair.Name); err != nil {
		return err
	}
	dir := folder(stateDir, pair.Name)
	taken := func() error {
		if _, err := os.Lstat(filepath.Join(dir, pairFile)); err != nil {
			return nil
		}
		return failure.New(failure.Conflict, "there is already a pair named %q", pair.Name).
			WithHint("choose another --name, or run 'calternal sync remove %s'", pair.Name)
	}
	if err := taken(); err != nil {
		return err
	}
	if err := os.MkdirAll(filepath.Dir(dir), 0o700); err != nil {
		return unwritable(err)
	}
	held, err := lock(stateDir, pair.Name)
	if err != nil {
		return err
	}
	defer held.Close()
	if err := taken(); err != nil {
		return err
	}
	// The new pair must not inherit files that an interrupted removal left.
	if err := errors.Join(os.RemoveAll(dir), os.Mkdir(dir, 0o700), atomicfile.SyncDir(filepath.Dir(dir))); err != nil {
		return unwritable(err)
	}
	if _, err := writeSnapshot(filepath.Join(dir, journalFile), &Snapshot{Origin: origin}); err != nil {
		return unwritable(err)
	}
	return writeDocument(filepath.Join(dir, pairFile), pair)
}

// Find returns the pair with this name.
func Find(stateDir, name string) (pair Pair, _ error) {
	if err := CheckName(name); err != nil {
		return pair, err
	}
	found, err := readDocument(filepath.Join(folder(stateDir, name), pairFile), &pair)
	if err == nil && !found {
		err = failure.New(failure.NotFound, "there is no pair named %q", name).WithHint("'calternal sync status' lists the pairs")
	}
	return pair, err
}

// Pairs returns every pair, by name.
func Pairs(stateDir string) (pairs []Pair, _ error) {
	entries, err := os.ReadDir(filepath.Join(stateDir, "sync"))
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	for _, entry := range entries {
		if !entry.IsDir() {
			continue
		}
		var pair Pair
		if found, err := readDocument(filepath.Join(stateDir, "sync", entry.Name(), pairFile), &pair); err != nil {
			return nil, err
		} else if found {
			pairs = append(pairs, pair)
		}
	}
	slices.SortFunc(pairs, func(a, b Pair) int { return strings.Compare(a.Name, b.Name) })
	return pairs, nil
}

// Remove forgets a pair that is not running, even one whose files are damaged.
func Remove(stateDir, name string) error {
	if _, err := Find(stateDir, name); err != nil && !errors.Is(err, ErrDamaged) {
		return err
	}
	held, err := lock(stateDir, name)
	if err != nil {
		return err
	}
	defer held.Close()
	if err := os.Remove(filepath.Join(folder(stateDir, name), pairFile)); err != nil {
		return unwritable(err)
	}
	return os.RemoveAll(folder(stateDir, name))
}

// ReadStatus decodes what SaveStatus last stored into status, which it leaves
// alone before the first time. It works while the pair runs.
func ReadStatus[T any](stateDir, name string, status *T) error {
	_, err := readDocument(filepath.Join(folder(stateDir, name), statusFile), status)
	if errors.Is(err, ErrDamaged) {
		return nil // The status is only informative, and the next run rewrites it.
	}
	return err
}

// SaveStatus stores a description of the pair's last run, as JSON.
func SaveStatus[T any](j *Journal, status T) error {
	return writeDocument(filepath.Join(filepath.Dir(j.path), statusFile), status)
}

type document struct {
	Version int             `json:"version"`
	Value   json.RawMessage `json:"value"`
}

func readDocument[T any](path string, value *T) (found bool, _ error) {
	text, err := os.ReadFile(path)
	if errors.Is(err, fs.ErrNotExist) {
		return false, nil
	} else if err != nil {
		return false, err
	}
	var doc document
	err = json.Unmarshal(text, &doc)
	if doc.Version > version {
		return false, newer(path, doc.Version)
	}
	if err != nil || doc.Version != version || json.Unmarshal(doc.Value, value) != nil {
		return false, damaged(path)
	}
	return true, nil
}

func writeDocument[T any](path string, value T) error {
	text, err := json.Marshal(value)
	if err == nil {
		text, err = json.MarshalIndent(document{Version: version, Value: text}, "", "  ")
	}
	if err == nil {
		err = atomicfile.Write(path, append(text, '\n'), 0o600)
	}
	return unwritable(err)
}

// ErrDamaged is wrapped by the error for a pair's file that cannot be parsed.
var ErrDamaged = errors.New("is damaged")

func damaged(path string) error {
	name := strings.TrimSuffix(filepath.Base(filepath.Dir(path)), ".pair")
	return failure.New(failure.Failed, "%q %w", path, ErrDamaged).
		WithHint("run 'calternal sync remove %s' and add the pair again; its first run deletes nothing", name)
}

func newer(path string, found int) error {
	return failure.New(failure.Failed, "%q was written by a newer calternal (version %d)", path, found).WithHint("upgrade calternal")
}

func unwritable(err error) error {
	if err == nil {
		return nil
	}
	return failure.New(failure.Failed, "cannot save the pair's state: %w", err).
		WithHint("check that the state folder (CALTERNAL_STATE_DIR) has room and that you can write to it")
}
