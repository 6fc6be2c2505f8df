package invoke

import (
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/calternal/calternal/internal/failure"
	"github.com/calternal/calternal/internal/format/rawjson"
	"github.com/calternal/calternal/internal/httpx"
	"github.com/calternal/calternal/internal/registry"
)

// maxEmptyPages stops a server that gives a new cursor and no items for ever.
const maxEmptyPages = 1000

// List says where a reply of another service has its items.
type List struct {
	// Items is the array. It is nil if the reply has none.
	Items json.RawMessage
	// Wrapped is set when the reply holds no other data.
	Wrapped bool

	// path and nextPath lead to the array, and to the member that names the next page.
	path, nextPath string
}

// pager walks another service's list. Documents rarely say how a list pages, so
// unless the style is declared, it goes by the action's parameters and each reply.
type pager struct {
	call     *Prepared
	action   *registry.Action
	declared registry.Paging
	// request asks for the current page, and body is its body as an input holds it.
	request Request
	body    json.RawMessage
	// listPath is fixed by the first page that has items.
	listPath    string
	listKnown   bool
	pages, read int64
	// late is set when the user chose where to start, so totals cannot be compared.
	late bool
	// linked and tokened say how the server has named earlier pages.
	linked, tokened bool
}

// page is one reply, taken apart.
type page struct {
	document, list gjson.Result
	count          int64
	facts          facts
	header         http.Header
	from, link     *httpx.Link
}

func newPager(c *Prepared) *pager {
	p := &pager{call: c, action: c.action, request: c.request, body: c.in.Body}
	if c.action.Paging != nil {
		p.declared = *c.action.Paging
		p.listPath, p.listKnown = p.declared.Items, p.declared.Items != ""
	}
	for name := range strings.FieldsSeq(strings.Join([]string{cursorParams, afterParams, pageParams, offsetParams, "endingbefore", normalize(p.declared.Param)}, " ")) {
		if param, ok := p.param(name); ok && !slices.Contains([]string{"", "0", param.Default}, p.sent(param)) {
			p.late = true
		}
	}
	return p
}

// open takes a reply apart, and notes in the result where its list is.
func (p *pager) open(result *Result) page {
	pg := page{header: result.reply.Header, from: result.reply.From, link: result.reply.Next}
	pg.document = gjson.Parse(strings.TrimSpace(string(result.reply.JSON)))
	path, found := p.listPath, p.listKnown
	if !found {
		path, found = findList(pg.document)
	}
	if list := at(pg.document, path); found && list.IsArray() {
		pg.list, pg.count = list, list.Get("#").Int()
		p.listPath, p.listKnown = path, p.listKnown || pg.count > 0
		wrapped := path == "" || p.declared.Items != "" || onlyWraps(member{value: pg.document}, path)
		result.List = List{Items: json.RawMessage(list.Raw), Wrapped: wrapped, path: path}
	}
	if !pg.list.Exists() && pg.document.IsObject() {
		result.List.Wrapped = p.mayLackList(pg)
	}
	pg.facts = factsOf(pg.document, path, pg.header)
	return pg
}

// describe notes in the result of a single request whether it hides further pages.
func (p *pager) describe(result *Result) {
	pg := p.open(result)
	if p.action.Mutates && (!result.List.Wrapped || pg.count == 0) || pg.link == nil && (pg.document.Get("id").Exists() || !pg.list.Exists() && !p.mayLackList(pg)) {
		return
	}
	p.pages, p.read = 1, pg.count
	switch next, err := p.next(pg); {
	case next != nil && !next.probe:
		result.More = true
	case pg.count > 0 && (err != nil || next != nil && !p.isShort(pg)):
		result.MayHaveMore = true
	}
}

// walk gives each page to yield, until that returns false.
func (p *pager) walk(ctx context.Context, yield func(Result) bool) error {
	c := p.call
	client, err := c.invoker.connect(ctx, c.action)
	if err != nil {
		return err
	}
	var (
		last           step
		previous       page
		longest, empty int64
		seen           = map[string]bool{}
	)
	for {
		seen[p.position()] = true
		result, err := c.send(ctx, client, c.wireFor(client, p.request))
		// Some frameworks refuse the page after the last one.
		if err != nil && last.probe && isPastTheEnd(err, previous.count < longest) {
			return nil
		} else if err != nil {
			return err
		}
		pg := p.open(&result)
		repeated := pg.count > 0 && (pg.list.Raw == previous.list.Raw || last.counted && sameItems(pg.list, previous.list))
		switch {
		case result.Content != nil, !pg.list.Exists() && !p.mayLackList(pg):
			if p.pages == 0 && !p.mayGoOn(pg) {
				yield(result)
				return nil
			}
			return p.failed("the pages cannot be merged: each must be a list, or an object with the same one list")
		case repeated && last.mayRepeat:
		case repeated && last.probe && previous.count < longest, pg.count == 0 && last.probe:
			// Some answer any later page with the last one.
			return nil
		case repeated && last.counted:
			return p.cannotTell("the server ignores %s, and sent the same items again", last.param.Name)
		case repeated:
			return last.repeated()
		default:
			p.pages, p.read = p.pages+1, p.read+pg.count
		}
		if empty++; pg.count > 0 {
			previous, longest, empty = pg, max(longest, pg.count), 0
		}
		next, err := p.next(pg)
		if result.MayHaveMore = err != nil; next != nil {
			result.More, result.MayHaveMore, result.List.nextPath = !next.probe, next.probe, next.path
		}
		if !repeated && !yield(result) {
			return nil
		}
		if next == nil {
			return err
		}
		if err := p.take(client, *next); err != nil {
			return err
		}
		switch last = *next; {
		case seen[p.position()] && pg.count == 0:
			// A feed that has caught up names the place where it is.
			return nil
		case seen[p.position()], empty == maxEmptyPages:
			return last.repeated()
		}
	}
}

// mayLackList reports whether a page without the list is an empty one. Google and HAL
// leave an empty list out, and Go writes it as null. An error sent as a 200 is not one.
func (p *pager) mayLackList(pg page) bool {
	return !slices.ContainsFunc(member{value: pg.document}.children(), func(child member) bool {
		switch child.name {
		case "errors":
			return !isBlank(child.value)
		case "ok", "success", "status":
			return oneOf(strings.ToLower(child.value.String()), "false error fail failed failure")
		}
		return !describesPage(child.name) && !isBlank(child.value)
	})
}

// mayGoOn reports whether a first page in which no list was found may have others after it.
func (p *pager) mayGoOn(pg page) bool {
	next, err := p.next(pg)
	_, hasParam := p.param(pageParams, offsetParams)
	_, hasTotal := p.remains(pg)
	return next != nil || err != nil || p.declared.Items != "" || hasParam && !hasTotal && p.declared.Style != registry.PagingNone
}

func isPastTheEnd(err error, afterShortPage bool) bool {
	reply := failure.From(err).HTTP
	return reply != nil && (reply.Status == http.StatusNotFound && reply.Body != nil || reply.Status == http.StatusRequestedRangeNotSatisfiable ||
		reply.Status == http.StatusBadRequest && afterShortPage)
}

func (p *pager) position() string { return p.request.URI + " " + string(p.request.Body) }

// take changes the request so that it asks for the next page.
func (p *pager) take(client *httpx.Client, next step) (err error) {
	p.linked = p.linked || next.link != nil && next.path == ""
	p.tokened = p.tokened || next.path != "" || next.link == nil && !next.counted
	switch {
	case next.link != nil:
		base := missingBase(client.Prefix(), p.action)
		uri, err := client.Follow(next.link, base)
		p.request.URI = strings.TrimPrefix(uri, base)
		return err
	case next.param.Group == registry.GroupBody:
		value := rawjson.Quote(next.value)
		if _, isNumber := count(next.value); isNumber && next.param.Type != registry.TypeString {
			value = next.value
		}
		in := registry.Input{Body: p.body}
		if err = in.Set(next.param, json.RawMessage(value)); err == nil {
			p.body = in.Body
			err = p.request.setBody(p.action, in.Body, nil)
		}
		return err
	}
	path, query, _ := strings.Cut(p.request.URI, "?")
	pairs := slices.DeleteFunc(strings.Split(query, "&"), func(pair string) bool {
		name, _, _ := strings.Cut(pair, "=")
		name, _ = url.QueryUnescape(name)
		return pair == "" || name == next.param.Name
	})
	p.request.URI = path + "?" + strings.Join(append(pairs, httpx.QueryEscape(next.param.Name)+"="+httpx.QueryEscape(next.value)), "&")
	return nil
}

// param returns the action's parameter with the first of the normalized names that it
// has. Each argument is a list of names.
func (p *pager) param(names ...string) (registry.Field, bool) {
	for name := range strings.FieldsSeq(strings.Join(names, " ")) {
		for _, field := range p.action.Fields {
			inJSON := field.Group == registry.GroupBody && !field.Whole && p.action.RequestEncoding != registry.EncodingMultipart
			if (field.Group == registry.GroupQuery || inJSON) && field.Type != registry.TypeBoolean && field.Type != registry.TypeObject &&
				normalize(field.Name) == name {
				return field, true
			}
		}
	}
	return registry.Field{}, false
}

// field returns the parameter of this name, which the document may lack.
func (p *pager) field(name string) registry.Field {
	if field, ok := p.action.PagingField(name); ok {
		return field
	}
	return registry.Field{Group: registry.GroupQuery, Name: name}
}

// sent returns a parameter's value in the current request.
func (p *pager) sent(param registry.Field) string {
	if param.Group == registry.GroupBody {
		return gjson.GetBytes(p.body, gjson.Escape(param.Name)).String()
	}
	_, query, _ := strings.Cut(p.request.URI, "?")
	values, _ := url.ParseQuery(query) // The pairs that can be read are enough.
	return values.Get(param.Name)
}

func (s step) repeated() error {
	if s.link != nil {
		return endless("link")
	}
	return endless("cursor")
}

func (p *pager) cannotTell(format string, args ...any) error {
	return p.failed("cannot tell that the list is complete: " + fmt.Sprintf(format, args...))
}

func (p *pager) failed(message string) error {
	return failure.New(failure.Failed, "%s", message).WithHint(
		"leave out --all to get one page; or declare the operation's paging in NAME.calternal.yaml beside its document and import that again, " +
			"as in 'paging: {style: cursor, param: page_token, next: nextPageToken, items: results}', or 'paging: {style: none}' if one reply is the whole list")
}
