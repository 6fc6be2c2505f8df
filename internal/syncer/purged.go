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

// purged returns the paths of the synced files that steps would take from this
// computer although the server no longer has them, even in its Trash. The log
// cannot tell: a purge adds nothing to it.
func (p *pass) purged(ctx context.Context, steps []plan.Step) (map[string]bool, error) {
	// Content names the files, since a step's path may be spelled anew.
	going := map[string]bool{}
	for i := range steps {
		if s := &steps[i]; (s.Op == plan.DeleteLocal || s.Op == plan.Download) && s.Local != nil && !s.Local.Folder {
			going[s.Local.Hash] = true
		}
	}
	if len(going) == 0 {
		return nil, nil
	}
	missing := map[string]string{}
	for i := range p.base {
		if row := &p.base[i]; going[row.Hash] {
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

// dropTrashed takes what is in the folder's Trash out of paths, which is by ID.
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

// spare plans again as if purged files had never been synced, so that each is
// sent as new, or kept as a conflict copy if another has taken its name.
func (p *pass) spare(in plan.Input, purged map[string]bool) plan.Plan {
	tell := p.tell
	p.tell = func(item Item) {
		item.Purged = item.Action == Upload && purged[item.Path]
		tell(item)
	}
	in.Base = slices.DeleteFunc(slices.Clone(in.Base), func(row plan.Synced) bool { return purged[row.Path] })
	return plan.Make(in)
}
