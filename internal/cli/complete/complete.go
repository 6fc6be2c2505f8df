// Package complete offers live values to a shell: IDs with their titles, remote
// paths and names.
//
// It reads from the line's own target and never writes. One deadline covers
// configuration, keyring, data folder and network. It does not retry, prints
// nothing but candidates, and on any failure offers what it has. No candidate
// holds a control character or a command substitution.
package complete

import (
	"cmp"
	"context"
	"io"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"
	"github.com/tidwall/gjson"

	"github.com/calternal/calternal/internal/cli/app"
	"github.com/calternal/calternal/internal/cli/output"
	"github.com/calternal/calternal/internal/cli/target"
	"github.com/calternal/calternal/internal/invoke"
	"github.com/calternal/calternal/internal/registry"
)

const (
	// deadline is the default, which --timeout replaces.
	deadline = time.Second
	// maxPages limits the requests for a long list with small pages.
	maxPages = 10
	// maxDescription is in characters.
	maxDescription = 60
)

type appKey struct{}

// With returns the context in which a completion request must be executed.
func With(ctx context.Context, a *app.App) context.Context {
	return context.WithValue(ctx, appKey{}, a)
}

func appOf(cmd *cobra.Command) *app.App { return cmd.Context().Value(appKey{}).(*app.App) }

// read returns the items of a list that arrive before the deadline.
func read(cmd *cobra.Command, list *registry.Action, values registry.Values) []gjson.Result {
	in, err := list.Compose(values)
	if err != nil || list.Method != http.MethodGet || list.Mutates || list.Replay != registry.ReplaySafeRead ||
		list.ResponseEncoding != registry.EncodingJSON || !slices.Contains(list.Surfaces, registry.SurfaceCLI) {
		return nil
	}
	once := *list
	once.Replay = registry.ReplayNever
	ctx, cancel := context.WithTimeout(cmd.Context(), cmp.Or(appOf(cmd).TargetFlags.Timeout, deadline))
	defer cancel()
	// Not every step can be cancelled, so the work is abandoned, not awaited.
	pages := make(chan []gjson.Result, maxPages)
	go func() {
		defer close(pages)
		resolver := quietResolver(appOf(cmd))
		defer func() { _ = resolver.Close() }()
		invoker := invoke.Invoker{Connect: resolver.Connect, ConnectPublic: resolver.ConnectPublic}
		count := 0
		for page, err := range invoker.Pages(ctx, &once, in) {
			reply := gjson.ParseBytes(page.JSON)
			if err != nil || !output.IsList(reply) {
				return
			}
			if !reply.IsArray() {
				reply = reply.Get("items")
			}
			pages <- reply.Array()
			if count++; count == maxPages {
				return
			}
		}
	}()
	var items []gjson.Result
	for {
		select {
		case page, more := <-pages:
			if !more {
				return items
			}
			items = append(items, page...)
		case <-ctx.Done():
			return items
		}
	}
}

func quietResolver(a *app.App) *target.Resolver {
	flags := a.TargetFlags
	// Cobra parses the line twice, which repeats every --header.
	flags.Headers = slices.Compact(slices.Sorted(slices.Values(flags.Headers)))
	// An upgrade locks older programs out of the folder, so pressing Tab must not start one.
	// Nor may it renew a token, since it could exit before the new one is saved.
	resolver := target.New(&flags, target.Env{Getenv: a.Getenv, Stderr: io.Discard, NoUpgrade: true, NoRenewal: true})
	keyring := &resolver.Store().Keyring
	keyring.Provider = unprompted(keyring.Provider)
	return resolver
}

// candidates collects the values that start with what was typed.
type candidates struct {
	typed string
	all   []cobra.Completion
	seen  map[string]bool
}

// add reports whether value is a candidate. One that cannot be passed on
// exactly is left out, since an altered one would name something else.
func (c *candidates) add(value, description string) bool {
	if !strings.HasPrefix(value, c.typed) || !isSafeCandidate(value) {
		return false
	}
	if c.seen[value] {
		return true
	}
	if c.seen == nil {
		c.seen = map[string]bool{}
	}
	c.seen[value] = true
	description = output.Clean(strings.Join(strings.Fields(description), " "))
	description = strings.NewReplacer("`", "'", "$(", "$ (", "${", "$ {").Replace(description)
	if text := []rune(description); len(text) > maxDescription {
		description = string(text[:maxDescription-1]) + "…"
	}
	if description != "" && description != value {
		value = cobra.CompletionWithDesc(value, description)
	}
	c.all = append(c.all, value)
	return true
}

// isSafeCandidate reports whether a shell gets value unchanged. It also refuses
// what would be read as a flag or as a line of the completion protocol, and outer
// spaces, which Cobra trims.
func isSafeCandidate(value string) bool {
	return value != "" && value == strings.TrimSpace(output.Clean(value)) && value[0] != '-' && value[0] != ':' &&
		!strings.HasPrefix(value, "_activeHelp_") && !strings.ContainsAny(value, "\t\n`") &&
		!strings.Contains(value, "$(") && !strings.Contains(value, "${")
}
