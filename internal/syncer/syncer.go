// Package syncer keeps a local folder and a folder of a Home in step.
package syncer

import (
	"context"
	"errors"

	"github.com/calternal/calternal/internal/transfer"
)

// Syncer is an open pair. It runs one run at a time.
type Syncer struct {
	Pair Pair
}

// Open opens a pair. The first real run takes the pair's lock, until Close.
// The client's Observer hears of bytes and waits, and never Done; it may be nil.
func Open(stateDir, name string, client *transfer.Client) (*Syncer, error) {
	return nil, errors.ErrUnsupported
}

// Run brings the two sides in step once. A guard and the failures of single
// items are in the Report, and the error is one that ended the run.
func (s *Syncer) Run(ctx context.Context, options Options) (Report, error) {
	return Report{}, errors.ErrUnsupported
}

// Close releases the pair.
func (s *Syncer) Close() error { return nil }
