package invoke

import (
	"cmp"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/calternal/calternal/internal/httpx"
	"github.com/calternal/calternal/internal/registry"
)

// The normalized names by which services page, the most telling first.
const (
	urlFacts = "odatanextlink nextlink nexturl nexturi nexthref nextpageurl nextpageuri nextpagelink nextrecordsurl"
	// Each of these holds an address, a cursor or a number.
	nextFacts = "nextcursor nextpagetoken nexttoken nextpagecursor nextcontinuationtoken nextmarker continue " +
		"continuationtoken endcursor nextafter nextoffset nextpagestart nextpage next"
	// These count only if a parameter takes them, since they may be data or repeat the request.
	echoFacts = "after aftercursor cursor pagetoken marker bookmark scrollid offset"
	// DynamoDB's cursor is an object, and many services pass it on.
	dynamoKey = "lastevaluatedkey"

	cursorParams = "cursor pagetoken nextpagetoken nexttoken nextcursor startcursor pagecursor continuationtoken " +
		"paginationtoken continue after pageafter marker"
	afterParams  = "startingafter afterid startafter after"
	pageParams   = "page pagenumber pagenum pageno pageindex"
	offsetParams = "offset skip startat pageoffset startindex"
	sizeParams   = "limit perpage pagesize pagelimit size maxresults top take count maxitems"
)

// step is the way to the next page: a link, or a value for a parameter.
type step struct {
	link  *httpx.Link
	param registry.Field
	value string
	// path is the member of the reply that named the step, if one did.
	path string
	// counted is set when we worked the value out, so the server may ignore it.
	counted bool
	// probe is set when nothing says that there is a next page.
	probe bool
	// mayRepeat is set when the step leads to the first page if pages count from 1.
	mayRepeat bool
}

// next returns the step after a page, or nil after the last. It fails when there may
// be more and no way to ask for it.
func (p *pager) next(pg page) (*step, error) {
	more, saysMore := p.saysMore(pg)
	if p.declared.Style == registry.PagingNone || saysMore && !more {
		return nil, nil
	}
	if pg.link != nil && p.mayUse(registry.PagingLink) {
		return &step{link: pg.link}, nil
	}
	named, ended, err := p.named(pg)
	if named != nil || err != nil {
		return named, err
	}
	left, counts := p.remains(pg)
	if ended && !more {
		return nil, p.checkTotal(pg, left)
	}
	if !more && counts && !left {
		return nil, nil
	}
	truncated, _ := pg.facts.flag("truncated istruncated incompleteresults")
	if more = more || truncated; !more && (p.linked || pg.hasPageLinks() || p.declared.Style == registry.PagingLink) {
		return nil, p.checkTotal(pg, left)
	}
	// A server that pages by tokens, as every OData one does, leaves the token out of its last page.
	if !more && (p.tokened || pg.facts["odatacontext"].value.Exists() && !left || p.declared.Style == registry.PagingNext || p.declared.Style == registry.PagingCursor) {
		return nil, nil
	}
	if more = more || left; pg.count == 0 && !more {
		return nil, nil
	}
	if counted := p.counted(pg, more); counted != nil && pg.count > 0 {
		return counted, nil
	}
	if more {
		return nil, p.cannotTell("the server says that there are more items, but not how to get them")
	}
	return nil, p.checkWhole(pg)
}

func (p *pager) mayUse(style registry.PagingStyle) bool {
	return p.declared.Style == "" || p.declared.Style == style
}

func (pg page) hasPageLinks() bool {
	return containsAny(strings.Join(pg.header.Values("Link"), ","), `rel="next rel="prev rel="first rel="last`)
}

const totalFacts = "totalcount totalelements totalitems totalresults totalrecords totalrecordcount totalsize totalentries odatacount total"

// checkTotal fails if the last page says that items are left, as that of a capped search
// does. A total in a header may count items that this user cannot see, as Gitea's does.
func (p *pager) checkTotal(pg page, left bool) error {
	if left && slices.ContainsFunc(strings.Fields(totalFacts), func(name string) bool { return pg.facts[name].path != "" }) {
		return p.cannotTell("the server counts more items than its pages lead to")
	}
	return nil
}

func (p *pager) saysMore(pg page) (more, found bool) {
	if p.declared.More != "" {
		flag := pg.document.Get(p.declared.More)
		return flag.Bool(), flag.Exists()
	}
	if more, found = pg.facts.flag("hasmore hasnextpage hasnext hasmoreitems hasmorepages moreresults more next"); found {
		return more, true
	}
	last, found := pg.facts.flag("last islast islastpage lastpage")
	return found && !last, found
}

// remains compares what was read with the totals of the reply. counts is false if
// the reply has none that can be compared.
func (p *pager) remains(pg page) (left, counts bool) {
	total, hasTotal := pg.facts.number(totalFacts)
	if p.declared.Total != "" {
		total, hasTotal = count(pg.document.Get(p.declared.Total).String())
	} else if pages, ok := pg.facts.number("totalpages pagecount lastpage numpages pages"); ok && (pages > 0 || pg.count == 0) && !p.late {
		return p.pages < pages, true
	} else if n, ok := pg.facts.number("count"); ok && !hasTotal && n > pg.count {
		// A count that the page does not exceed may be the page's own.
		total, hasTotal = n, true
	}
	// A server that does not count may still send a total of zero.
	return p.read < total && !p.late, hasTotal && total >= pg.count && !p.late
}

// named returns the step that the reply spells out. ended is set when the member for
// it is there, and empty.
func (p *pager) named(pg page) (next *step, ended bool, err error) {
	var candidates []member
	switch {
	case p.declared.Next != "":
		candidates = []member{{path: p.declared.Next, name: "next", value: pg.document.Get(p.declared.Next)}}
	case p.declared.Style == "":
		for name := range strings.FieldsSeq(urlFacts + " " + nextFacts) {
			candidates = append(candidates, pg.facts[name])
		}
	}
	for _, fact := range candidates {
		value := fact.value.String()
		switch {
		case !fact.value.Exists() || fact.value.IsBool():
		case value == "" || fact.value.Raw == "0":
			ended = true
		case p.declared.Style == registry.PagingNext, p.declared.Style == "" && (oneOf(fact.name, urlFacts) || isAddress(value)):
			// HAL ends a link with a template for the parameters that it leaves open.
			address, _, _ := strings.Cut(strings.Replace(value, "{&", "{?", 1), "{?")
			return &step{link: pg.from.To(address), path: fact.path}, false, nil
		default:
			if param, ok := p.takes(fact.name); ok {
				return &step{param: param, value: value, path: fact.path}, false, nil
			}
			err = p.cannotTell("the reply has %s, but no parameter is known to take it", cmp.Or(fact.path, fact.name))
		}
	}
	if ended || err != nil || p.declared.Style != "" {
		return nil, ended, err
	}
	for name := range strings.FieldsSeq(echoFacts) {
		fact := pg.facts[name]
		_, isNumber := count(fact.value.Str)
		if param, ok := p.param(name, "cursor"); ok && fact.value.Str != "" && !isNumber {
			return &step{param: param, value: fact.value.Str, path: fact.path}, false, nil
		}
	}
	return nil, false, nil
}

// isAddress tells a link from a cursor, which in base64 may start with a slash.
func isAddress(value string) bool {
	return strings.HasPrefix(value, "https://") || strings.HasPrefix(value, "http://") ||
		strings.Contains(value, "?") && strings.Contains(value, "=")
}

// takes returns the parameter for the value of a member of nextFacts. Where the
// document lacks one, the member's name says what it is usually called.
func (p *pager) takes(fact string) (registry.Field, bool) {
	if p.declared.Param != "" {
		return p.field(p.declared.Param), true
	}
	names := []string{strings.TrimPrefix(fact, "next"), fact, cursorParams}
	switch fact {
	case "nextpagestart":
		names[0] = "start"
	case "nextpage", "next":
		names = append(names, pageParams, offsetParams, "start")
	}
	if param, ok := p.param(names...); ok {
		return param, true
	}
	usual := map[string]string{
		"nextcursor": "cursor", "nextpagetoken": "pageToken", "nexttoken": "nextToken", "continue": "continue",
		"nextpage": "page", "nextoffset": "offset", "nextafter": "after", "continuationtoken": "continuationToken",
	}[fact]
	return p.field(usual), usual != ""
}

// counted works the next step out from the last item's ID, or by counting pages or
// items. Unless the reply says that there is more, the step is a probe. A short page
// does not end the list, because servers cap and filter their pages.
func (p *pager) counted(pg page, more bool) *step {
	style, param := p.countingStyle(pg, more)
	next := &step{param: param, counted: true, probe: !more}
	sent, wasSent := count(p.sent(param))
	usual, _ := count(param.Default)
	switch style {
	case registry.PagingAfter:
		item := pg.list.Get(strconv.FormatInt(pg.count-1, 10))
		if normalize(param.Name) == "endingbefore" {
			item = pg.list.Get("0")
		}
		if next.value = item.Get(cmp.Or(p.declared.ID, "id")).String(); next.value == "" {
			return nil
		}
	case registry.PagingPage:
		number, echoed := pg.facts.number("currentpage pagenumber page number")
		switch {
		case wasSent && sent > 0:
			number = sent
		case !echoed:
			number, next.mayRepeat = usual, usual == 0
		}
		next.value = strconv.FormatInt(number+1, 10)
	case registry.PagingOffset:
		if !wasSent {
			if sent, wasSent = pg.facts.number(normalize(param.Name)); !wasSent {
				sent = usual
			}
		}
		next.value = strconv.FormatInt(sent+pg.count, 10)
	default:
		return nil
	}
	return next
}

func (p *pager) countingStyle(pg page, more bool) (registry.PagingStyle, registry.Field) {
	if p.declared.Style != "" {
		return p.declared.Style, p.field(p.declared.Param)
	}
	if param, ok := p.param("endingbefore"); ok && p.sent(param) != "" {
		return registry.PagingAfter, param
	}
	offset, hasOffset := p.param(offsetParams)
	if hasOffset && p.sent(offset) != "" {
		return registry.PagingOffset, offset
	}
	if param, ok := p.param(pageParams); ok {
		return registry.PagingPage, param
	}
	if hasOffset {
		return registry.PagingOffset, offset
	}
	if param, ok := p.param(afterParams); ok && (more || normalize(param.Name) != "after") {
		return registry.PagingAfter, param
	}
	if !more {
		return "", registry.Field{}
	}
	// There is more, so a guess can only help. A wrong one gets the same page again, and fails.
	if param, ok := p.param("start from"); ok && param.Type == registry.TypeInteger {
		return registry.PagingOffset, param
	}
	for _, name := range []string{"page", "number", "currentpage", "offset", "startAt"} {
		_, found := pg.facts.number(normalize(name))
		switch {
		case found && oneOf(normalize(name), offsetParams):
			return registry.PagingOffset, p.field(name)
		case found:
			return registry.PagingPage, p.field("page")
		}
	}
	if pg.document.Get("object").Str == "list" {
		if pg.facts["lastid"].value.Exists() {
			return registry.PagingAfter, p.field("after")
		}
		return registry.PagingAfter, p.field("starting_after")
	}
	return "", registry.Field{}
}

// checkWhole fails if a page that names no next one may still not be the whole list.
func (p *pager) checkWhole(pg page) error {
	for _, name := range slices.Sorted(maps.Keys(pg.facts)) {
		fact := pg.facts[name]
		leadsOn := containsAny(name, "cursor continu marker pagetoken "+dynamoKey) || strings.HasPrefix(name, "next") && containsAny(name, "page token key id batch")
		isSet := fact.value.Str != "" || fact.value.Num > 0 || fact.value.IsObject() && !isBlank(fact.value)
		if leadsOn && isSet && !containsAny(name, "prev sync start before") {
			return p.cannotTell("the reply has %s, but no parameter is known to take it", cmp.Or(fact.path, name))
		}
	}
	_, takesCursor := p.param(cursorParams)
	size, takesSize := p.param(sizeParams)
	// An object has room for a token, and leaves it out of the last page.
	if takesCursor && pg.document.IsObject() || !takesCursor && !takesSize || p.isShort(pg) {
		return nil
	}
	if takesSize {
		return p.cannotTell("the server may have cut it to its %s, and names no next page", size.Name)
	}
	return p.cannotTell("the reply is a bare list, and names no next page")
}

// isShort reports whether a page has fewer items than the size that was asked for, the
// usual one and the one that the reply states, since a server may cap its pages.
func (p *pager) isShort(pg page) bool {
	param, _ := p.param(sizeParams)
	var sizes []int64
	for _, text := range []string{p.sent(param), param.Default, pg.facts[normalize(param.Name)].value.String()} {
		if size, ok := count(text); ok && size > 0 {
			sizes = append(sizes, size)
		}
	}
	return pg.count == 0 || len(sizes) > 0 && pg.count < slices.Min(sizes)
}

// count reads a whole number that is not negative.
func count(text string) (int64, bool) {
	n, err := strconv.ParseUint(text, 10, 62)
	return int64(n), err == nil
}

// sameItems reports whether a page is the previous one again. Items with IDs may
// have changed or shifted in between.
func sameItems(list, previous gjson.Result) bool {
	known := map[string]bool{}
	for _, id := range previous.Get("#.id").Array() {
		known[id.Raw] = true
	}
	ids := list.Get("#.id").Array()
	if len(known) < 2 {
		return list.Raw == previous.Raw
	}
	return 2*len(slices.DeleteFunc(ids, func(id gjson.Result) bool { return !known[id.Raw] })) > len(known)
}
