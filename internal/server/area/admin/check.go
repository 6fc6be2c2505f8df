package admin

import (
	"errors"
	"slices"

	"github.com/calternal/calternal/internal/format/damage"
	"github.com/calternal/calternal/internal/server/access/auth"
	"github.com/calternal/calternal/internal/server/api"
	"github.com/calternal/calternal/internal/server/fault"
	"github.com/calternal/calternal/internal/server/storage/blob"
	"github.com/calternal/calternal/internal/server/storage/check"
	"github.com/calternal/calternal/internal/server/storage/jobs"
	"github.com/calternal/calternal/internal/server/storage/tree"
)

func checker(b *api.Backend) check.Checker { return check.Checker{Data: b.Store, Tree: b.Tree} }

func checkJob(b *api.Backend) jobs.Kind { return checker(b).Job(b.Log) }

func mayCheck(caller *auth.Caller) error {
	if caller.User.Role != auth.Owner {
		return forbidden("only the owner can check the storage, since that names files in every Home")
	}
	return nil
}

func checkStorage(x *api.Exchange, _ *struct{}) (check.Checked, error) {
	if err := mayCheck(x.Caller); err != nil {
		return check.Checked{}, err
	}
	return checker(x.Backend).Run(x.Request.Context())
}

func getFindings(c *api.Call, _ *struct{}) (check.Findings, error) {
	if err := mayCheck(c.Caller); err != nil {
		return check.Findings{}, err
	}
	return check.Known(c.Tx)
}

type repairInput struct {
	SHA256 string `path:"sha256" pattern:"^[0-9a-f]{64}$" example:"9f86d081884c7d659a2feaa0c55ad015a3bf4f1b2b0b822cd15d6c15b0f00a08" doc:"The hash of a damaged content"`
}

// repairContent ignores what is not known to be damaged, so it tells nothing of other content.
func repairContent(x *api.Exchange, in *repairInput) (findings check.Findings, err error) {
	if err := mayCheck(x.Caller); err != nil {
		return findings, err
	}
	look := func(c *api.Call) (err error) {
		findings, err = check.Known(c.Tx)
		return err
	}
	if err := x.Snapshot(look); err != nil {
		return findings, err
	}
	i := slices.IndexFunc(findings.Damaged, func(item damage.AffectedFile) bool { return item.SHA256 == in.SHA256 })
	if i < 0 {
		return findings, nil
	}
	content := tree.Content{Info: blob.Info{Hash: in.SHA256, Size: findings.Damaged[i].Size}}
	if err = x.Store.Room(content.Size); err == nil {
		err = x.Tree.Heal(x.Request.Context(), x.Store, content, x.Request.Body)
	}
	if errors.Is(err, tree.ErrWrongBytes) {
		return findings, fault.Invalidf("%v", err)
	} else if err != nil {
		return findings, err
	}
	err = x.Snapshot(look)
	return findings, err
}
