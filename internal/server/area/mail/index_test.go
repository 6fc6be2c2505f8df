package mail

import (
	"math"
	"testing"

	"github.com/emersion/go-imap/v2"
)

func TestBatchesCountUIDsAndNotGaps(t *testing.T) {
	got := batches(imap.UIDSet{{Start: 1, Stop: 4}, {Start: 900, Stop: 900}, {Start: math.MaxUint32 - 1, Stop: math.MaxUint32}}, 3)
	if want := "1:3,4:4294967294,4294967295"; imap.UIDSet(got).String() != want {
		t.Errorf("got %v, want %s", got, want)
	}
}

func FuzzRef(f *testing.F) {
	f.Add("n7c2kq4xw5hrb3zm-1-2a-SU5CT1g")
	f.Add("a-1-0-SU5CT1g")
	f.Fuzz(func(t *testing.T, text string) {
		if m, err := parseRef(text); err == nil && (m.uid == 0 || m.String() != text) {
			t.Errorf("%q is read as %+v", text, m)
		}
		want := ref{"account", text, 7, 9}
		if got, err := parseRef(want.String()); err != nil || got != want {
			t.Errorf("%+v comes back as %+v, %v", want, got, err)
		}
	})
}
