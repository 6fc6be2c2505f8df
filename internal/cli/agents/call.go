package agents

import (
	"cmp"
	"context"
	"crypto/rand"
	"encoding/json"
	"maps"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"github.com/tidwall/gjson"

	"github.com/calternal/calternal/internal/cli/app"
	"github.com/calternal/calternal/internal/failure"
	"github.com/calternal/calternal/internal/registry"
)

// maxArguments is above every action's own limit, which the server enforces.
const maxArguments = 16 << 20

type call struct {
	id, input, conversation, reason string
	check                           bool
}

func newCall(a *app.App) *cobra.Command {
	var c call
	cmd := withRun(&cobra.Command{
		Use:   "call ACTION [ARGUMENTS]",
		Short: "Call an action as an agent",
		Long: `Call a flat or umbrella action with an agent's token, and print its result
envelope. ARGUMENTS is a JSON object. A write needs --confirm.
A call that waits for approval exits with 2.`,
		Example: `  calternal agent call arinova.doc.list_docs
  calternal agent call arinova.doc.create_doc '{"title": "Plan"}' --confirm`,
	}, func(ctx context.Context, args []string) error { return c.run(ctx, a, args[0], args[1:]) })
	cmd.Flags().StringVar(&c.id, "id", "", "the call's `ID`: a repeat with the same one runs once")
	cmd.Flags().StringVar(&c.input, "input", "", "read the arguments from `FILE`; - is stdin")
	cmd.Flags().BoolVar(&c.check, "check", false, "have the server rehearse it, as a dry run")
	cmd.Flags().StringVar(&c.conversation, "conversation", "", "call in the conversation with this `ID`")
	cmd.Flags().StringVar(&c.reason, "reason", "", "`TEXT` for whoever is asked to approve it")
	cmd.PreRunE = func(cmd *cobra.Command, _ []string) error {
		// An unset variable must not make a retry a new call, or a public call private.
		for _, name := range []string{"id", "input", "conversation"} {
			if flag := cmd.Flags().Lookup(name); flag.Changed && flag.Value.String() == "" {
				return failure.New(failure.Usage, "--%s is empty", name).WithHint("give it a value, or leave it out")
			}
		}
		return nil
	}
	return cmd
}

func (c call) run(ctx context.Context, a *app.App, name string, inline []string) error {
	arguments, err := c.arguments(ctx, a, inline)
	if err != nil {
		return err
	}
	if !c.check && !a.Confirm && !a.DryRun {
		if err := requireRead(a, name, arguments); err != nil {
			return err
		}
	}
	action, err := a.Session().Action("call_action")
	if err != nil {
		return err
	}
	id := cmp.Or(c.id, strings.ToLower(rand.Text()))
	values := registry.Values{"id": id, "action": name, "arguments": arguments, "dryRun": c.check}
	for field, text := range map[string]string{"conversationId": c.conversation, "reason": c.reason} {
		if text != "" {
			values[field] = text
		}
	}
	result, err := a.Session().Call(ctx, action.ID, values)
	if failure.Is(err, failure.OutcomeUnknown) {
		return failure.From(err).WithHint("repeat it with --id %s: it will not run twice", id)
	}
	if err != nil {
		return err
	}
	if err := a.Print(action, result); err != nil || result.Plan != nil {
		return err
	}
	return envelopeError(gjson.ParseBytes(result.JSON))
}

func (c call) arguments(ctx context.Context, a *app.App, inline []string) (text json.RawMessage, err error) {
	switch {
	case c.input != "" && len(inline) > 0:
		return nil, failure.New(failure.Usage, "the arguments are given twice").WithHint("give either ARGUMENTS or --input")
	case c.input != "":
		if text, err = a.ReadText(ctx, c.input, maxArguments); err != nil {
			return nil, err
		}
	case len(inline) > 0:
		text = []byte(inline[0])
	default:
		text = []byte("{}")
	}
	if !json.Valid(text) || !gjson.ParseBytes(text).IsObject() {
		return nil, failure.New(failure.InvalidInput, "the arguments are not a JSON object").WithHint(`write them as in '{"title": "Plan"}'`)
	}
	return text, nil
}

// requireRead fails unless the registry knows the action to be a read.
func requireRead(a *app.App, name string, arguments json.RawMessage) error {
	actions, err := a.Registry()
	if err != nil {
		return err
	}
	if family, umbrella := strings.CutPrefix(name, "arinova_"); umbrella {
		name = "arinova." + family + "." + gjson.GetBytes(arguments, "sub_action").Str
	}
	switch flat, err := actions.Flat(name); {
	case err != nil:
		return err
	case flat == nil:
		flats, err := actions.Flats()
		if err != nil {
			return err
		}
		return app.Unknown("action", name, slices.Sorted(maps.Keys(flats)), "see 'calternal agent manifest'")
	case flat.Mutates:
		return failure.New(failure.ConfirmationRequired, "%s changes data and needs --confirm", name).
			WithHint("add --confirm to run it, or --check to rehearse it first")
	}
	return nil
}

// envelopeError returns the failure that an envelope reports, if any. The gateway
// answers every call with 200.
func envelopeError(envelope gjson.Result) error {
	switch status := envelope.Get("status").Str; status {
	case "success":
		return nil
	case "requires_confirmation":
		return failure.New(failure.ConfirmationRequired, "the call is waiting for approval").
			WithHint("its user can run 'calternal approvals approve %s'", envelope.Get("confirmation.confirmationId").Str)
	case "cancelled":
		return failure.New(failure.Forbidden, "the call was rejected")
	case "error":
		code := envelope.Get("error.code").Str
		return failure.New(classOf(code), "%s: %s", code, envelope.Get("error.message").Str).WithHint("%s", envelope.Get("error.details.hint").Str)
	default:
		return failure.New(failure.OutcomeUnknown, "the server's reply has the unknown status %q", status).WithHint("see 'calternal agent audit'")
	}
}

func classOf(code string) failure.Code {
	switch code {
	case "UNKNOWN_ACTION", "INVALID_ARGUMENTS", "MISSING_REQUIRED_ARGUMENT":
		return failure.InvalidInput
	case "PERMISSION_DENIED":
		return failure.Forbidden
	case "RESOURCE_NOT_FOUND":
		return failure.NotFound
	case "RESOURCE_CONFLICT", "IDEMPOTENCY_KEY_REUSED_WITH_DIFFERENT_ARGS", "CONFIRMATION_EXPIRED":
		return failure.Conflict
	case "RATE_LIMITED", "ACTION_TIMEOUT":
		return failure.Unavailable
	}
	return failure.Failed
}
