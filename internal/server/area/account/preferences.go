package account

import (
	"net/http"

	"github.com/calternal/calternal/internal/server/api"
	"github.com/calternal/calternal/internal/server/service/preferences"
	"github.com/calternal/calternal/internal/server/storage/store"
)

// PreferencesArea is the routes for what a user chooses for their Home. Only a
// time zone that every machine reads alike can be stored.
func PreferencesArea() api.Area {
	const path = "/api/v1/preferences"
	return api.Area{Name: "preferences", Help: "Your Home's time zone", Routes: []api.Route{
		api.JSON(api.Op{ID: "get_preferences", Verb: "get", Method: http.MethodGet, Path: path,
			Help: "Show your preferences"}, getPreferences),
		api.JSON(api.Op{ID: "update_preferences", Verb: "update", Method: http.MethodPatch, Path: path,
			Help: "Change your preferences", Description: "Those that you do not name stay as they are."}, updatePreferences),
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

// If-Match is optional: a patch replaces only the values that it names.
type preferencesInput struct {
	ETag string `header:"If-Match" doc:"Change nothing unless this is still the etag" example:"1-5d41402abc"`
	Body PreferencesPatch
}

func getPreferences(c *api.Call, _ *struct{}) (Preferences, error) {
	chosen, err := preferences.Load(c.Home)
	if err != nil {
		return Preferences{}, err
	}
	return showPreferences(c, chosen)
}

func updatePreferences(c *api.Call, in *preferencesInput) (Preferences, error) {
	chosen, err := preferences.Load(c.Home)
	if err == nil && in.ETag != "" {
		err = store.Match("preferences", etag(c, chosen), in.ETag)
	}
	if err == nil && in.Body.TimeZone != nil {
		chosen, err = preferences.ChooseZone(c.Home, chosen, *in.Body.TimeZone)
	}
	if err != nil {
		return Preferences{}, err
	}
	return showPreferences(c, chosen)
}

func showPreferences(c *api.Call, chosen preferences.Chosen) (Preferences, error) {
	loc, err := chosen.Zone()
	if err != nil {
		return Preferences{}, err
	}
	tag := etag(c, chosen)
	c.Header.Set("ETag", tag)
	return Preferences{TimeZone: loc.String(), TimeZoneChosen: chosen.TimeZone != "", ETag: tag, Revision: chosen.Revision}, nil
}

func etag(c *api.Call, chosen preferences.Chosen) string {
	return c.Tx.ETag("preferences/"+c.Caller.User.ID, chosen.Revision)
}
