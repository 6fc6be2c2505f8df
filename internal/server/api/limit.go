package api

import (
	"maps"
	"math"
	"net/http"
	"strconv"
	"sync"
	"time"

	"golang.org/x/time/rate"

	"github.com/calternal/calternal/internal/server/fault"
)

// Rate is an allowance of Burst calls, to which one is added Every so often.
type Rate struct {
	// Of names what is counted, in the plural. Equal Rates share their counts.
	Of    string
	Burst int
	Every time.Duration
}

// Limit counts one call against key's allowance, and refuses it, with
// Retry-After, when that is used up. A refused call is not counted. Counts are
// kept in this process's memory, so a caller must not be free to invent keys.
func Limit(c *Call, limit Rate, key string) error {
	return tooMany(c.Header, limit.Of, c.backend.attempts.take(c.Tx.Now(), allowance{limit, key}))
}

// Limit is the function Limit for a Raw route.
func (x *Exchange) Limit(limit Rate, key string, now time.Time) error {
	return tooMany(x.Writer.Header(), limit.Of, x.attempts.take(now, allowance{limit, key}))
}

// Allows counts as Limit does, for work that is left out, not refused, when there is too much.
func (b *Backend) Allows(limit Rate, key string, now time.Time) bool {
	return b.attempts.take(now, allowance{limit, key}) == 0
}

func tooMany(header http.Header, what string, wait time.Duration) error {
	if wait == 0 {
		return nil
	}
	seconds := int(math.Ceil(wait.Seconds()))
	header.Set("Retry-After", strconv.Itoa(seconds))
	return fault.New(fault.RateLimited, "rate_limited", "too many %s", what).Hint("try again in %d s", seconds)
}

// allowance names what one key has left of a Rate.
type allowance struct {
	Rate
	key string
}

// attempts holds the allowances that have been drawn on. One that is whole
// again is forgotten, so memory follows the number of keys in recent use.
type attempts struct {
	mu      sync.Mutex
	drawn   map[allowance]*rate.Limiter
	sweepAt int
}

// take draws on all of the allowances and returns zero, or draws on none and
// returns how long to wait.
func (a *attempts) take(now time.Time, from ...allowance) time.Duration {
	a.mu.Lock()
	defer a.mu.Unlock()
	for _, one := range from {
		if left := a.drawn[one]; left != nil && left.TokensAt(now) < 1 {
			return one.Every
		}
	}
	if len(a.drawn) >= a.sweepAt {
		a.sweep(now)
	}
	for _, one := range from {
		if a.drawn[one] == nil {
			a.drawn[one] = rate.NewLimiter(rate.Every(one.Every), one.Burst)
		}
		a.drawn[one].AllowN(now, 1)
	}
	return 0
}

// sweep next runs when the map has doubled, so its cost for each call is constant.
func (a *attempts) sweep(now time.Time) {
	if a.drawn == nil {
		a.drawn = map[allowance]*rate.Limiter{}
	}
	maps.DeleteFunc(a.drawn, func(one allowance, left *rate.Limiter) bool { return left.TokensAt(now) >= float64(one.Burst) })
	a.sweepAt = 2*len(a.drawn) + 16
}
