package form

import (
	"cmp"
	"reflect"
	"strings"

	"github.com/calternal/calternal/internal/server/access/agentgrant"
	"github.com/calternal/calternal/internal/server/access/auth"
	"github.com/calternal/calternal/internal/server/api"
	"github.com/calternal/calternal/internal/server/area/office"
	"github.com/calternal/calternal/internal/server/fault"
	"github.com/calternal/calternal/internal/server/storage/store"
)

// Form is a form as those who may read it see it.
type Form struct {
	office.Resource
	Content     Questions `json:"content"`
	Status      string    `json:"status" enum:"draft,published,closed"`
	Link        string    `json:"link,omitempty" doc:"Its public page; after the server's address, unless it has a public URL"`
	Unpublished bool      `json:"unpublishedChanges" doc:"The public page shows an earlier name or content"`
}

// publication is what a public page shows.
type publication struct {
	form   int64
	token  string
	closed bool
	name   string
	Questions
}

const selectPublication = "SELECT p.form, p.token, p.closed, p.name, p.questions FROM form_publications p "

func (p *publication) fields() []any {
	return []any{&p.form, &p.token, &p.closed, &p.name, store.JSON(&p.Questions)}
}

// publicationOf returns a form's publication. Its token is empty if the form is a
// draft.
func publicationOf(tx *store.Tx, r office.Resource) (publication, error) {
	p, err := store.One(tx, (*publication).fields, selectPublication+"WHERE p.form = ?", r.Key)
	return p, store.OrElse(err, nil)
}

// opened returns the publication with this token, if it accepts responses now.
func opened(tx *store.Tx, token string) (publication, error) {
	p, err := store.One(tx, (*publication).fields, selectPublication+`JOIN office_resources r ON r.key = p.form JOIN users u ON u.key = r.user
		WHERE p.token = ? AND NOT r.archived AND NOT u.disabled`, token)
	if err == nil && p.closed {
		return publication{}, fault.New(fault.Conflict, "form_closed", "this form no longer takes responses")
	}
	return p, store.OrElse(err, fault.Missing("this form is unknown, or no longer published").Hint("ask its owner for a new link"))
}

// show builds the reply for r, or passes on the error of the step that produced r.
func show(c *api.Call, r office.Resource, failed error) (f Form, err error) {
	if failed != nil {
		return f, failed
	}
	f = Form{Resource: r, Status: "draft"}
	if f.Content, err = forms().Content(c.Tx, r); err != nil {
		return f, err
	}
	p, err := publicationOf(c.Tx, r)
	if err != nil || p.token == "" {
		return f, err
	}
	f.Status, f.Unpublished = "published", p.name != r.Name || !reflect.DeepEqual(p.Questions, f.Content)
	if p.closed {
		f.Status = "closed"
	}
	// The link allows responding, so a viewer does not get it. In a dry run it would
	// lead nowhere.
	if !c.DryRun && agentgrant.Require(c.Home, forms().Kind, r.ID, agentgrant.Editor) == nil {
		f.Link = PagePath + p.token
		if base := c.Backend().PublicURL; base != nil {
			f.Link = strings.TrimSuffix(base.String(), "/") + f.Link
		}
	}
	return f, nil
}

func get(c *api.Call, in *office.ByID) (Form, error) {
	r, err := forms().Find(c, in.ID)
	return show(c, r, err)
}

// publish keeps the link of a form that has one.
func publish(c *api.Call, in *struct {
	office.ByID
	Body *office.Expecting
}) (Form, error) {
	r, err := forms().Edit(c, in.ID, cmp.Or(in.Body, &office.Expecting{}).ExpectedVersion, func(w *office.Whole[Questions]) error {
		if len(w.Content.Fields) == 0 {
			return fault.New(fault.Conflict, "form_empty", "the form has no fields").Hint("add one first")
		}
		return c.Tx.Exec(`INSERT INTO form_publications VALUES (?, ?, 0, ?, ?)
			ON CONFLICT (form) DO UPDATE SET closed = 0, name = excluded.name, questions = excluded.questions`,
			w.Key, auth.NewSecret(), w.Name, store.JSON(&w.Content))
	})
	return show(c, r, err)
}

// setClosed needs no approval, because it never makes anything new public.
func setClosed(closed bool) func(*api.Call, *office.ByID) (Form, error) {
	return func(c *api.Call, in *office.ByID) (Form, error) {
		return republish(c, in.ID, "UPDATE form_publications SET closed = ?2 WHERE form = ?1", closed)
	}
}

func unpublish(c *api.Call, in *office.ByID) (Form, error) {
	return republish(c, in.ID, "DELETE FROM form_publications WHERE form = ?1")
}

// republish runs a statement on a form's publication. The statement's first
// parameter is the form's key.
func republish(c *api.Call, id, statement string, more ...any) (Form, error) {
	r, err := forms().Writable(c.Home, id, 0)
	if err != nil {
		return Form{}, err
	}
	changed, err := c.Tx.Count(statement, append([]any{r.Key}, more...)...)
	if err != nil {
		return Form{}, err
	}
	if changed == 0 {
		return Form{}, fault.New(fault.Conflict, "not_published", "the form is a draft").Hint("publish it first")
	}
	r, err = forms().Touch(c, r)
	return show(c, r, err)
}
