package backupdir

import (
	"context"
	"crypto/sha256"
	"errors"
	"io"
	"runtime"
	"sync"

	"golang.org/x/sync/errgroup"
)

// verifier reads chunks on every core. Its results are ready once its group has ended.
type verifier struct {
	ctx      context.Context
	group    errgroup.Group
	readers  sync.Pool
	progress Progress

	mu      sync.Mutex
	damaged []ID
	intact  []File
}

func (a *adder) verifier(ctx context.Context) *verifier {
	v := &verifier{ctx: ctx, progress: a.progress}
	v.readers.New = func() any { return &chunkReader{Folder: a.Folder} }
	v.group.SetLimit(min(runtime.GOMAXPROCS(0), 4))
	return v
}

func (v *verifier) chunks(ids []ID) {
	for _, id := range ids {
		v.group.Go(func() error {
			_, err := v.read(id, io.Discard)
			return err
		})
	}
}

func (v *verifier) file(file File) {
	v.progress.Expect(file.Size)
	v.group.Go(func() error {
		sum, whole := sha256.New(), true
		for _, id := range file.Chunks {
			size, err := v.read(id, sum)
			if err != nil {
				return err
			}
			whole = whole && size > 0
			v.progress.Advance(int64(size))
		}
		if !whole {
			return nil
		}
		if ID(sum.Sum(nil)) != file.Hash {
			return errBadReply
		}
		v.mu.Lock()
		defer v.mu.Unlock()
		v.intact = append(v.intact, file)
		return nil
	})
}

// read copies a chunk to w and returns its size, which is 0 if it is damaged.
func (v *verifier) read(id ID, w io.Writer) (int, error) {
	if err := v.ctx.Err(); err != nil {
		return 0, err
	}
	r := v.readers.Get().(*chunkReader)
	defer v.readers.Put(r)
	data, err := r.read(id)
	if errors.Is(err, ErrDamaged) {
		v.mu.Lock()
		defer v.mu.Unlock()
		v.damaged = append(v.damaged, id)
		return 0, nil
	} else if err != nil {
		return 0, err
	}
	return w.Write(data)
}
