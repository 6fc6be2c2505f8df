package admin_test

import (
	"testing"

	"github.com/calternal/calternal/internal/server/access/auth"
	"github.com/calternal/calternal/internal/testkit/servertest"
)

type body = servertest.JSON

const users, account, switches = "/api/v1/users", "/api/v1/account", "/api/v1/admin/switches"

// addUser creates a user, and returns their client and address.
func addUser(s *servertest.Server, name, role string) (servertest.Client, string) {
	created := s.Do("POST", users, body{"name": name, "role": role}).Want(201)
	return s.As(created.Text("token")), users + "/" + created.Text("user.id")
}

func TestChangesToAUserHoldFromTheirNextRequest(t *testing.T) {
	s := servertest.Start(t)
	admin, uri := addUser(s, "admin", "admin")
	admin.Do("POST", "/api/v1/notes", body{"title": "Plan", "body": "12345"}).Want(201)

	s.Do("PUT", uri+"/name", body{"name": "OWNER"}).Fails(409, "name_taken")
	s.Do("PUT", uri+"/name", body{"name": "owner "}).Fails(409, "name_taken")
	s.Do("PUT", users+"/missing/name", body{"name": "guest"}).Fails(404, "not_found")
	s.Do("PUT", uri+"/name", body{"name": "Admin"}).Want(200).Has("name", "Admin")
	s.Do("PUT", uri+"/quota", body{"bytes": 0}).Want(200).Has("quota_bytes", "0")
	admin.Get(users).Has("items.#.name", `["Admin","owner"]`).Has("items.#.used_bytes", "[5,0]").Has("items.#.quota_bytes", "[0,null]")

	s.Do("PUT", uri+"/role", body{"role": "member"}).Want(200).Has("role", "member")
	admin.Do("GET", users, nil).Fails(403, "forbidden")

	s.Do("POST", uri+"/disable", nil).Want(200).Has("disabled", "true")
	admin.Do("GET", "/api/v1/notes", nil).Fails(401, "user_disabled")
	s.Do("POST", uri+"/enable", nil).Want(200).Has("disabled", "false")
	admin.Get("/api/v1/notes").Has("items.#.title", `["Plan"]`)
}

func TestNobodyDemotesTheOwnerOrPromotesThemselves(t *testing.T) {
	s := servertest.Start(t)
	admin, self := addUser(s, "admin", "admin")
	owner := users + "/" + s.Get(account).Text("user.id")
	s.Do("PUT", self+"/quota", body{"bytes": 10}).Want(200)
	before := s.Get(users).Body

	for _, caller := range []servertest.Client{admin, s.Client} {
		caller.Do("PUT", owner+"/role", body{"role": "member"}).Fails(403, "forbidden")
		caller.Do("POST", owner+"/disable", nil).Fails(403, "forbidden")
		caller.Do("PUT", self+"/role", body{"role": "owner"}).Fails(422, "invalid_input")
	}
	admin.Do("PUT", owner+"/name", body{"name": "former"}).Fails(403, "forbidden")
	admin.Do("PUT", owner+"/quota", body{"bytes": 0}).Fails(403, "forbidden")
	admin.Do("PUT", self+"/quota", body{"bytes": 11}).Fails(403, "forbidden")
	admin.Do("DELETE", self+"/quota", nil).Fails(403, "forbidden")
	admin.Do("POST", self+"/disable", nil).Fails(403, "forbidden")
	admin.Do("GET", "/api/v1/admin/backup", nil).Fails(403, "forbidden")

	s.Advance(auth.FreshFor)
	s.Do("PUT", self+"/role", body{"role": "member"}).Fails(403, "fresh_auth_required")
	s.Do("GET", "/api/v1/admin/backup", nil).Fails(403, "fresh_auth_required")
	if after := s.Get(users).Body; after != before {
		t.Errorf("refused requests changed the users from %s to %s", before, after)
	}
}

func TestAServerSwitchBindsEveryone(t *testing.T) {
	s := servertest.Start(t)
	member, _ := addUser(s, "member", "member")
	s.Do("PATCH", switches, body{"mcp": false}).Want(200)
	s.Get(switches).Has("[api,cli,mcp,webmcp]", "[true,true,false,true]")
	s.Do("PATCH", switches, body{"api": false}).Want(200).Has("mcp", "false")
	member.Do("GET", account, nil).Fails(403, "switched_off")
}
