package action

import (
	"cmp"
	"strings"

	"github.com/calternal/calternal/internal/registry"
)

const inputHelp = `Other ways to give input, explained in calternal action run --help:
  --input JSON|@FILE|-  --input-file FILE  --field-file NAME=FILE  --null FIELD`

// synopsis is the verb with everything that it requires.
func synopsis(action *registry.Action) string {
	words := []string{action.Verb}
	for _, field := range action.Fields {
		if field.Required {
			words = append(words, syntax(field))
		}
	}
	return strings.Join(words, " ")
}

// describe keeps a description's paragraphs, and does not repeat a summary that
// was taken from it.
func describe(action *registry.Action) string {
	var paragraphs []string
	for paragraph := range strings.SplitSeq(action.Description, "\n\n") {
		paragraphs = append(paragraphs, oneLine(paragraph))
	}
	text := strings.Join(paragraphs, "\n")
	if !strings.HasPrefix(text, headline(action)) {
		text = headline(action) + " " + text
	}
	return strings.TrimSpace(text) + "\n" + effect(action)
}

func headline(action *registry.Action) string {
	return strings.TrimSuffix(oneLine(action.Help), ".") + "."
}

func effect(action *registry.Action) string {
	switch {
	case action.Mutates:
		return "Changes data, so it needs --confirm. --dry-run shows the request instead."
	case action.Paged:
		return "Changes nothing. Shows one page; --all reads every page."
	case action.Linked, action.Paging != nil:
		return "Changes nothing. If the reply is one page of a list, --all reads every page."
	default:
		return "Changes nothing."
	}
}

// syntax returns how a field is written on the command line.
func syntax(field registry.Field) string {
	switch {
	case field.Secret:
		return "--field-file " + shortName(field) + "=FILE"
	case field.Group == registry.GroupPath:
		return argumentName(field)
	default:
		return strings.TrimSpace("--" + field.Flag + " " + placeholder(field))
	}
}

func shortName(field registry.Field) string { return cmp.Or(field.Flag, field.Name) }

func argumentName(field registry.Field) string { return strings.ToUpper(field.Name) }

func placeholder(field registry.Field) string {
	if field.Type == registry.TypeBoolean {
		return ""
	}
	if field.File {
		return "FILE"
	}
	if field.Group == registry.GroupHeaders && strings.EqualFold(field.Name, "If-Match") {
		return "ETAG"
	}
	switch scalarType(field) {
	case registry.TypeString:
		return "TEXT"
	case registry.TypeInteger:
		return "INT"
	case registry.TypeNumber:
		return "NUMBER"
	case registry.TypeBoolean:
		return "BOOL"
	default:
		return "JSON"
	}
}

// fieldHelp returns a field's help, followed by the rules that its name does not
// show.
func fieldHelp(field registry.Field) string {
	var notes []string
	note := func(applies bool, text string) {
		if applies {
			notes = append(notes, text)
		}
	}
	note(field.Required && field.Group != registry.GroupPath, "required")
	note(len(field.Enum) > 0, "one of: "+strings.Join(field.Enum, ", "))
	note(field.Type == registry.TypeArray && !field.Secret, "repeatable")
	note(field.Default != "" && field.Default != "false", "default "+field.Default)
	note(field.Nullable, "may be null")
	help := strings.TrimSuffix(field.Help, ".")
	if len(notes) > 0 {
		help += " (" + strings.Join(notes, "; ") + ")"
	}
	return oneLine(help)
}
