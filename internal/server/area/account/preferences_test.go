package account_test

import (
	"net/http"
	"runtime"
	"testing"

	"github.com/calternal/calternal/internal/testkit/servertest"
)

const path = "/api/v1/preferences"

func choose(c servertest.Client, zone string, headers ...string) servertest.Reply {
	return c.Do(http.MethodPatch, path, servertest.JSON{"time_zone": zone}, headers...)
}

func TestZoneFollowsTheMachineUntilChosen(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("Windows has no TZ")
	}
	t.Setenv("TZ", "Asia/Tokyo")
	s := servertest.Start(t)
	member := s.Member("member")
	s.Get(path).Has("time_zone", "Asia/Tokyo").Has("time_zone_chosen", "false")
	choose(s.Client, "W. Europe Standard Time").Want(http.StatusOK)
	s.Get(path).Has("time_zone", "Europe/Berlin").Has("time_zone_chosen", "true")
	member.Get(path).Has("time_zone", "Asia/Tokyo")
	choose(s.Client, "").Want(http.StatusOK).Has("time_zone", "Asia/Tokyo").Has("time_zone_chosen", "false")
}

func TestOnlyARealChangeIsARevision(t *testing.T) {
	s := servertest.Start(t)
	first := s.Get(path).Text("etag")
	choose(s.Client, "America/Denver", "If-Match", first).Want(http.StatusOK).Has("revision", "2")

	choose(s.Client, "America/Denver").Want(http.StatusOK)
	s.Do(http.MethodPatch, path, servertest.JSON{}).Want(http.StatusOK)
	choose(s.Client, "UTC", "If-Match", first).Fails(http.StatusPreconditionFailed, "stale_revision")
	choose(s.Client, "PST").Fails(http.StatusUnprocessableEntity, "invalid_input")
	s.Get(path).Has("time_zone", "America/Denver").Has("revision", "2")
}
