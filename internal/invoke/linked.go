package invoke

import (
	"context"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/calternal/calternal/internal/failure"
	"github.com/calternal/calternal/internal/httpx"
	"github.com/calternal/calternal/internal/registry"
)

// followsLinks reports whether the action's pages are found by Link headers. A
// write is never sent to an address that the server chose.
func followsLinks(action *registry.Action) bool {
	return action.Linked && !action.Paged && !action.Mutates
}

// linkedPages gives each page to yield, until that returns false.
func (v *Invoker) linkedPages(ctx context.Context, action *registry.Action, in registry.Input, yield func(Result, error) bool) error {
	request, redacted, err := prepare(action, in)
	if err != nil {
		return err
	}
	client, err := v.connect(ctx, action)
	if err != nil {
		return err
	}
	wire := wireRequest(client, action, request, redacted)
	for seen := map[string]bool{}; !seen[wire.URI]; {
		seen[wire.URI] = true
		page, err := send(ctx, client, wire, action, in)
		if err != nil || !yield(page, nil) || page.NextPage == nil {
			return err
		}
		wire = wireRequest(client, action, request, redacted)
		if wire.URI, err = client.Follow(page.NextPage, missingBase(client.Prefix(), action)); err != nil {
			return err
		}
		// The link can repeat a secret of the first request.
		if wire.RedactedURI = ""; request.URI != redacted.URI || wire.Auth.Scheme == registry.SchemeQuery {
			wire.RedactedURI = "/" + httpx.Redacted
		}
	}
	return failure.New(failure.Failed, "the server repeated a link, so the list would never end").
		WithHint("check for a cache in front of the server that ignores the query")
}

// allLinked returns the last page, whose other members show that nothing is left, with
// its list replaced by the items of every page. A single page is returned unchanged.
func (v *Invoker) allLinked(ctx context.Context, action *registry.Action, in registry.Input) (Result, error) {
	var merged mergedList
	for page, err := range v.Pages(ctx, action, in) {
		if err != nil || !merged.started && page.NextPage == nil {
			return page, err
		}
		if err := merged.add(page); err != nil {
			return Result{}, err
		}
	}
	return Result{JSON: merged.document()}, nil
}

// mergedList is the items so far, and the text around the latest page's list.
type mergedList struct {
	before, after string
	// name is the member that holds the list, or "" when a page is the list.
	name    string
	items   []byte
	started bool
}

func (m *mergedList) add(page Result) error {
	if page.Empty {
		return nil
	}
	document := gjson.Parse(strings.TrimSpace(string(page.JSON)))
	name, list, ok := SoleList(document)
	if !ok || m.started && name != m.name {
		return failure.New(failure.Failed, "the pages cannot be merged: each must be a list, or an object with the same one list").
			WithHint("leave out --all, and ask for each page with the action's own flags")
	}
	m.items = appendElements(m.items, list)
	m.name, m.started = name, true
	m.before, m.after = document.Raw[:list.Index], document.Raw[list.Index+len(list.Raw):]
	return nil
}

// SoleList finds the items of a linked page: the page itself, or the one member
// of it that is an array, with that member's name.
func SoleList(page gjson.Result) (name string, list gjson.Result, ok bool) {
	if page.IsArray() {
		return "", page, true
	}
	lists := 0
	for key, member := range page.ForEach {
		if member.IsArray() {
			name, list, lists = key.Str, member, lists+1
		}
	}
	return name, list, lists == 1
}

func (m *mergedList) document() []byte {
	return slices.Concat([]byte(m.before+"["), m.items, []byte("]"+m.after))
}

// appendElements adds a JSON array's elements to others, byte for byte.
func appendElements(elements []byte, array gjson.Result) []byte {
	more := strings.TrimSpace(array.Raw[1 : len(array.Raw)-1])
	if more != "" && len(elements) > 0 {
		elements = append(elements, ',')
	}
	return append(elements, more...)
}
