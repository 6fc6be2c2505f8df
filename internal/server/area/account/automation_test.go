package account_test

import (
	"strings"
	"testing"
	"time"

	"github.com/tidwall/gjson"

	"github.com/calternal/calternal/internal/server/access/auth"
	"github.com/calternal/calternal/internal/testkit/servertest"
)

const (
	ownGrant = "/automation/v1/grant"
	denied   = "AUTHORIZATION_DENIED"
	day      = 24 * time.Hour
)

// serverWithCollections has a folder and a calendar of its own name each, and one of each named Both.
func serverWithCollections(t *testing.T) *servertest.Server {
	s := servertest.Start(t)
	for _, folder := range []string{"Team", "Both", "tasks"} {
		s.Do("POST", notes, body{"folder": folder, "title": "Plan"}).Want(201)
	}
	for _, name := range []string{"Work", "Both", `A\B`} {
		s.Do("POST", "/api/v1/calendars", body{"name": name}).Want(201)
	}
	return s
}

func TestAutomationTokenReadsFor90DaysByDefault(t *testing.T) {
	s := serverWithCollections(t)
	created := s.Do("POST", tokens, body{"name": "bot", "collections": []string{"/Team/", "work", "Team", "tasks:all", "folder:Both", `A\B`}}).Want(201).
		Has("kind", "automation").Has("read_only", "true").Has("scopes", `["calendar:read","documents:read"]`).
		Has("collections.#.name", `["/Team","Work","tasks","/Both","A\\B"]`)
	s.Get(tokens).Has(`items.#(kind=="automation").collections`, created.Text("collections"))
	bot := s.As(created.Text("token"))
	bot.Get(ownGrant).Has("credential.id", created.Text("id")).Has("credential.collections", created.Text("collections"))
	s.Advance(89 * day)
	bot.Get(ownGrant)
	s.Advance(2 * day)
	bot.Do("GET", ownGrant, nil).Fails(401, denied)
}

func TestUnclearGrantsAreRefused(t *testing.T) {
	s := serverWithCollections(t)
	for _, c := range []struct {
		scopes, collections []string
		says                string
	}{
		{nil, []string{""}, "whole Home"},
		{nil, []string{"/"}, "whole Home"},
		{nil, []string{"folder:"}, "whole Home"},
		{nil, []string{"Team/.."}, ".. part"},
		{nil, []string{"Team", "Nothing"}, "no folder or calendar"},
		{nil, []string{"Team/Plan.md"}, "no folder or calendar"},
		{nil, []string{"calendar:Team"}, "no folder or calendar"},
		{nil, []string{"Both"}, "calendar:Both"},
		{nil, []string{"tasks"}, "tasks:all"},
		{nil, []string{}, "collections"},
		{[]string{"documents:read"}, nil, "needs a folder"},
		{[]string{"data", "calendar:read"}, nil, "cannot hold the data scope"},
		{[]string{"data"}, []string{"Team"}, "cannot hold the data scope"},
		{[]string{"documents:read", "account"}, []string{"Team"}, "cannot hold the account scope"},
		{[]string{"documents:read", "calendar:read"}, []string{"Team"}, "needs a calendar"},
		{[]string{"documents:write"}, []string{"Team", "Work"}, "add --scope calendar:read"},
	} {
		wanted := body{"name": "bot"}
		for name, list := range map[string][]string{"scopes": c.scopes, "collections": c.collections} {
			if list != nil {
				wanted[name] = list
			}
		}
		if reply := s.Do("POST", tokens, wanted); reply.Status/100 != 4 || !strings.Contains(reply.Body, c.says) {
			t.Errorf("%v: got %d %s, want a refusal that says %q", wanted, reply.Status, reply.Body, c.says)
		}
	}
	s.Get(credentials+"?kind=automation").Has("items.#", "0")
}

func TestOnlyOnesOwnDataCanBeGranted(t *testing.T) {
	s := serverWithCollections(t)
	for _, name := range []string{"Team", "Nothing"} {
		s.As(s.Mint("account")).Do("POST", tokens, body{"name": "bot", "collections": []string{name}}).Fails(403, "insufficient_scope")
	}
	member, calendar := s.Member("member"), s.Get("/api/v1/calendars").Text("items.0.id")
	for _, name := range []string{"Team", calendar} {
		member.Do("POST", tokens, body{"name": "bot", "collections": []string{name}}).Want(404)
	}
}

func TestEveryCombinationOfScopesOpensJustItsRoutes(t *testing.T) {
	s := serverWithCollections(t)
	routes := []struct{ scope, collection, method, uri string }{
		{"documents:read", "Team", "GET", "/automation/v1/documents"},
		{"documents:write", "Team", "POST", "/automation/v1/previews"},
		{"calendar:read", "Work", "GET", "/automation/v1/calendar-occurrences"},
	}
	for held := 1; held < 1<<len(routes); held++ {
		var scopes, collections []string
		for i, r := range routes {
			if held>>i&1 == 1 {
				scopes, collections = append(scopes, r.scope), append(collections, r.collection)
			}
		}
		bot := s.Automation(collections, scopes...)
		for i, r := range routes {
			if reply := bot.Do(r.method, r.uri, nil); (reply.Text("error.code") != denied) != (held>>i&1 == 1) || reply.Status == 404 {
				t.Errorf("%v on %s: %d %s", scopes, r.uri, reply.Status, reply.Body)
			}
		}
	}
}

func TestAutomationRoutesTakeNothingElse(t *testing.T) {
	s := serverWithCollections(t)
	bot := s.Automation([]string{"Team"})
	for _, other := range []servertest.Client{s.Client, s.AppPassword(false), s.SignedIn(auth.KindSession)} {
		other.Do("GET", ownGrant, nil).Fails(403, denied)
	}
	for _, malformed := range []string{"", "cal_auto_", bot.Token + "x", strings.Replace(bot.Token, "auto_", "", 1)} {
		s.As(malformed).Do("GET", ownGrant, nil).Fails(401, denied)
	}
	s.As("").Do("GET", ownGrant, nil, "Authorization", basic(bot.Token)).Fails(401, denied)
	bot.Do("POST", tokens, body{"name": "sibling", "collections": []string{"Team"}}).Fails(403, "forbidden")
}

func TestRotationKeepsAllButTheSecret(t *testing.T) {
	s := serverWithCollections(t)
	old := s.Automation([]string{"Team", "Work"})
	before := old.Get(ownGrant)
	rotate := tokens + "/" + before.Text("credential.id") + "/rotate"
	bot := s.As(s.Do("POST", rotate, body{}).Want(200).Has("collections.#", "2").Text("token"))
	bot.Get(ownGrant).Has("credential", before.Text("credential"))
	old.Do("GET", ownGrant, nil).Fails(401, denied)

	s.Advance(91 * day)
	s.Do("POST", rotate, body{}).Fails(403, "fresh_auth_required")
	owner := s.As(s.Mint("data", "account"))
	owner.Do("POST", rotate, body{}).Fails(422, "invalid_input")
	s.As(owner.Do("POST", rotate, body{"expires_in_days": 1}).Want(200).Text("token")).Get(ownGrant)
}

func TestRotationGainsNoAuthority(t *testing.T) {
	s := servertest.Start(t)
	rotate := func(c servertest.Client) string {
		return tokens + "/" + c.Get(account).Text("credential.id") + "/rotate"
	}
	brief := s.Do("POST", tokens, body{"name": "brief", "scopes": []string{"data", "account"}, "expires_in_days": 1}).Want(201)
	caller := s.As(brief.Text("token"))
	caller.Do("POST", rotate(s.Client), body{}).Fails(403, "insufficient_scope")
	for _, other := range []servertest.Client{s.SignedIn(auth.KindSession), s.AppPassword(false), s.Member("member")} {
		s.Do("POST", rotate(other), body{}).Want(404)
	}
	rotated := caller.Do("POST", rotate(s.As(s.Mint("data"))), body{}).Want(200)
	if got, want := gjson.Get(rotated.Body, "expires_at").Time(), gjson.Get(brief.Body, "expires_at").Time(); got.IsZero() || got.After(want) {
		t.Errorf("it ends at %v, after its maker's %v", got, want)
	}
}

func TestAGrantFollowsItsFolderAndNotItsName(t *testing.T) {
	s := serverWithCollections(t)
	bot := s.Automation([]string{"Team"})
	sees := func(paths string) {
		t.Helper()
		bot.Get("/automation/v1/documents").Has("items.#.path", paths)
	}
	const files = "/api/v1/files/"
	id := s.Get(files + "stat/Team").Text("id")
	change := func(method, uri string, in any) {
		t.Helper()
		if reply := s.Do(method, files+uri, in, "If-Match", s.Get(files+"items/"+id).Text("etag")); reply.Status/100 != 2 {
			t.Fatalf("%s %s: %d %s", method, uri, reply.Status, reply.Body)
		}
	}
	change("POST", "items/"+id+"/move", body{"to": "Crew"})
	s.Do("POST", notes, body{"folder": "Team", "title": "Secret"}).Want(201)
	sees(`["/Crew/Plan.md"]`)

	change("DELETE", "items/"+id, nil)
	sees(`[]`)
	bot.Get(ownGrant).Has("credential.collections", "[]")
	s.Get(tokens).Has(`items.#(kind=="automation").collections.0.trashed`, "true")
	change("POST", "items/"+id+"/restore", body{})
	sees(`["/Crew/Plan.md"]`)

	change("DELETE", "items/"+id, nil)
	secret := s.Do("POST", notes, body{"folder": "Crew", "title": "Secret"}).Want(201).Text("id")
	bot.Do("GET", "/automation/v1/documents/"+secret, nil).Fails(404, "NOT_FOUND")
	change("DELETE", "trash/"+id, nil)
	sees(`[]`)
	s.Get(tokens).Has(`items.#(kind=="automation").collections`, "")
}

func TestAPageOfTokensFitsAReplyWithTheirCollections(t *testing.T) {
	s := servertest.Start(t)
	var folders []string
	for letter := range 20 {
		folders = append(folders, strings.Repeat(strings.Repeat(string(rune('a'+letter)), 250)+"/", 4))
		s.Do("POST", "/api/v1/files/folders", body{"path": folders[letter]}).Want(200)
	}
	for range 52 {
		s.Automation(folders)
	}
	if page := s.Get(tokens + "?limit=1000"); len(page.Body) > 1<<20 || page.Text("next_cursor") == "" {
		t.Errorf("a page has %d bytes, and the cursor %q", len(page.Body), page.Text("next_cursor"))
	}
}
