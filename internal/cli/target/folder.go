package target

import (
	"context"
	"errors"
	"syscall"

	"github.com/calternal/calternal/internal/failure"
	"github.com/calternal/calternal/internal/server"
)

// OpenFolder opens a data folder, and announces one that it had to create. The
// caller closes it.
func (r *Resolver) OpenFolder(ctx context.Context, dir string, options server.Options) (*server.Server, error) {
	folder, err := server.Open(ctx, dir, options)
	switch {
	case errors.Is(err, server.ErrNoData):
		return nil, failure.New(failure.NotFound, "there is no data folder at %s", dir).
			WithHint("check the path; only a write or 'calternal serve' creates a data folder")
	case errors.Is(err, server.ErrForeign):
		return nil, failure.New(failure.Usage, "%s is not a data folder, and holds other files", dir).
			WithHint("name a data folder, or a new or empty folder")
	case errors.Is(err, syscall.ENOTDIR):
		return nil, failure.New(failure.Usage, "%s is not a folder", dir).
			WithHint("name a data folder, or a new or empty folder")
	case errors.Is(err, server.ErrNewer):
		return nil, failure.New(failure.Failed, "the data folder %s was written by a newer calternal", dir).
			WithHint("upgrade calternal")
	case server.Hint(err) != "":
		return nil, failure.New(failure.Unavailable, "%w", err).WithHint("%s", server.Hint(err))
	case err != nil:
		return nil, err
	}
	if folder.Created() {
		r.notify("created a data folder at %s", dir)
	}
	return folder, nil
}
