package files

import (
	"net/http"

	"github.com/calternal/calternal/internal/server/api"
	"github.com/calternal/calternal/internal/server/fault"
	"github.com/calternal/calternal/internal/server/storage/jobs"
	"github.com/calternal/calternal/internal/server/storage/quota"
	"github.com/calternal/calternal/internal/server/storage/tree"
)

// retentionRoutes decide how long history is kept.
func retentionRoutes() []api.Route {
	const retention = "/api/v1/files/retention"
	return []api.Route{
		api.JSON(api.Op{ID: "get_retention", Verb: "get-retention", Method: http.MethodGet, Path: retention,
			Help: "Show how long earlier revisions are kept"}, getRetention),
		api.JSON(api.Op{ID: "set_retention", Verb: "set-retention", Method: http.MethodPut, Path: retention, Frees: true,
			Help: "Choose how long earlier revisions are kept",
			Description: "Between all_days and days, a file keeps one revision for each hour of the last week, each day of the last 90, " +
				"and each week before that. A shorter retention drops revisions for good."}, setRetention),
		api.JSON(api.Op{ID: "drop_history", Verb: "drop-history", Method: http.MethodPost, Path: "/api/v1/files/drop-history", Frees: true,
			Help:        "Drop the earlier revisions of a file, or of all in a folder",
			Description: "The files stay as they are, in the Trash too. This cannot be undone."}, dropHistory),
	}
}

// Retention is how long a revision is kept after it was replaced.
type Retention struct {
	Days    int `json:"days" doc:"No revision is kept for longer"`
	AllDays int `json:"all_days" doc:"Every revision is kept for this long"`
}

func getRetention(c *api.Call, _ *struct{}) (Retention, error) {
	chosen, err := c.Home.Retention()
	return Retention(chosen), err
}

func setRetention(c *api.Call, in *struct {
	Body struct {
		Days    int `json:"days" minimum:"1" maximum:"36500" doc:"Keep no revision for longer after it was replaced" example:"365"`
		AllDays int `json:"all_days,omitempty" minimum:"1" maximum:"36500" doc:"Keep every revision for this long; as it is now if left out, up to days"`
	}
}) (Retention, error) {
	chosen := tree.Retention(in.Body)
	if chosen.AllDays > chosen.Days {
		return Retention{}, fault.Invalidf("all_days is %d, which is more than the %d of days", chosen.AllDays, chosen.Days)
	}
	if chosen.AllDays == 0 {
		old, err := c.Home.Retention()
		if err != nil {
			return Retention{}, err
		}
		chosen.AllDays = min(old.AllDays, chosen.Days)
	}
	if err := c.Home.SetRetention(chosen); err != nil {
		return Retention{}, err
	}
	return Retention(chosen), jobs.Enqueue(c.Tx, jobs.Maintenance, nil)
}

// DroppedHistory is what dropping history has freed.
type DroppedHistory struct {
	Revisions  int   `json:"revisions" doc:"How many were dropped"`
	FreedBytes int64 `json:"freed_bytes" doc:"Of your quota"`
}

func dropHistory(c *api.Call, in *struct {
	Body struct {
		Path     string `json:"path" minLength:"1" doc:"A file or folder; / is the whole Home" example:"Projects"`
		KeepDays int    `json:"keep_days,omitempty" minimum:"0" maximum:"36500" doc:"Keep the revisions that were replaced within this many days"`
	}
}) (dropped DroppedHistory, err error) {
	path, err := tree.ParsePath(in.Body.Path)
	if err != nil {
		return dropped, err
	}
	// A mistyped path must not read as one that has no history.
	if path != tree.Root {
		if _, err := c.Home.Stat(path); err != nil {
			return dropped, err
		}
	}
	before, err := quota.Of(c.Tx, c.Home.Reach.User)
	if err != nil {
		return dropped, err
	}
	if dropped.Revisions, err = c.Home.DropHistory(path, c.Tx.Now().AddDate(0, 0, -in.Body.KeepDays)); err != nil || dropped.Revisions == 0 {
		return dropped, err
	}
	after, err := quota.Of(c.Tx, c.Home.Reach.User)
	if err != nil {
		return dropped, err
	}
	dropped.FreedBytes = before.Used - after.Used
	return dropped, jobs.Enqueue(c.Tx, jobs.Maintenance, jobs.AfterPurge)
}
