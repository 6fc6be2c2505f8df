package transfer

import (
	"context"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/text/unicode/norm"

	"github.com/calternal/calternal/internal/disk/filename"
	"github.com/calternal/calternal/internal/failure"
)

// LocalName converts a relative remote path to a local one, or says why this
// disk cannot hold it.
func LocalName(relative string) (string, error) {
	if IsPartial(path.Base(relative)) {
		return "", filename.Refused(relative, "calternal gives such names to unfinished downloads")
	}
	return filename.Localize(relative)
}

// LocalFor returns the path that the copy of a remote item gets when the user writes local.
func LocalFor(local, remote string, folder bool) (string, error) {
	if local == "" {
		return "", failure.New(failure.Usage, "the local path is empty").WithHint("write . for the current folder")
	}
	base := filepath.Base(local)
	slash, dots := os.IsPathSeparator(local[len(local)-1]), base == "." || base == ".."
	switch {
	case !slash && !dots && base != string(filepath.Separator):
		// Unlike a remote name, a local one need not be UTF-8.
		_, err := filename.Localize(strings.ToValidUTF8(base, "\uFFFD"))
		return local, err
	case remote == "" || !slash && folder:
		return local, nil
	case !slash: // No file can be called . or .., so for a file they can only mean "into".
		local += string(filepath.Separator)
	}
	name, err := LocalName(path.Base(remote))
	return local + name, err
}

// checkSpelling is for a local name that exists. listed holds the names in its
// folder that differ from it at most in case or normalisation. If the disk has
// the name only in another spelling, and the server has an item with that
// spelling beside remote, then the local one is that item's copy and must stay.
func (c *Client) checkSpelling(ctx context.Context, remote, name string, listed []string) error {
	if slices.Contains(listed, name) {
		return nil
	}
	for _, other := range listed {
		sibling := path.Join(path.Dir(remote), norm.NFC.String(other))
		if sibling == remote {
			continue
		}
		if _, err := c.Stat(ctx, sibling); err == nil {
			return filename.Collision(name, other)
		} else if !ServerLacks(err) {
			return err
		}
	}
	return nil
}

// spellingsOf returns the names beside local that differ from it at most in case or normalisation.
func spellingsOf(local string) (names []string) {
	entries, _ := os.ReadDir(filepath.Dir(local)) // A folder may be writable but not readable.
	key := filename.Fold(filepath.Base(local))
	for _, entry := range entries {
		if filename.Fold(entry.Name()) == key {
			names = append(names, entry.Name())
		}
	}
	return names
}
