package main

import (
	"encoding/json"
	"errors"
	"maps"
	"net/http"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/calternal/calternal/internal/registry"
)

// authorization shows that a surface gives a member nothing of the owner's. It
// takes its actions from the registry, so a new one is checked automatically.
func authorization(s *script) {
	owner := apiSurface{s.user}
	note := s.setUp("create_note", object{"body": object{"title": "Private", "body": "Only for the owner.\n"}})
	invitation := s.setUp("create_invitation", object{"body": object{"name": "invited"}})
	account := s.setUp("get_account", object{})
	member := s.setUp("create_user", object{"body": object{"name": "member", "role": "member"}})
	state := func() (results []string) {
		asOwner := func(id string, input any) (gjson.Result, error) { return s.send(owner, id, input) }
		for _, id := range []string{"list_users", "list_invitations", "list_outbound_addresses", "get_server_switches", "list_notes"} {
			results = append(results, s.via(asOwner, id, object{}).Raw)
		}
		for _, id := range []string{"get_note", "list_note_revisions", "list_block_reminders"} {
			results = append(results, s.via(asOwner, id, object{"path": object{"id": note.Get("id").Str}}).Raw)
		}
		return results
	}
	s.user = &user{home: s.user.home, name: "member", token: member.Get("token").Str}
	// Without this, a surface that works for nobody would pass.
	own := s.do("create_note", object{"body": object{"title": "Own"}})
	s.do("get_note", object{"path": object{"id": own.Get("id").Str}})

	before := state()
	for _, id := range slices.Sorted(maps.Keys(s.actions)) {
		switch action := s.actions[id]; {
		case !slices.Contains(action.Surfaces, s.name):
		case strings.HasPrefix(action.Path, "/api/v1/notes/{id}"):
			s.refuse(id, exampleFor(action, note), http.StatusNotFound)
		case action.Authority != registry.AuthorityAdmin && !slices.Contains(action.Scopes, registry.ScopeAdmin):
		case action.Area == "invitations":
			s.forbid(id, exampleFor(action, invitation))
		default:
			s.forbid(id, exampleFor(action, account.Get("user")))
		}
	}
	for i, after := range state() {
		s.want(after == before[i], "the member changed %s into %s", before[i], after)
	}
}

// exampleFor returns the action's example, with the ID and ETag of something real.
func exampleFor(action *registry.Action, target gjson.Result) registry.Input {
	in := action.Example
	in.Path, in.Headers = maps.Clone(in.Path), maps.Clone(in.Headers)
	if in.Path["id"] != nil {
		in.Path["id"] = json.RawMessage(target.Get("id").Raw)
	}
	if in.Headers["If-Match"] != nil {
		in.Headers["If-Match"] = json.RawMessage(target.Get("etag").Raw)
	}
	return in
}

// forbid makes a call that must meet a 403. A surface that lists tools must
// not list this one, and then need not pass the call on.
func (s *script) forbid(id string, input any) {
	if s.name == registry.SurfaceAPI || s.name == registry.SurfaceCLI {
		s.refuse(id, input, http.StatusForbidden)
	} else if s.ok() {
		_, err := s.call(id, input)
		s.want(errors.Is(err, errNotOffered), "%s is offered to a member; calling it gave: %v", id, err)
		r, answered := errors.AsType[*refusal](err)
		s.want(!answered || r.status == http.StatusForbidden, "%w; want status 403", err)
	}
}
