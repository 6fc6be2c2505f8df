// Package preferences stores each user's settings for their Home. A Home always has
// a time zone with an IANA name, whether or not one was chosen.
package preferences

import (
	"errors"
	"time"

	"github.com/calternal/calternal/internal/format/dates"
	"github.com/calternal/calternal/internal/server/fault"
	"github.com/calternal/calternal/internal/server/storage/store"
	"github.com/calternal/calternal/internal/server/storage/tree"
)

// Chosen holds a user's preferences.
type Chosen struct {
	// TimeZone is empty while the Home follows the server's machine.
	TimeZone string
	Revision int64
}

// Load returns the preferences of the Home's user.
func Load(home *tree.Home) (Chosen, error) {
	chosen, err := store.One(home.Tx, func(c *Chosen) []any { return []any{&c.TimeZone, &c.Revision} },
		"SELECT time_zone, revision FROM preferences WHERE user = ?", home.Reach.User)
	if errors.Is(err, store.ErrNoRows) {
		return Chosen{Revision: 1}, nil
	}
	return chosen, err
}

// Zone is the chosen zone, or else that of the server's machine.
func (c Chosen) Zone() (*time.Location, error) {
	if c.TimeZone == "" {
		return dates.MachineZone(), nil
	}
	return Named(c.TimeZone)
}

// Named is like dates.Zone, but returns its error as a fault.
func Named(name string) (*time.Location, error) {
	loc, err := dates.Zone(name)
	if err != nil {
		return nil, fault.Invalidf("%v", err)
	}
	return loc, nil
}

// Zone is the zone that override names or, if that is empty, the Home's.
func Zone(home *tree.Home, override string) (*time.Location, error) {
	if override != "" {
		return Named(override)
	}
	chosen, err := Load(home)
	if err != nil {
		return nil, err
	}
	return chosen.Zone()
}

// ChooseZone stores the named zone as the revision after chosen. An empty name
// clears it, and the same name changes nothing.
func ChooseZone(home *tree.Home, chosen Chosen, name string) (Chosen, error) {
	if name != "" {
		loc, err := Named(name)
		if err != nil {
			return chosen, err
		}
		name = loc.String()
	}
	if name == chosen.TimeZone {
		return chosen, nil
	}
	chosen = Chosen{TimeZone: name, Revision: chosen.Revision + 1}
	err := home.Tx.Exec("REPLACE INTO preferences (user, time_zone, revision) VALUES (?, ?, ?)", home.Reach.User, name, chosen.Revision)
	if err != nil {
		return chosen, err
	}
	return chosen, home.Log(tree.Change{Kind: "preferences", ID: "preferences", Revision: chosen.Revision})
}
