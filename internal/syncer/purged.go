package syncer

import (
	"context"
	"slices"

	"golang.org/x/sync/errgroup"

	"github.com/calternal/calternal/internal/invoke"
	"github.com/calternal/calternal/internal/registry"
	"github.com/calternal/calternal/internal/syncer/plan"
	"github.com/calternal/calternal/internal/transfer"
)

// purged returns the paths of the synced files that steps would delete or overwrite
// locally although the server no longer has them, even in its Trash. The change log
// does not show this, since a permanent deletion adds nothing to it.
func (p *pass) purged(ctx context.Context, steps []plan.Step) (map[string]bool, error) {
	// Files are matched by hash, since a step's path may have changed case.
	deleting := map[string]bool{}
	for i := range steps {
		if s := &steps[i]; (s.Op == plan.DeleteLocal || s.Op == plan.Download) && s.Local != nil && !s.Local.Folder {
			deleting[s.Local.Hash] = true
		}
	}
	if len(deleting) == 0 {
		return nil, nil
	}
	missing := map[string]string{}
	for i := range p.base {
		if row := &p.base[i]; deleting[row.Hash] {
			missing[row.ID] = row.Path
		}
	}
	for i := range p.view.rows {
		delete(missing, p.view.rows[i].ID)
	}
	if len(missing) > fewFiles {
		if err := p.remote.dropTrashed(ctx, missing); err != nil {
			return nil, err
		}
	}
	return p.remote.lacks(ctx, missing)
}

// dropTrashed removes from paths, which is keyed by ID, the items that are in the
// Trash.
func (r remote) dropTrashed(ctx context.Context, paths map[string]string) error {
	return r.Persist(ctx, func() error {
		for file, err := range invoke.Items[transfer.File](ctx, r.Session, "list_trash", registry.Values{"folder": r.folder, "recursive": true}) {
			if delete(paths, file.ID); err != nil || len(paths) == 0 {
				return err
			}
		}
		return nil
	})
}

// lacks asks for each ID, and returns the paths of those that are nowhere in the Home.
func (r remote) lacks(ctx context.Context, paths map[string]string) (map[string]bool, error) {
	gone := make(chan string, len(paths))
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(requestsAtOnce)
	for id, path := range paths {
		group.Go(func() error {
			_, err := transfer.Read[transfer.File](ctx, r.Client, "get_file", registry.Values{"id": id})
			if transfer.ServerLacks(err) {
				gone <- path
				return nil
			}
			return err
		})
	}
	err := group.Wait()
	close(gone)
	lacking := map[string]bool{}
	for path := range gone {
		lacking[path] = true
	}
	return lacking, err
}

// replanWithout plans again as if the purged files had never been synced, so that each
// is uploaded as new, or kept as a conflict copy if another file has its name.
func (p *pass) replanWithout(in plan.Input, purged map[string]bool) plan.Plan {
	emit := p.emit
	p.emit = func(item Item) {
		item.Purged = item.Action == Upload && purged[item.Path]
		emit(item)
	}
	in.Base = slices.DeleteFunc(slices.Clone(in.Base), func(row plan.Synced) bool { return purged[row.Path] })
	return plan.Make(in)
}
