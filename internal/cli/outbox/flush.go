package outbox

import (
	"context"
	"errors"
	"math/rand/v2"
	"os"
	"slices"
	"time"

	"github.com/tidwall/gjson"

	"github.com/calternal/calternal/internal/failure"
	"github.com/calternal/calternal/internal/httpx"
	"github.com/calternal/calternal/internal/invoke"
	"github.com/calternal/calternal/internal/registry"
)

// KeptFor is how long a committed entry stays, to be replayed. Any other stays
// until it is dropped, since it may be the only copy of its text.
const KeptFor = 30 * 24 * time.Hour

// Sender holds a flush's dependencies, so that tests can replace them.
type Sender struct {
	// Call runs one action.
	Call  func(ctx context.Context, action string, values registry.Values) (invoke.Result, error)
	Now   func() time.Time
	Sleep func(ctx context.Context, d time.Duration) error
	// Jitter returns a duration from zero up to its argument.
	Jitter func(time.Duration) time.Duration
}

// NewSender returns a Sender with the real clock.
func NewSender(session *invoke.Session) Sender {
	return Sender{Call: session.Call, Now: time.Now, Sleep: httpx.Sleep, Jitter: rand.N[time.Duration]}
}

// TokenID asks the server which token is calling.
func (s Sender) TokenID(ctx context.Context) (string, error) {
	grant, err := s.Call(ctx, "get_automation_grant", nil)
	if err != nil {
		return "", err
	}
	id := gjson.GetBytes(grant.JSON, "credential.id").Str
	if id == "" {
		return "", unexpected()
	}
	return id, nil
}

// Pending returns the entries with these keys or, given none, all that are not
// final.
func (b *Box) Pending(keys []string) ([]Entry, error) {
	all, err := b.List()
	if err != nil {
		return nil, err
	}
	return b.choose(all, keys)
}

func (b *Box) choose(all []Entry, keys []string) ([]Entry, error) {
	chosen := slices.DeleteFunc(slices.Clone(all), func(e Entry) bool {
		if len(keys) == 0 {
			return e.State.Final()
		}
		return !slices.Contains(keys, e.Key)
	})
	for _, key := range keys {
		if !slices.ContainsFunc(chosen, func(e Entry) bool { return e.Key == key }) {
			return nil, b.missing(key)
		}
	}
	return chosen, nil
}

// Flush takes each Pending entry as far as it can go now, and returns them all
// as they then are. A final entry is returned as it was stored, with no request.
//
// An error concerns the whole flush: the server stayed unreachable, or refused the
// token. The remaining entries were not tried.
func (b *Box) Flush(ctx context.Context, s Sender, keys []string) ([]Entry, error) {
	if _, err := os.Stat(b.dir); errors.Is(err, os.ErrNotExist) {
		return b.Pending(keys)
	}
	held, err := b.lock(ctx, flushLock)
	if err != nil {
		return nil, err
	}
	defer held.Close()
	all, err := b.List()
	if err != nil {
		return nil, err
	}
	chosen, err := b.choose(all, keys)
	if err != nil {
		return nil, err
	}
	f := flush{Box: b, Sender: s, queues: map[string][]string{}}
	for _, e := range all {
		if !e.State.Final() {
			f.queues[e.Document()] = append(f.queues[e.Document()], e.Key)
		} else if e.State == Committed && s.Now().Sub(e.last().At) > KeptFor {
			_ = os.Remove(b.path(e.Key)) // The next flush tries again.
		}
	}
	for i := range chosen {
		if err := f.flushEntry(ctx, &chosen[i]); err != nil {
			return chosen, err
		}
	}
	return chosen, nil
}

// flush is one run of Flush.
type flush struct {
	*Box
	Sender
	tokenID string
	// queues holds, for each document, the keys that are not final, in order.
	queues map[string][]string
}

func (f *flush) flushEntry(ctx context.Context, e *Entry) (err error) {
	if e.State.Final() {
		return nil
	}
	queue := f.queues[e.Document()]
	if queue[0] != e.Key {
		e.Error = problemOf(failure.New(failure.Conflict, "it waits for %q, an earlier change to the same document", queue[0]).
			WithHint("flush or drop that one first"))
		return nil
	}
	if f.tokenID == "" {
		// This is a safe read, which the transport itself repeats.
		if f.tokenID, err = f.TokenID(ctx); err != nil {
			return err
		}
	}
	stored, err := f.Bind(ctx, e.Key, f.tokenID)
	if err != nil {
		return err
	}
	if stored.TokenID != f.tokenID {
		e.Error = problemOf(failure.New(failure.Forbidden, "it was queued with another token, and its key means nothing to this one").
			WithHint("flush it with that token or profile, or look at the document and then drop it"))
		return nil
	}
	err = f.retry(ctx, func() error { return f.advance(ctx, &stored) })
	if *e = stored; e.State.Final() {
		f.queues[e.Document()] = queue[1:]
	}
	e.Content = nil
	return err
}
