package httpx

import (
	"fmt"
	"testing"
	"time"
)

func TestBackoff(t *testing.T) {
	for want, jitter := range map[string]func(time.Duration) time.Duration{
		"[1s 2s 1m0s 8s 8s 1s]":         nil,
		"[750ms 1.5s 1m1s 6s 6s 750ms]": func(limit time.Duration) time.Duration { return limit / 2 },
	} {
		b := Backoff{First: time.Second, Max: 8 * time.Second, Jitter: jitter}
		delays := []time.Duration{b.Next(0), b.Next(0), b.Next(time.Minute), b.Next(0), b.Next(0)}
		b.Reset()
		if got := fmt.Sprint(append(delays, b.Next(0))); got != want {
			t.Errorf("got %s, want %s", got, want)
		}
	}
}
