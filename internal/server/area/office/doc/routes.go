// Package doc has the routes for docs, each a title and Markdown content.
//
// Content is kept byte for byte, and is replaced only against the version that
// its writer read.
package doc

import (
	"bytes"
	"net/http"
	"strings"

	"github.com/calternal/calternal/internal/server/api"
	"github.com/calternal/calternal/internal/server/area/office"
	"github.com/calternal/calternal/internal/server/fault"
	"github.com/calternal/calternal/internal/server/field"
)

func docs() office.Family[string] {
	return office.Family[string]{Kind: "doc", Noun: "doc", Path: "/api/v1/docs", Formats: []office.Format[string]{{Extension: "md", Write: markdown}}}
}

// Area returns the doc routes.
func Area() api.Area {
	f := docs()
	return api.Area{Name: "doc", Help: "Docs: a title and Markdown content", Routes: f.Routes(
		api.JSON(f.CreateOp(), create),
		api.JSON(f.GetOp(), get),
		api.JSON(api.Op{ID: "update_doc", Verb: "update", Method: http.MethodPatch, Path: f.Path + "/{id}",
			Help: "Replace a doc's title, content or both"}, update),
		api.JSON(api.Op{ID: "append_doc", Verb: "append", Method: http.MethodPost, Path: f.Path + "/{id}/append",
			Help: "Add a paragraph at the end of a doc"}, appendText),
	)}
}

type newDoc struct {
	Title   string `json:"title" minLength:"1" maxLength:"200" doc:"Its title, which is its name" example:"Plan"`
	Content string `json:"content,omitempty" doc:"Markdown"`
}

func create(c *api.Call, in *struct{ Body newDoc }) (office.Resource, error) {
	return docs().Create(c, in.Body.Title, in.Body.Content)
}

// Doc is a doc with its content.
type Doc struct {
	office.Resource
	Title   string `json:"title" doc:"The same as name"`
	Content string `json:"content"`
}

func get(c *api.Call, in *office.ByID) (Doc, error) {
	w, err := docs().Read(c, in.ID)
	return Doc{Resource: w.Resource, Title: w.Name, Content: w.Content}, err
}

type docChange struct {
	Title   *string `json:"title,omitempty" minLength:"1" maxLength:"200" doc:"Its new title" example:"Plan"`
	Content *string `json:"content,omitempty" doc:"Markdown, in place of all that is there"`
	office.Replacing
}

type updateInput struct {
	office.ByID
	Body docChange
}

func update(c *api.Call, in *updateInput) (office.Resource, error) {
	return docs().Edit(c, in.ID, in.Body.ExpectedVersion, func(w *office.Whole[string]) error {
		if in.Body.Title == nil && in.Body.Content == nil {
			return fault.Invalidf("there is nothing to change").Hint("give a title or content")
		}
		field.Set(&w.Name, in.Body.Title)
		field.Set(&w.Content, in.Body.Content)
		return nil
	})
}

type docAddition struct {
	Content string `json:"content" minLength:"1" doc:"Markdown" example:"One more thing."`
	office.Expecting
}

type appendInput struct {
	office.ByID
	Body docAddition
}

func appendText(c *api.Call, in *appendInput) (office.Resource, error) {
	return docs().Edit(c, in.ID, in.Body.ExpectedVersion, func(w *office.Whole[string]) error {
		newline := "\n"
		if strings.Contains(w.Content, "\r\n") {
			newline = "\r\n"
		}
		for w.Content != "" && !strings.HasSuffix(w.Content, newline+newline) {
			w.Content += newline
		}
		w.Content += in.Body.Content
		return nil
	})
}

// markdown puts the title first, unless the content opens with a title of its own
// or with front matter, which works only at the very start.
func markdown(_ *api.Call, w office.Whole[string], file *bytes.Buffer) error {
	content := strings.TrimPrefix(w.Content, "\ufeff")
	if !strings.HasPrefix(content, "# ") && !strings.HasPrefix(content, "---") {
		file.WriteString("# " + office.MarkdownText(w.Name) + "\n\n")
	}
	file.WriteString(content)
	return nil
}
