package notes

import (
	"errors"

	"github.com/calternal/calternal/internal/markdown"
	"github.com/calternal/calternal/internal/server/api"
	"github.com/calternal/calternal/internal/server/fault"
	"github.com/calternal/calternal/internal/server/tree"
)

// NotePropertiesPatch names the properties to change.
type NotePropertiesPatch struct {
	Properties Properties `json:"properties" doc:"New values by name; null removes one"`
}

func create(c *api.Call, in *struct {
	Body struct {
		Title      string     `json:"title" minLength:"1" doc:"Becomes the file's name" example:"Plan"`
		Body       string     `json:"body,omitempty" doc:"Markdown" example:"First line"`
		Folder     string     `json:"folder,omitempty" doc:"Where to put it; missing folders are created"`
		Properties Properties `json:"properties,omitzero" doc:"Its frontmatter"`
	}
}) (Note, error) {
	folder, err := tree.ParsePath(in.Body.Folder)
	if err != nil {
		return Note{}, err
	}
	path, err := titled(folder, in.Body.Title)
	if err != nil {
		return Note{}, err
	}
	data, err := markdown.Parse(nil).SetBody(in.Body.Body)
	if patch := in.Body.Properties.RawMessage; err == nil && patch != nil {
		data, err = markdown.Parse(data).SetProperties(patch)
	}
	if err != nil {
		return Note{}, explain(err)
	}
	content, err := c.Home.Stage(data)
	if err != nil {
		return Note{}, err
	}
	return changed(c)(c.Home.Create(path, content, c.Tx.Now()))
}

func updateBody(c *api.Call, in *struct {
	Current
	Body struct {
		Body string `json:"body" doc:"Markdown, without frontmatter" example:"Second draft"`
	}
}) (Note, error) {
	return edit(c, in.Current, func(d markdown.Document) ([]byte, error) { return d.SetBody(in.Body.Body) })
}

func appendText(c *api.Call, in *struct {
	Current
	Body struct {
		Text    string `json:"text" minLength:"1" doc:"Markdown to add" example:"Buy nails"`
		Heading string `json:"heading,omitempty" minLength:"1" doc:"Add to this section: 'Buy', '## Buy' or 'Shed > Buy'"`
	}
}) (Note, error) {
	return edit(c, in.Current, func(d markdown.Document) ([]byte, error) { return d.Append(in.Body.Text, in.Body.Heading) })
}

func setProperties(c *api.Call, in *struct {
	Current
	Body NotePropertiesPatch
}) (Note, error) {
	return edit(c, in.Current, func(d markdown.Document) ([]byte, error) { return d.SetProperties(in.Body.Properties.RawMessage) })
}

// edit splices and stages with no lock held. Replace then checks the revision
// again, so an edit made meanwhile is a conflict.
func edit(c *api.Call, note Current, splice func(markdown.Document) ([]byte, error)) (Note, error) {
	var document markdown.Document
	err := c.Home.Peek(func(home *tree.Home) error {
		item, err := home.Note(note.ID)
		if err != nil {
			return err
		}
		if err := home.Match(item, note.ETag); err != nil {
			return err
		}
		document, err = parse(home, item.Content)
		return err
	})
	if err != nil {
		return Note{}, err
	}
	data, err := splice(document)
	if err != nil {
		return Note{}, explain(err)
	}
	if len(data) > maxSize {
		return Note{}, errTooLarge()
	}
	content, err := c.Home.Stage(data)
	if err != nil {
		return Note{}, err
	}
	return changed(c)(c.Home.Replace(note.ID, note.ETag, content, c.Tx.Now()))
}

// explain gives a code to each reason for which a splice is refused.
func explain(err error) error {
	if heading, ok := errors.AsType[*markdown.HeadingError](err); ok {
		code := "heading_not_found"
		if heading.Ambiguous {
			code = "heading_ambiguous"
		}
		return fault.New(fault.Invalid, code, "%v", err).With("candidates", heading.Candidates)
	}
	if errors.Is(err, markdown.ErrMalformed) {
		return fault.New(fault.Invalid, "malformed_note", "%v", err)
	}
	return fault.Invalidf("%v", err)
}
