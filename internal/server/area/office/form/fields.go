package form

import (
	"cmp"
	"slices"
	"strings"

	"github.com/calternal/calternal/internal/server/api"
	"github.com/calternal/calternal/internal/server/area/office"
	"github.com/calternal/calternal/internal/server/fault"
	"github.com/calternal/calternal/internal/server/field"
	"github.com/calternal/calternal/internal/server/storage/store"
)

const maxFields = 100

// The types of field.
const (
	typeText       = "text"
	typeParagraph  = "paragraph"
	typeNumber     = "number"
	typeEmail      = "email"
	typeDate       = "date"
	typeChoice     = "choice"
	typeCheckboxes = "checkboxes"
)

// Questions is a form's content.
type Questions struct {
	Description string     `json:"description"`
	Fields      []Question `json:"fields"`
}

// Question is one field of a form.
type Question struct {
	Key      string   `json:"key,omitempty" maxLength:"64" doc:"Names it in responses; made up if not given"`
	Label    string   `json:"label" minLength:"1" maxLength:"500" doc:"What it asks" example:"Your name"`
	Type     string   `json:"type,omitempty" enum:"text,paragraph,number,email,date,choice,checkboxes" doc:"text if not given"`
	Required bool     `json:"required,omitempty" doc:"It must be answered"`
	Options  []string `json:"options,omitempty" maxItems:"100" doc:"For choice and checkboxes"`
}

// check validates the questions and fills in their defaults.
func (q *Questions) check() error {
	if len(q.Fields) > maxFields {
		return office.ErrLimit("fields", maxFields)
	}
	q.Fields = append([]Question{}, q.Fields...)
	for i := range q.Fields {
		question := &q.Fields[i]
		if err := question.check(); err != nil {
			return err
		}
		if slices.ContainsFunc(q.Fields[:i], func(other Question) bool { return other.Key == question.Key }) {
			return fault.Invalidf("two fields have the key %q", question.Key).Hint("change one, or leave it out")
		}
	}
	return nil
}

func (q *Question) check() (err error) {
	q.Key, q.Type = cmp.Or(q.Key, store.NewID()), cmp.Or(q.Type, typeText)
	if err := office.Identifier("key", q.Key); err != nil {
		return err
	}
	if q.Label, err = field.Line("label", q.Label); err != nil {
		return err
	}
	if chosen := q.Type == typeChoice || q.Type == typeCheckboxes; chosen != (len(q.Options) > 0) {
		return fault.Invalidf("the field %q is of type %s and has %d options", q.Label, q.Type, len(q.Options)).
			Hint("give options to choice and checkboxes, and to no other type")
	}
	for i := range q.Options {
		if q.Options[i], err = field.Line("option", q.Options[i]); err != nil {
			return err
		}
		if slices.Contains(q.Options[:i], q.Options[i]) {
			return fault.Invalidf("the field %q has the option %.60q twice", q.Label, q.Options[i])
		}
	}
	return nil
}

// Changes is the part of a body that sets the content of a form.
type Changes struct {
	Description *string    `json:"description,omitempty" maxLength:"10000" doc:"Plain text above the fields" example:"Tell us by Friday"`
	Fields      []Question `json:"fields,omitempty" maxItems:"100" doc:"All of its fields, in order"`
}

func (f Changes) apply(q *Questions) {
	if f.Description != nil {
		q.Description = strings.TrimSpace(*f.Description)
	}
	if f.Fields != nil {
		q.Fields = f.Fields
	}
}

type (
	newForm struct {
		office.Naming
		Changes
	}
	formUpdate struct {
		Changes
		office.Replacing
	}
	newFormField struct {
		Question
		office.Expecting
	}
)

func create(c *api.Call, in *struct{ Body newForm }) (Form, error) {
	var questions Questions
	in.Body.apply(&questions)
	r, err := forms().Create(c, in.Body.Name, questions)
	return show(c, r, err)
}

func update(c *api.Call, in *struct {
	office.ByID
	Body formUpdate
}) (Form, error) {
	r, err := forms().Edit(c, in.ID, in.Body.ExpectedVersion, func(w *office.Whole[Questions]) error {
		in.Body.apply(&w.Content)
		return nil
	})
	return show(c, r, err)
}

func addField(c *api.Call, in *struct {
	office.ByID
	Body newFormField
}) (Form, error) {
	r, err := forms().Edit(c, in.ID, in.Body.ExpectedVersion, func(w *office.Whole[Questions]) error {
		w.Content.Fields = append(w.Content.Fields, in.Body.Question)
		return nil
	})
	return show(c, r, err)
}
