package admin

import (
	"io"

	"github.com/calternal/calternal/internal/server/api"
	"github.com/calternal/calternal/internal/server/auth"
	"github.com/calternal/calternal/internal/server/backup"
)

const (
	backupType = "application/x-tar"
	// recheckBytes is how much of a backup goes out after its credential has ended.
	recheckBytes = 1 << 20
)

func downloadBackup(x *api.Exchange, _ *struct{}) error {
	if x.Caller.User.Role != auth.Owner {
		return forbidden("only the owner can take a backup, since it holds every Home")
	}
	snapshot, err := backup.Take(x.Request.Context(), x.Store)
	if err != nil {
		return err
	}
	defer snapshot.Close()
	x.Writer.Header().Set("Cache-Control", "no-store")
	return snapshot.Stream(&authorized{x: x, w: x.Attachment("calternal-backup.tar", backupType)})
}

// authorized writes for as long as the caller's credential holds.
type authorized struct {
	x         *api.Exchange
	w         io.Writer
	unchecked int
}

func (a *authorized) Write(p []byte) (int, error) {
	if a.unchecked += len(p); a.unchecked > recheckBytes {
		if err := a.x.Snapshot(a.x.Reauthorize); err != nil {
			return 0, err
		}
		a.unchecked = 0
	}
	return a.w.Write(p)
}
