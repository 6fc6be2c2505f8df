package idempotency_test

import (
	"encoding/json"
	"errors"
	"math/rand/v2"
	"path/filepath"
	"strconv"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/calternal/calternal/internal/server/access/idempotency"
	"github.com/calternal/calternal/internal/server/fault"
	"github.com/calternal/calternal/internal/server/storage/store"
)

func open(t *testing.T, now func() time.Time) *store.Store {
	t.Helper()
	data, err := store.Open(t.Context(), filepath.Join(t.TempDir(), "home"), store.Options{Create: true, Now: now})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = data.Close() })
	return data
}

// The test makes random saves and rolls some back. The clock advances in steps that
// land exactly on the end of a key's retention.
func TestRecordsAgreeWithAModel(t *testing.T) {
	type remembered struct {
		idempotency.Record
		until time.Time
	}
	random, now := rand.New(rand.NewPCG(9, 1)), time.Unix(1_800_000_000, 0)
	data, model := open(t, func() time.Time { return now }), map[[2]string]remembered{}
	errLater := errors.New("a later write failed")
	for step := range 300 {
		now = now.Add(time.Duration(random.IntN(2)) * idempotency.Retention / 7)
		scope, key := strconv.Itoa(random.IntN(2)), strconv.Itoa(random.IntN(3))
		record := idempotency.Record{Fingerprint: strconv.Itoa(random.IntN(2)), Result: json.RawMessage(`{"n":900719925474099` + strconv.Itoa(step) + `}`)}
		want := model[[2]string{scope, key}]
		known := now.Before(want.until)
		conflicts := known && want.Fingerprint != record.Fingerprint
		err := data.Write(t.Context(), func(tx *store.Tx) error {
			if step%3 == 0 {
				if err := idempotency.Prune(tx); err != nil {
					return err
				}
			}
			got, found, err := idempotency.Find(tx, scope, key)
			if err != nil || found != known || found && (string(got.Result) != string(want.Result) || (got.Check(record.Fingerprint) != nil) != conflicts) {
				t.Fatalf("step %d: found %v %s (%v), want %v %s", step, found, got.Result, err, known, want.Result)
			}
			if err := idempotency.Save(tx, scope, key, record); err != nil || step%5 > 0 {
				return err
			}
			return errLater
		})
		if fault.Is(err, fault.Conflict) != conflicts || !conflicts && err != nil && !errors.Is(err, errLater) {
			t.Fatalf("step %d: saving gave %v, want a conflict: %v", step, err, conflicts)
		}
		if err == nil {
			model[[2]string{scope, key}] = remembered{record, now.Add(idempotency.Retention)}
		}
	}
}

func TestConcurrentDuplicatesTakeEffectOnce(t *testing.T) {
	data := open(t, nil)
	var effects atomic.Int32
	var callers sync.WaitGroup
	for range 8 {
		callers.Go(func() {
			err := data.Write(t.Context(), func(tx *store.Tx) error {
				if _, found, err := idempotency.Find(tx, "bot", "key"); found || err != nil {
					return err
				}
				effects.Add(1)
				return idempotency.Save(tx, "bot", "key", idempotency.Record{Fingerprint: "same"})
			})
			if err != nil {
				t.Error(err)
			}
		})
	}
	if callers.Wait(); effects.Load() != 1 {
		t.Errorf("the effect happened %d times", effects.Load())
	}
}

func TestFingerprintsKeepPartsApart(t *testing.T) {
	seen := map[string][]string{}
	for _, parts := range [][]string{{}, {""}, {"", ""}, {"ab"}, {"a", "b"}, {"ab", ""}, {"", "ab"}, {"a1:b"}, {"a\x00b"}, {"0:"}} {
		digest := idempotency.Fingerprint(parts...)
		if other, taken := seen[digest]; taken {
			t.Errorf("%q and %q have one fingerprint", parts, other)
		}
		seen[digest] = parts
	}
}
