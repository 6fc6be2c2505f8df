// Package preferences has the routes for what a user chooses for their Home.
//
// The time zone in force is always shown, with whether it was chosen, and only
// a zone that every machine reads alike can be stored.
package preferences

import (
	"net/http"

	"github.com/calternal/calternal/internal/server/api"
	"github.com/calternal/calternal/internal/server/prefs"
	"github.com/calternal/calternal/internal/server/store"
)

// Area is the preferences routes.
func Area() api.Area {
	const path = "/api/v1/preferences"
	return api.Area{Name: "preferences", Help: "Your Home's time zone", Routes: []api.Route{
		api.JSON(api.Op{ID: "get_preferences", Verb: "get", Method: http.MethodGet, Path: path,
			Help: "Show your preferences"}, get),
		api.JSON(api.Op{ID: "update_preferences", Verb: "update", Method: http.MethodPatch, Path: path,
			Help: "Change your preferences", Description: "Those that you do not name stay as they are."}, update),
	}}
}

// Preferences is what is in force for a Home.
type Preferences struct {
	TimeZone       string `json:"time_zone" doc:"The IANA zone of days, and of times that name no zone"`
	TimeZoneChosen bool   `json:"time_zone_chosen" doc:"False while the Home follows the server's machine"`
	ETag           string `json:"etag" doc:"For If-Match"`
	Revision       int64  `json:"revision"`
}

// PreferencesPatch is the preferences to change.
type PreferencesPatch struct { //nolint:revive // The type's name is its schema's.
	TimeZone *string `json:"time_zone,omitempty" maxLength:"100" doc:"An IANA or Windows name. Empty follows the server's machine" example:"Europe/Berlin"`
}

// If-Match is optional: a patch names whole values, so it undoes nothing unseen.
type updateInput struct {
	ETag string `header:"If-Match" doc:"Change nothing unless this is still the etag" example:"1-5d41402abc"`
	Body PreferencesPatch
}

func get(c *api.Call, _ *struct{}) (Preferences, error) {
	chosen, err := prefs.Load(c.Home)
	if err != nil {
		return Preferences{}, err
	}
	return show(c, chosen)
}

func update(c *api.Call, in *updateInput) (Preferences, error) {
	chosen, err := prefs.Load(c.Home)
	if err == nil && in.ETag != "" {
		err = store.Match("preferences", etag(c, chosen), in.ETag)
	}
	if err == nil && in.Body.TimeZone != nil {
		chosen, err = prefs.ChooseZone(c.Home, chosen, *in.Body.TimeZone)
	}
	if err != nil {
		return Preferences{}, err
	}
	return show(c, chosen)
}

func show(c *api.Call, chosen prefs.Chosen) (Preferences, error) {
	loc, err := chosen.Zone()
	if err != nil {
		return Preferences{}, err
	}
	tag := etag(c, chosen)
	c.Header.Set("ETag", tag)
	return Preferences{TimeZone: loc.String(), TimeZoneChosen: chosen.TimeZone != "", ETag: tag, Revision: chosen.Revision}, nil
}

func etag(c *api.Call, chosen prefs.Chosen) string {
	return c.Tx.ETag("preferences/"+c.Caller.User.ID, chosen.Revision)
}
