package backupdir

import (
	"bytes"
	"io"
	"strings"
	"testing"
	"time"
)

func TestAPolicyKeepsTheNewestWholeSnapshotOfEachPeriod(t *testing.T) {
	var listed []Listed
	// Each is an ID, a time, and its source. The second is not whole.
	for i, line := range []string{"a 03-10T18 x", "b 03-10T12 x", "c 03-10T06 x", "d 03-09T12 x", "e 03-08T12 y", "f 03-01T12 x", "g 02-20T12 x", "h 02-10T12 x"} {
		words := strings.Fields(line)
		at, err := time.ParseInLocation("2006-01-02T15", "2027-"+words[1], time.Local)
		if err != nil {
			t.Fatal(err)
		}
		listed = append(listed, Listed{ID: words[0], CreatedAt: at, Source: words[2], Whole: i != 1, snapshot: &Snapshot{}})
	}
	for want, policy := range map[string]Policy{
		"abcdefgh": {}, "ae": {Last: 1}, "abce": {Last: 2}, "ade": {Daily: 2}, "aef": {Weekly: 2}, "adeg": {Daily: 2, Monthly: 2},
	} {
		got, keep := "", policy.choose(listed)
		for _, s := range listed {
			if keep[s.snapshot] {
				got += s.ID
			}
		}
		if got != want {
			t.Errorf("%+v keeps %s, want %s", policy, got, want)
		}
	}
}

type noProgress struct{}

func (noProgress) Expect(int64)  {}
func (noProgress) Advance(int64) {}

func FuzzAReplyLeavesAWholeSnapshotOrNone(f *testing.F) {
	var reply bytes.Buffer
	sender, _ := NewSender(strings.NewReader(""), &reply)
	chunks, _, _ := sender.SpoolDatabase(&reply, strings.NewReader("rows"))
	_ = sender.Finish(Snapshot{Database: chunks})
	f.Add(reply.Bytes())
	f.Add(reply.Bytes()[:20])
	f.Fuzz(func(t *testing.T, reply []byte) {
		folder, err := Open(t.TempDir(), Create, nil)
		if err != nil {
			t.Fatal(err)
		}
		defer folder.Close()
		_, addErr := folder.Add(t.Context(), func([]byte) (io.ReadCloser, error) { return io.NopCloser(bytes.NewReader(reply)), nil }, noProgress{})
		if listed, err := folder.List(); err != nil || (addErr == nil) != (len(listed) == 1 && listed[0].Whole) {
			t.Errorf("Add returned %v, and the folder has %+v and %v", addErr, listed, err)
		}
	})
}
