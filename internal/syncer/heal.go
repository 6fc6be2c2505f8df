package syncer

import (
	"cmp"
	"context"
	"path/filepath"
	"strings"
	"sync"

	"github.com/calternal/calternal/internal/invoke"
	"github.com/calternal/calternal/internal/registry"
	"github.com/calternal/calternal/internal/syncer/plan"
	"github.com/calternal/calternal/internal/transfer"
)

// damagedFiles returns the files in the folder that the server knows to be damaged, one
// for each content, by its hash.
func (r remote) damagedFiles(ctx context.Context) (map[string]transfer.File, error) {
	files := map[string]transfer.File{}
	return files, r.Persist(ctx, func() error {
		for file, err := range invoke.Items[transfer.File](ctx, r.Session, "list_files", registry.Values{"folder": r.folder, "recursive": true, "damaged": true}) {
			if err != nil {
				return err
			}
			files[file.SHA256] = file
		}
		return nil
	})
}

// heal sends the server each damaged content that this computer has a good copy of, under
// any name. It runs before the plan, which may replace that copy, and changes no revision.
// What it cannot heal stays in p.damaged.
func (p *pass) heal(ctx context.Context) error {
	if len(p.damaged) == 0 {
		return nil
	}
	good := map[string]*plan.Local{}
	for i, local := range p.local.Local {
		if _, wanted := p.damaged[local.Hash]; wanted {
			good[local.Hash] = &p.local.Local[i]
		}
	}
	var uploads []transfer.Upload
	hashes := map[string]string{}
	for hash, local := range good {
		file := p.damaged[hash]
		hashes[file.Path] = hash
		uploads = append(uploads, transfer.Upload{
			Local: filepath.Join(p.Pair.Local, cmp.Or(local.Name, local.Path)), Remote: file.Path, Replaces: file.ETag, Size: file.Size,
			Base: transfer.Content{SHA256: hash, Size: file.Size}, Heals: true,
		})
	}

	var mu sync.Mutex
	done := func(outcome transfer.Outcome) {
		mu.Lock()
		defer mu.Unlock()
		item := Item{Action: Heal, Path: strings.TrimPrefix(outcome.Remote, p.remote.prefix), Size: outcome.Size, Err: outcome.Err}
		if item.Err != nil {
			p.failures = append(p.failures, item)
			return
		}
		delete(p.damaged, hashes[outcome.Remote])
		p.emit(item)
	}
	client := *p.remote.Client
	client.Observer = outcomeObserver{client.Observer, done}
	for _, item := range uploads {
		var err error
		if p.options.DryRun {
			done(transfer.Outcome{Remote: item.Remote, Size: item.Size})
		} else {
			err = client.Upload(ctx, func(_ context.Context, send func(transfer.Upload) error) error { return send(item) }, transfer.UploadOptions{})
		}
		// A server that has no room for it can still take part in the rest of the run.
		if transfer.RefusalCode(err) == "storage_full" {
			done(transfer.Outcome{Remote: item.Remote, Size: item.Size, Err: err})
		} else if err != nil {
			return err
		}
	}
	return nil
}
