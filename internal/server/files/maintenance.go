package files

import (
	"context"
	"encoding/json"
	"errors"
	"time"

	"github.com/calternal/calternal/internal/server/api"
	"github.com/calternal/calternal/internal/server/jobs"
)

const maintenanceJob = "maintenance"

// Maintenance is the job that runs the other areas' steps and then reclaims
// space. It runs daily, and after a purge. A step that fails stops no other.
func Maintenance(b *api.Backend, steps []func(context.Context, *api.Backend) error) jobs.Kind {
	return jobs.Kind{Name: maintenanceJob, Every: 24 * time.Hour, Run: func(ctx context.Context, _ json.RawMessage) (err error) {
		for _, step := range steps {
			err = errors.Join(err, step(ctx, b))
		}
		return errors.Join(err, b.Tree.Reclaim(ctx, b.Store), b.Store.ScrubIndex(ctx))
	}}
}
