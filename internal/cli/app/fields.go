package app

import (
	"strings"

	"github.com/spf13/cobra"

	"github.com/calternal/calternal/internal/failure"
	"github.com/calternal/calternal/internal/registry"
)

// FieldFlag declares a flag whose text is the field of values that has its name. An
// absent flag leaves the field absent.
func FieldFlag(cmd *cobra.Command, values registry.Values, name, usage string) {
	cmd.Flags().Func(name, usage, func(text string) error {
		values[strings.ReplaceAll(name, "-", "_")] = text
		return nil
	})
}

// IsNone reports whether a flag's text asks to clear its field.
func IsNone(text string) bool {
	return strings.EqualFold(text, "none") || strings.EqualFold(text, "never")
}

// Reminders returns the field for the values of --remind, where a sole "none" is no reminder.
func Reminders(texts []string) []string {
	if len(texts) == 1 && IsNone(texts[0]) {
		return []string{}
	}
	return texts
}

// OfferLiteral adds to the server's refusal of a line of text that --literal avoids it.
func OfferLiteral(err error) error {
	if !failure.Is(err, failure.InvalidInput) {
		return err
	}
	f := failure.From(err)
	return f.WithHint("%s", strings.TrimPrefix(f.Hint+"; --literal takes the whole text as the title", "; "))
}
