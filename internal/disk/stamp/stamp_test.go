package stamp_test

import (
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/calternal/calternal/internal/disk/stamp"
)

func TestEveryWayOfAskingAgrees(t *testing.T) {
	path := filepath.Join(t.TempDir(), "a")
	if err := os.WriteFile(path, []byte("milk"), 0o600); err != nil {
		t.Fatal(err)
	}
	open := func(path string) *os.File {
		file, err := os.Open(path)
		if err != nil {
			t.Fatal(err)
		}
		t.Cleanup(func() { _ = file.Close() })
		return file
	}
	at, err := stamp.At(path)
	of, _ := stamp.Of(open(path))
	in, _ := stamp.In(open(filepath.Dir(path)), "a")
	if err != nil || at.Size != 4 || at.Changed == 0 || of != at || in != at {
		t.Errorf("At = %v, %v; Of = %v; In = %v", at, err, of, in)
	}
}

func TestSettled(t *testing.T) {
	const second = int64(time.Second)
	now := time.Unix(1000, 0)
	for name, c := range map[string]struct {
		changed, modified int64
		want              bool
	}{
		"just written":                {1000*second - 7, 1000*second - 7, false},
		"just backdated":              {1000*second - 7, 5, false},
		"a second ago":                {999*second + 7, 999*second + 7, true},
		"a second ago, coarse clock":  {999 * second, 999 * second, false},
		"a while ago, coarse clock":   {990 * second, 990 * second, true},
		"only a creation time":        {5 * second, 1000 * second, false},
		"clock set back":              {2000*second + 7, 5, false},
		"dated in the future by hand": {900*second + 7, 9000 * second, true},
	} {
		if got := (stamp.Stamp{Changed: c.changed, Modified: c.modified}).Settled(now); got != c.want {
			t.Errorf("%s: Settled = %v", name, got)
		}
	}
}
