package main

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"slices"

	"github.com/tidwall/gjson"
)

// fewDocuments is how many Notes the narrow token sees in a Home of any size.
// They are spread evenly over the change log.
const fewDocuments = 200

// A botPage is one page for a token to fetch, with cursors that fit that token.
type botPage struct {
	job, token, want string
	args             []string
}

func automation(ctx context.Context, b *bench) ([]row, error) {
	rows, err := b.botRows(ctx, "documents", seedDocuments)
	if err != nil {
		return nil, err
	}
	calendar, err := b.botRows(ctx, "events", seedEvents)
	return append(rows, calendar...), err
}

// botRows times the pages that fill returns in two Homes, one with ten times as
// many things as the other.
func (b *bench) botRows(ctx context.Context, things string, fill func(ctx context.Context, o owner, count int) ([]botPage, error)) ([]row, error) {
	tenth := max(b.notes/10, 2*fewDocuments)
	var commands []*command
	var pages []botPage
	for _, count := range []int{10 * tenth, tenth} {
		progress("creating %d %s", count, things)
		r, err := b.serveSeeded(ctx, func(o owner) (err error) {
			pages, err = fill(ctx, o, count)
			return err
		})
		if err != nil {
			return nil, err
		}
		defer r.stop()
		for _, page := range pages {
			bot := remote{url: r.url, token: page.token}
			args := slices.Concat([]string{"action", "automation"}, page.args, []string{"--limit", "100", "--json"})
			commands = append(commands, bot.signIn(b.calternal(page.want, args...)))
		}
	}
	if err := b.measure(ctx, commands...); err != nil {
		return nil, err
	}
	var rows []row
	for i, page := range pages {
		rows = append(rows, within(fmt.Sprintf("%s, of %d %s", page.job, 10*tenth, things),
			commands[i], fmt.Sprintf("of %d", tenth), commands[len(pages)+i], 1.5))
	}
	return rows, nil
}

// seedDocuments fills a Home after its tokens have taken their anchors, so that
// every Note that one sees is in its feed.
func seedDocuments(ctx context.Context, o owner, count int) (pages []botPage, err error) {
	if _, err := o.create(ctx, "files/folders", `{"path":"Notes/Shared"}`); err != nil {
		return nil, err
	}
	readers := []*reader{
		{folder: "Notes", share: "all", sees: count, prefix: "/Notes/Own/0000"},
		{folder: "Notes/Shared", share: fmt.Sprint(fewDocuments), sees: fewDocuments, prefix: "/Notes/Shared/0"},
	}
	for _, r := range readers {
		if err := r.createToken(ctx, o, "documents"); err != nil {
			return nil, err
		}
	}
	err = o.upload(ctx, count, func(n int) (string, []byte) {
		folder := "Own"
		if n*fewDocuments%count < fewDocuments {
			folder = "Shared"
		}
		return fmt.Sprintf("Notes/%s/%07d.md", folder, n), fmt.Appendf(nil, "# Day %d\n\n%s\n", n, noteText)
	})
	if err != nil {
		return nil, err
	}
	for _, r := range readers {
		own, err := r.pages(ctx)
		if err != nil {
			return nil, err
		}
		pages = append(pages, own...)
	}
	return pages, nil
}

// A reader is an automation token for one folder.
type reader struct {
	folder, share, prefix string
	sees                  int

	handler       http.Handler
	token, anchor string
}

// createToken also takes the anchor from which the token's feed starts, from this list.
func (r *reader) createToken(ctx context.Context, o owner, list string) error {
	created, err := o.post(ctx, "tokens", "application/json", fmt.Appendf(nil, `{"name":"bench","collections":[%q]}`, r.folder))
	if err != nil {
		return err
	}
	r.handler, r.token = o.public, created.Get("token").String()
	r.anchor, err = r.get(ctx, list, "anchor")
	return err
}

// get returns one field of a reply, which must have it.
func (r *reader) get(ctx context.Context, uri, field string) (string, error) {
	request := httptest.NewRequestWithContext(ctx, http.MethodGet, "/automation/v1/"+uri, nil)
	request.Header.Set("Authorization", "Bearer "+r.token)
	reply := httptest.NewRecorder()
	r.handler.ServeHTTP(reply, request)
	value := gjson.GetBytes(reply.Body.Bytes(), field).String()
	if value == "" {
		return "", fmt.Errorf("GET %s: no %s in %.500s", uri, field, reply.Body)
	}
	return value, nil
}

// halfway follows a list from cursor to its middle.
func (r *reader) halfway(ctx context.Context, uri, cursor string) (_ string, err error) {
	const largest = 200
	for left := r.sees / 2; left > 0 && err == nil; left -= largest {
		cursor, err = r.get(ctx, fmt.Sprintf("%s=%s&limit=%d", uri, cursor, min(left, largest)), "next_cursor")
	}
	return cursor, err
}

func (r *reader) pages(ctx context.Context) ([]botPage, error) {
	after, listErr := r.halfway(ctx, "documents?after", "")
	cursor, feedErr := r.halfway(ctx, "document-changes?cursor", r.anchor)
	page := func(job string, args ...string) botPage {
		return botPage{job: job + ", seeing " + r.share, token: r.token, want: "/Notes/", args: args}
	}
	return []botPage{
		page("First page of a listing", "list-documents"),
		page("Middle page of a listing", "list-documents", "--after="+after),
		page("Listing by prefix", "list-documents", "--prefix", r.prefix),
		page("First page of the feed", "list-document-changes", "--cursor="+r.anchor),
		page("Middle page of the feed", "list-document-changes", "--cursor="+cursor),
	}, errors.Join(listErr, feedErr)
}
