package invoke

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"iter"
	"maps"
	"slices"
	"strconv"

	"github.com/tidwall/gjson"

	"github.com/calternal/calternal/internal/failure"
	"github.com/calternal/calternal/internal/httpx"
	"github.com/calternal/calternal/internal/registry"
)

// Pages runs an action and follows next_cursor or Link headers to the end. An
// action without pages, like a dry run, gives one result. An error is the last
// thing yielded.
//
// Unless the input sets a limit, it asks for the largest page that the schema
// allows, and for smaller ones if that proves too large a result.
func (v *Invoker) Pages(ctx context.Context, action *registry.Action, in registry.Input) iter.Seq2[Result, error] {
	return func(yield func(Result, error) bool) {
		if followsLinks(action) && !v.DryRun {
			if err := v.linkedPages(ctx, action, in, yield); err != nil {
				yield(Result{}, err)
			}
			return
		}
		in := in
		in.Query = maps.Collect(maps.All(in.Query))
		limit, cursor := largestPage(action, in), action.CursorField()
		seen := map[string]bool{gjson.ParseBytes(in.Query[cursor]).String(): true}
		for {
			if limit > 0 {
				in.Query["limit"] = strconv.AppendInt(nil, limit, 10)
			}
			page, err := v.Run(ctx, action, in)
			if errors.Is(err, httpx.ErrTooLarge) && limit > 1 && action.Replay == registry.ReplaySafeRead && !action.Mutates {
				limit /= 2
				continue
			}
			if err == nil && page.NextCursor != "" && seen[page.NextCursor] {
				page, err = Result{}, failure.New(failure.Failed, "the server repeated a cursor, so the list would never end").
					WithHint("check for a cache in front of the server that ignores the query")
			}
			if !yield(page, err) || page.NextCursor == "" {
				return
			}
			seen[page.NextCursor] = true
			in.Query[cursor] = json.RawMessage(gjson.GetBytes(page.JSON, "next_cursor").Raw)
		}
	}
}

// largestPage returns the schema's maximum limit, or zero if the action is not paged
// or the input sets a limit.
func largestPage(action *registry.Action, in registry.Input) int64 {
	if !action.Paged || in.Query["limit"] != nil {
		return 0
	}
	return gjson.GetBytes(action.InputSchema, "properties.query.properties.limit.maximum").Int()
}

// All merges every page into one {items, next_cursor: null} document, or for
// a linked action into one of its own shape. The limit on a result applies to
// each page. If any page fails there is no result, so a partial list is never
// mistaken for the whole. The document keeps what a caller needs to continue:
// the first page's anchor, and the last one's position.
func (v *Invoker) All(ctx context.Context, action *registry.Action, in registry.Input) (Result, error) {
	if followsLinks(action) {
		return v.allLinked(ctx, action, in)
	}
	if !action.Paged {
		return Result{}, failure.New(failure.Usage, "%s %s has no pages, so --all does not apply", action.Area, action.Verb).
			WithHint("leave out --all")
	}
	var elements, first, last []byte
	for page, err := range v.Pages(ctx, action, in) {
		if err != nil || page.Plan != nil {
			return page, err
		}
		if last = page.JSON; first == nil {
			first = last
		}
		items := gjson.GetBytes(page.JSON, "items")
		if items.Raw == "null" {
			continue
		}
		if !items.IsArray() {
			return Result{}, failure.New(failure.Failed, "the server's reply to %s %s has no list of items", action.Area, action.Verb).
				WithHint("check that the server's version matches this client's")
		}
		elements = appendElements(elements, items)
	}
	return Result{JSON: slices.Concat([]byte(`{"items":[`), elements, []byte(`],"next_cursor":null`),
		copyMembers(first, "anchor"), copyMembers(last, "position", "requestId", "serverTime"), []byte("}"))}, nil
}

// copyMembers returns the named members that a page has, each preceded by a comma.
func copyMembers(page []byte, names ...string) (copied []byte) {
	for _, name := range names {
		if value := gjson.GetBytes(page, name); value.Exists() {
			copied = fmt.Appendf(copied, ",%q:%s", name, value.Raw)
		}
	}
	return copied
}
