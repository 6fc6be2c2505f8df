package action

import (
	"fmt"
	"strings"

	"github.com/spf13/cobra"
	"github.com/tidwall/pretty"

	"github.com/calternal/calternal/internal/cli/app"
	"github.com/calternal/calternal/internal/registry"
)

func newExplainCommand(a *app.App) *cobra.Command {
	return &cobra.Command{
		Use:   "explain ID | AREA VERB",
		Short: "Show an action's route, fields and example; needs no server",
		Example: `calternal action explain create_note
calternal action explain notes create --jq .input_schema`,
		Args:              app.Args("ID", "[VERB]"),
		ValidArgsFunction: completeActions(a),
		RunE: func(_ *cobra.Command, args []string) error {
			action, err := findAction(a, args)
			if err != nil {
				return err
			}
			return explain(a, action)
		},
	}
}

func findAction(a *app.App, words []string) (*registry.Action, error) {
	if len(words) == 1 {
		return a.Action(words[0])
	}
	actions, err := a.Registry()
	if err != nil {
		return nil, err
	}
	var verbs []string
	for _, summary := range actions.Commands(words[0]) {
		if summary.Area == words[0] && summary.Verb == words[1] {
			return actions.Action(summary.ID)
		}
		verbs = append(verbs, summary.Verb)
	}
	if len(verbs) == 0 {
		return nil, unknownArea(actions, words[0])
	}
	return nil, app.Unknown("verb", words[1], verbs, "see 'calternal action "+words[0]+" --help'")
}

func explain(a *app.App, action *registry.Action) error {
	command := exampleOf(a, action).String()
	if a.Printer().Machine() {
		return a.Printer().Value(struct {
			*registry.Action
			ExampleCommand string `json:"example_command"`
		}{action, command}, nil)
	}
	var page app.Page
	page.Paragraph(describe(action))
	page.Table("Action", facts(action))
	var fields []app.Row
	for _, field := range action.Fields {
		kind := string(field.Type)
		if field.Type == registry.TypeArray {
			kind += " of " + string(field.Items)
		}
		if field.File {
			kind = strings.Replace(kind, string(registry.TypeObject), "file", 1)
		}
		if field.Flag != "" && !field.Secret {
			kind += ", --" + field.Flag
		}
		fields = append(fields, app.Row{Name: field.Address(), Meaning: strings.TrimSuffix(kind+": "+fieldHelp(field), ": ")})
	}
	page.Table("Input", fields)
	page.Block("Example input", string(pretty.Pretty(exampleJSON(action))))
	page.Block("Example command", command)
	if len(action.Fields) > 0 || action.RequestEncoding != "" {
		page.Paragraph(inputHelp)
	}
	page.Paragraph(app.GlobalFlagsHelp)
	return page.Print(a.Stdout)
}

func facts(action *registry.Action) []app.Row {
	authority := string(action.Authority)
	if action.FreshAuth {
		authority += ", with a fresh sign-in"
	}
	retry := "never"
	if action.Replay == registry.ReplaySafeRead {
		retry = "after a passing failure"
	}
	sends, returns := "no body", string(action.ResponseEncoding)
	if action.RequestEncoding != "" {
		sends = fmt.Sprintf("%s, as %s", action.RequestEncoding, action.RequestContentType)
	}
	if action.ResponseEncoding.Enveloped() {
		returns = "{" + returns + ", headers, complete}"
	}
	return []app.Row{
		{Name: "id", Meaning: strings.Join(action.Names(), ", ")},
		{Name: "command", Meaning: fmt.Sprintf("calternal action %s %s", action.Area, synopsis(action))},
		{Name: "route", Meaning: action.Method + " " + action.BasePath + action.Path},
		{Name: "token", Meaning: tokenUse(action)},
		{Name: "sends", Meaning: sends},
		{Name: "returns", Meaning: returns},
		{Name: "authority", Meaning: authority},
		{Name: "scopes", Meaning: join(action.Scopes)},
		{Name: "surfaces", Meaning: join(action.Surfaces)},
		{Name: "retried", Meaning: retry},
	}
}

// tokenUse says where the request carries the token.
func tokenUse(action *registry.Action) string {
	switch auth := action.Auth; {
	case auth != nil && auth.Optional:
		return strings.TrimSpace(string(auth.Scheme)+" "+auth.Name) + ", if you are signed in"
	case auth != nil:
		return strings.TrimSpace(string(auth.Scheme) + " " + auth.Name)
	case len(action.Credentials) > 0:
		return string(registry.SchemeBearer)
	}
	return "not sent"
}

func join[T ~string](values []T) string {
	if len(values) == 0 {
		return "none"
	}
	words := make([]string, len(values))
	for i, value := range values {
		words[i] = string(value)
	}
	return strings.Join(words, ", ")
}
