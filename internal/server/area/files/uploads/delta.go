package uploads

import (
	"cmp"
	"errors"
	"io"
	"strconv"

	"github.com/calternal/calternal/internal/format/delta"
	"github.com/calternal/calternal/internal/server/api"
	"github.com/calternal/calternal/internal/server/fault"
	"github.com/calternal/calternal/internal/server/storage/blob"
	"github.com/calternal/calternal/internal/server/storage/quota"
	"github.com/calternal/calternal/internal/server/storage/tree"
)

// patch describes an upload whose bytes are a delta.
type patch struct {
	// base and result are SHA-256s, and size is the result's.
	base, result string
	size         int64
}

// patchOf returns nil for the metadata of a whole file.
func patchOf(metadata string) (*patch, error) {
	values, err := metadataValues(metadata)
	if err != nil || values["patch"] == "" {
		return nil, err
	}
	p := &patch{base: values["base"], result: values["sha256"]}
	p.size, err = strconv.ParseInt(values["size"], 10, 64)
	if err != nil || p.size < 0 || p.size > delta.MaxSize || p.base == "" || p.result == "" || values["path"] != "" {
		return nil, fault.Invalidf("with the key patch, Upload-Metadata needs base, sha256 and a size of at most 1 TiB, and no path")
	}
	return p, nil
}

// deltaMemory covers the longest list of operations.
const deltaMemory = 32 << 20

const unusableCode = "delta_unusable"

func errUnusable(reason string) error {
	return fault.New(fault.Invalid, unusableCode, "the delta cannot be used, so nothing was stored: %s", reason).Hint("upload the whole file")
}

func isUnusable(err error) bool {
	refusal, ok := errors.AsType[*fault.Error](err)
	return ok && refusal.Code == unusableCode
}

// findBase looks in history too, so a delta that lost a race can still get another path.
func (p *patch) findBase(home *tree.Home) (tree.Item, error) {
	base, found, err := home.Holding(p.base)
	if err == nil && !found {
		err = errUnusable("your Home does not have its base")
	}
	return base, err
}

// admitDelta refuses a delta that is bound to fail. Since a few bytes can name a huge
// result, the growth must fit as if it were all new.
func (u *upload) admitDelta(c *api.Call) error {
	p, err := patchOf(u.metadata)
	if p == nil {
		return err
	}
	base, err := p.findBase(c.Home)
	growth := p.size - base.Content.Size
	if err != nil || growth <= 0 {
		return err
	}
	usage, err := quota.Of(c.Tx, c.Home.Reach.User)
	if err != nil {
		return err
	}
	return cmp.Or(usage.Fits(growth), requireRoom(c, u.id, growth))
}

// stage applies the delta in part, and accepts only the result that the client named.
func (p *patch) stage(c *api.Call, part blob.Part, info blob.Info) (content tree.Content, _ error) {
	var base tree.Item
	err := c.Home.Peek(func(home *tree.Home) (err error) {
		base, err = p.findBase(home)
		return err
	})
	if err != nil {
		return content, err
	}
	if info.Size == 0 {
		return content, errUnusable("it is empty")
	}
	if err := c.Tx.Need(deltaMemory); err != nil {
		return content, err
	}
	file, _, err := part.Open(info)
	if err != nil {
		return content, err
	}
	defer file.Close()
	ops, literals, err := delta.Decode(io.NewSectionReader(file, 0, info.Size), base.Content.Size)
	copied, literal := delta.Sizes(ops)
	if err != nil || copied+literal != p.size {
		return content, errUnusable("it is malformed, or its result has another size")
	}
	if err = c.Tx.Room(literal); err == nil {
		content, err = c.Home.StageDelta(base, ops, literalReader{literals})
	}
	switch {
	case fault.Is(err, fault.StorageFull):
		// Its new bytes are on the disk up to three times meanwhile, so the whole file may still fit.
		err = errUnusable("the disk has no room to apply it")
	case fault.Is(err, fault.Damaged):
		err = errUnusable("its base is damaged")
	case fault.Is(err, fault.Invalid):
		err = errUnusable("it is malformed")
	case err == nil && content.Hash != p.result:
		err = errUnusable("its result has another SHA-256")
	}
	return content, err
}

// literalReader blames the delta, and not the server, for bytes that do not decompress.
type literalReader struct{ io.Reader }

func (r literalReader) Read(p []byte) (int, error) {
	n, err := r.Reader.Read(p)
	if err != nil && !errors.Is(err, io.EOF) {
		err = fault.Invalidf("%v", err)
	}
	return n, err
}
