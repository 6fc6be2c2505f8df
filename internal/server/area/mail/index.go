package mail

import (
	"cmp"
	"encoding/binary"
	"errors"
	"hash/crc32"
	"math"
	"os"
	"path/filepath"
	"slices"

	"github.com/emersion/go-imap/v2"

	"github.com/calternal/calternal/internal/disk/atomicfile"
)

const (
	indexVersion = 1
	// An index file is a checksum, the version, UIDVALIDITY and UIDNEXT, then entries.
	headSize, entrySize = 16, 12
	// datesPerFetch is the most work that an interrupted first listing loses.
	datesPerFetch = 5000
)

// entry is a message's sort key in a list. IMAP lets neither field change.
type entry struct {
	received int64
	uid      imap.UID
}

func newestFirst(a, b entry) int {
	return cmp.Or(cmp.Compare(b.received, a.received), cmp.Compare(b.uid, a.uid))
}

// index caches the order of a mailbox, which IMAP could give only by sorting all of
// it for each page.
type index struct {
	validity uint32
	// next is the UIDNEXT at which entries were complete, or 0.
	next    imap.UID
	entries []entry
}

// parseIndex reads a damaged file, or another version's, as an empty index.
func parseIndex(data []byte) index {
	le := binary.LittleEndian
	if len(data) < headSize || le.Uint32(data) != crc32.ChecksumIEEE(data[4:]) || le.Uint32(data[4:]) != indexVersion {
		return index{}
	}
	x := index{le.Uint32(data[8:]), imap.UID(le.Uint32(data[12:])), make([]entry, (len(data)-headSize)/entrySize)}
	for i := range x.entries {
		record := data[headSize+i*entrySize:]
		x.entries[i] = entry{int64(le.Uint64(record)), imap.UID(le.Uint32(record[8:]))}
	}
	return x
}

func (x index) bytes() []byte {
	le := binary.LittleEndian
	data := make([]byte, 4, headSize+len(x.entries)*entrySize)
	data = le.AppendUint32(le.AppendUint32(le.AppendUint32(data, indexVersion), x.validity), uint32(x.next))
	for _, e := range x.entries {
		data = le.AppendUint32(le.AppendUint64(data, uint64(e.received)), uint32(e.uid))
	}
	le.PutUint32(data, crc32.ChecksumIEEE(data[4:]))
	return data
}

// order returns the open mailbox's messages, newest first. It asks the server only
// for what has changed since the cached index was written.
func (s *session) order() ([]entry, error) {
	path := s.cache.index(s.mailbox)
	data, _ := os.ReadFile(path) // a missing index is an empty one
	x := parseIndex(data)
	if x.validity != s.state.UIDValidity {
		x = index{validity: s.state.UIDValidity}
	}
	// A new message raises UIDNEXT, and an expunge alone lowers the count, so the index
	// is current if neither has changed.
	if x.next != 0 && x.next == s.state.UIDNext && len(x.entries) == int(s.state.NumMessages) {
		return x.entries, nil
	}
	x.next = 0
	err := s.addNewMessages(&x)
	if err == nil && len(x.entries) != int(s.state.NumMessages) {
		err = s.dropExpunged(&x)
	}
	if err == nil {
		x.next = s.state.UIDNext
	}
	slices.SortFunc(x.entries, newestFirst)
	return x.entries, errors.Join(err, os.MkdirAll(filepath.Dir(path), 0o700), atomicfile.Write(path, x.bytes(), 0o600))
}

// addNewMessages adds new messages in ascending UID order, so that x has no gap below
// its highest UID even after a failure.
func (s *session) addNewMessages(x *index) error {
	var highest imap.UID
	for _, e := range x.entries {
		highest = max(highest, e.uid)
	}
	if s.state.NumMessages == 0 || highest == math.MaxUint32 {
		return nil
	}
	arrived, err := s.matching(&imap.SearchCriteria{UID: []imap.UIDSet{{{Start: highest + 1, Stop: math.MaxUint32}}}})
	if err != nil {
		return err
	}
	for _, batch := range batches(arrived, datesPerFetch) {
		found, err := s.fetch(imap.UIDSet{batch}, imap.FetchOptions{})
		if err != nil {
			return err
		}
		for uid, message := range found {
			x.entries = append(x.entries, entry{message.InternalDate.Unix(), uid})
		}
	}
	return nil
}

// batches covers a set with ranges that each hold at most size of its UIDs.
func batches(uids imap.UIDSet, size int64) (ranges []imap.UIDRange) {
	var room int64
	for _, r := range uids {
		for from := int64(r.Start); from <= int64(r.Stop); {
			if room == 0 {
				ranges, room = append(ranges, imap.UIDRange{Start: imap.UID(from)}), size
			}
			taken := min(room, int64(r.Stop)-from+1)
			from, room = from+taken, room-taken
			ranges[len(ranges)-1].Stop = imap.UID(from - 1)
		}
	}
	return ranges
}

func (s *session) dropExpunged(x *index) error {
	present, err := s.matching(&imap.SearchCriteria{})
	if err == nil {
		x.entries = keepUIDs(x.entries, present)
	}
	return err
}

func keepUIDs(entries []entry, uids imap.UIDSet) []entry {
	return slices.DeleteFunc(entries, func(e entry) bool { return !uids.Contains(e.uid) })
}
