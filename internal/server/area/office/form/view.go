package form

import (
	"cmp"
	"fmt"
	"html"
	"net/url"
	"slices"
	"strings"

	"github.com/calternal/calternal/internal/server/api"
	"github.com/calternal/calternal/internal/server/storage/store"
)

// view is one state of a public page. With no publication it is only a message.
type view struct {
	publication
	// given holds the values of a refused response, so that the page can fill them in
	// again.
	given    url.Values
	problem  *api.Problem
	received bool
}

// markup builds a page, and escapes every value that goes into it.
type markup struct{ strings.Builder }

func (m *markup) add(format string, values ...string) {
	escaped := make([]any, len(values))
	for i, value := range values {
		escaped[i] = html.EscapeString(strings.ToValidUTF8(value, "\uFFFD"))
	}
	fmt.Fprintf(m, format, escaped...)
}

func (v view) render() string {
	var m markup
	m.add(`<!doctype html>
<html lang="en">
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>%s</title>
<link rel="icon" href="../assets/icon.svg">
<link rel="stylesheet" href="../assets/style.css">
<main><section class="card panel public">
<h1 dir="auto">%[1]s</h1>
`, cmp.Or(v.name, "Form"))
	if v.problem != nil {
		hint, _ := v.problem.Details["hint"].(string)
		m.add(`<div class="problem" role="alert"><p>%s</p><p>%s</p></div>`+"\n", v.problem.Message, hint)
	}
	switch {
	case v.received:
		m.add(`<p role="status">Thank you. Your response has been recorded.</p>` + "\n")
	case v.token != "":
		if v.Description != "" {
			m.add(`<p class="lines" dir="auto">%s</p>`+"\n", v.Description)
		}
		m.add(`<form method="post">`+"\n"+`<input type="hidden" name="%s" value="%s">`+"\n", sendingField, store.NewID())
		for _, field := range v.Fields {
			m.field(field, v.given[field.Key])
		}
		m.add(`<button class="primary">Send</button>` + "\n</form>\n")
	}
	m.add("</section></main>\n</html>\n")
	return m.String()
}

func (m *markup) field(q Question, given []string) {
	note, required, value := " (optional)", "", strings.Join(given, " ")
	if q.Required {
		note, required = "", " required"
	}
	if q.Options != nil {
		m.add(`<fieldset class="field"><legend><bdi>%s</bdi><span class="soft">%s</span></legend>`+"\n", q.Label, note)
		kind := "radio"
		if q.Type == typeCheckboxes {
			// A browser would require every box.
			kind, required = "checkbox", ""
		}
		for _, option := range q.Options {
			checked := ""
			if slices.Contains(given, option) {
				checked = " checked"
			}
			m.add(`<label class="check"><input type="%s" name="%s" value="%s"%s%s><bdi>%[3]s</bdi></label>`+"\n", kind, q.Key, option, required, checked)
		}
		m.add("</fieldset>\n")
		return
	}
	m.add(`<label class="field"><span><bdi>%s</bdi><span class="soft">%s</span></span>`, q.Label, note)
	switch q.Type {
	case typeParagraph:
		m.add(`<textarea name="%s" dir="auto"%s>%s</textarea>`, q.Key, required, value)
	case typeNumber:
		m.add(`<input type="number" step="any" name="%s" value="%s"%s>`, q.Key, value, required)
	default:
		m.add(`<input type="%s" name="%s" value="%s" dir="auto"%s>`, q.Type, q.Key, value, required)
	}
	m.add("</label>\n")
}
