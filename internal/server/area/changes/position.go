package changes

import (
	"fmt"
	"strconv"
	"strings"

	"github.com/calternal/calternal/internal/server/api"
	"github.com/calternal/calternal/internal/server/fault"
)

// ChangePresent is the current end of the log.
type ChangePresent struct {
	ChangePosition
	Checkpoint string `json:"checkpoint" doc:"Send it as since, to learn what has happened meanwhile"`
	History    string `json:"history,omitempty" enum:"whole,pruned,other" doc:"With since: whether every later change is kept, or some are too old, or it is from another server or user or from before a restore"`
	Pending    int64  `json:"pending,omitempty" doc:"With since: how many changes of files and folders came after it"`
	Damaged    bool   `json:"damaged,omitempty" doc:"Whether the folder holds a file that is known to be damaged, which is not a change"`
}

type positionInput struct {
	InFolder
	Since string `query:"since" maxLength:"200" doc:"An earlier checkpoint for this folder"`
}

func position(c *api.Call, in *positionInput) (now ChangePresent, err error) {
	v, err := in.view(c)
	if err != nil {
		return now, err
	}
	now.Cursor = v.cursor(v.last)
	if now.Damaged, err = v.home.HoldsDamage(v.folder); err != nil {
		return now, err
	}
	if now.Checkpoint, err = v.checkpoint(v.last); err != nil || in.Since == "" {
		return now, err
	}
	parts := strings.Split(in.Since, ".")
	seq, err := strconv.ParseInt(parts[0], 10, 64)
	if err != nil || len(parts) != 3 {
		return now, fault.Invalidf("%.80q is not a checkpoint", in.Since).Hint("get one with 'calternal action changes position'")
	}
	then, err := v.checkpoint(seq)
	switch {
	case err != nil:
	case parts[1] != v.identity() || seq > v.last || seq > v.first && then != in.Since:
		now.History = "other"
	case seq < v.first:
		now.History = "pruned"
	default:
		now.History = "whole"
		now.Pending, err = v.home.CountItemChanges(v.folder, seq)
	}
	return now, err
}

// checkpoint returns SEQ.IDENTITY.ROW. Unlike a cursor, it includes a digest of the
// change at seq, so it also detects an older copy of the data folder that was put
// back and has since grown past seq.
func (v view) checkpoint(seq int64) (string, error) {
	row, err := v.home.ChangeAt(seq)
	return fmt.Sprintf("%d.%s.%s", seq, v.identity(), digest(row)), err
}

// identity changes with the epoch and the user, and with a scope that shows
// only a part of the folder: the rest must not read as deleted.
func (v view) identity() string {
	if v.home.Reach.Includes(v.folder) {
		return v.history
	}
	return v.history + v.filter
}
