// Package agentgrant checks an agent's grants, its owner's App settings and its
// conversations.
//
// Knowing a resource's ID is never enough: an agent needs a grant, direct or
// through a Space, and without one the resource looks missing. Grants are read in
// the transaction of the call, so a revocation takes effect at once. A caller who
// reaches the whole Home needs no grant. The calling area must still check that the
// resource belongs to the user.
package agentgrant

import (
	"slices"

	"github.com/calternal/calternal/internal/server/access/auth"
	"github.com/calternal/calternal/internal/server/fault"
	"github.com/calternal/calternal/internal/server/field"
	"github.com/calternal/calternal/internal/server/storage/store"
	"github.com/calternal/calternal/internal/server/storage/tree"
)

// Role is what a grant lets an agent do.
type Role string

// The Roles. An editor may also read.
const (
	Viewer Role = "viewer"
	Editor Role = "editor"
)

// maxNotebooks keeps the condition on an agent's folders within what SQLite compiles.
const maxNotebooks = 500

// Require refuses a caller who lacks role on the resource of this kind and ID.
func Require(home *tree.Home, kind, id string, role Role) error {
	if home.Reach.Whole {
		return nil
	}
	held, err := store.All(home.Tx, store.Column[Role], "SELECT role FROM agent_access WHERE agent = ? AND kind = ? AND resource = ?", home.Reach.Agent, kind, id)
	switch {
	case err != nil:
		return err
	case len(held) == 0:
		return Missing(kind, id)
	case role != Viewer && !slices.Contains(held, Editor):
		return fault.New(fault.Forbidden, "read_only", "the agent may only view this %s", Noun(kind)).
			Hint("its owner can run 'calternal agent grant' with --role editor")
	}
	return nil
}

// Missing is the one error for a resource that does not exist and for one that
// was not granted.
func Missing(kind, id string) error { return fault.Missing("no %s has the ID %q", Noun(kind), id) }

// Noun is what a resource of the family kind is called.
func Noun(kind string) string {
	switch kind {
	case "kanban":
		return "board"
	case "note":
		return "notebook"
	case "sheet":
		return "workbook"
	case "slide":
		return "deck"
	case "image_project":
		return "image project"
	}
	return kind
}

// Where selects the rows whose idColumn names a resource that the caller may view.
func Where(home *tree.Home, kind, idColumn string) store.Where {
	if home.Reach.Whole {
		return store.Cond("TRUE")
	}
	return store.Cond(idColumn+" IN (SELECT resource FROM agent_access WHERE agent = ? AND kind = ?)", home.Reach.Agent, kind)
}

// Created installs the App of a new resource, and makes the agent that created
// it, if one did, its editor.
func Created(home *tree.Home, kind, id string) error {
	err := home.Tx.Exec(`INSERT INTO apps (user, kind, state) VALUES (?, ?, ?)
		ON CONFLICT DO UPDATE SET state = excluded.state WHERE state = ?`, home.Reach.User, kind, Enabled, Available)
	if err != nil || home.Reach.Agent == 0 {
		return err
	}
	return Grant(home.Tx, home.Reach.Agent, kind, id, Editor)
}

// Grant gives the agent with this key a role on a resource, in place of any that
// it had directly.
func Grant(tx *store.Tx, agent int64, kind, id string, role Role) error {
	err := tx.Exec("INSERT OR REPLACE INTO agent_grants (agent, kind, resource, role) VALUES (?, ?, ?, ?)", agent, kind, id, role)
	if err != nil || kind != "note" {
		return err
	}
	return CheckNotebooks(tx, agent)
}

// CheckNotebooks refuses a change that left the agent with this key too many notebooks.
func CheckNotebooks(tx *store.Tx, agent int64) error {
	count, err := store.Value[int](tx, "SELECT count(DISTINCT resource) FROM agent_access WHERE agent = ? AND kind = 'note'", agent)
	if err == nil && count > maxNotebooks {
		return fault.New(fault.Conflict, "limit_reached", "an agent can reach at most %d notebooks", maxNotebooks).
			Hint("revoke some with 'calternal agent revoke'")
	}
	return err
}

// Forget ends every grant of a resource that is gone for good.
func Forget(tx *store.Tx, kind, id string) error {
	if err := tx.Exec("DELETE FROM agent_grants WHERE kind = ? AND resource = ?", kind, id); err != nil {
		return err
	}
	return tx.Exec("DELETE FROM space_resources WHERE kind = ? AND resource = ?", kind, id)
}

// Owned returns an agent of the user with this key, by its ID or its name.
// Another user's looks missing.
func Owned(tx *store.Tx, user int64, name string) (auth.Agent, error) {
	found, err := store.ByIDOrName(tx, (*auth.Agent).Fields, "SELECT "+auth.AgentColumns+" FROM agents a",
		store.Cond("a.user = ?", user), "a.id", "a.name", field.Canonical(name))
	return found, store.OrElse(err, fault.Missing("you have no agent with the name or ID %.100q", name).Hint("see 'calternal agent list'"))
}
