package approvals

import (
	"context"

	"github.com/calternal/calternal/internal/server/api"
	"github.com/calternal/calternal/internal/server/approval"
	"github.com/calternal/calternal/internal/server/gateway"
	"github.com/calternal/calternal/internal/server/idempotency"
	"github.com/calternal/calternal/internal/server/store"
)

// Prune erases what expired requests asked for, and forgets old idempotency keys
// and audit rows.
func Prune(ctx context.Context, backend *api.Backend) error {
	return backend.Store.Write(ctx, func(tx *store.Tx) error {
		if err := approval.Prune(tx); err != nil {
			return err
		}
		if err := gateway.Prune(tx); err != nil {
			return err
		}
		return idempotency.Prune(tx)
	})
}
