package syncer

import (
	"context"
	"errors"

	"github.com/calternal/calternal/internal/transfer"
)

// Pair is a local folder and the folder of a Home that it is kept in step with.
type Pair struct {
	Name string `json:"name"`
	// Local is absolute.
	Local string `json:"local"`
	// Remote is empty for the whole Home.
	Remote string `json:"remote"`
	// Server is the server's address, or else Data is its data folder.
	Server string `json:"server,omitempty"`
	Data   string `json:"data,omitempty"`
	// Profile is the profile that the pair was added with, if any.
	Profile string `json:"profile,omitempty"`
}

// Add records a new pair in the state folder, and makes its two folders and
// its marker. With a dry run's client it only checks.
func Add(ctx context.Context, stateDir string, pair Pair, client *transfer.Client) (Pair, error) {
	return pair, errors.ErrUnsupported
}

// Pairs returns every pair, by name.
func Pairs(stateDir string) ([]Pair, error) { return nil, errors.ErrUnsupported }

// Find returns the pair with this name.
func Find(stateDir, name string) (Pair, error) { return Pair{}, errors.ErrUnsupported }

// Remove forgets a pair. It leaves the files on both sides.
func Remove(stateDir, name string) error { return errors.ErrUnsupported }

// StatusOf reads what is remembered of a pair, even while it runs. It needs no server.
func StatusOf(stateDir, name string) (Status, error) { return Status{}, errors.ErrUnsupported }
