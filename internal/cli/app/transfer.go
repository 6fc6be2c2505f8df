package app

import (
	"cmp"
	"crypto/sha256"
	"fmt"
	"path/filepath"

	"github.com/calternal/calternal/internal/config"
	"github.com/calternal/calternal/internal/transfer"
)

// Transfers returns a client for the target's Home.
func (a *App) Transfers(observer transfer.Observer) (*transfer.Client, error) {
	target, err := a.Target.Target()
	if err != nil {
		return nil, err
	}
	state, err := config.StateDir(a.Getenv)
	if err != nil {
		return nil, err
	}
	name := sha256.Sum256([]byte(cmp.Or(target.Server, target.Local)))
	return &transfer.Client{
		Session:  a.session,
		StateDir: filepath.Join(state, "transfers", fmt.Sprintf("%x", name[:8])),
		// A server that refuses connections gets as long as a silent one.
		Patience:  cmp.Or(a.TargetFlags.Timeout, transfer.DefaultPatience),
		Observer:  observer,
		InProcess: target.Local != "",
	}, nil
}
