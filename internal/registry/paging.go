package registry

import (
	"fmt"
	"slices"
)

// Paging is how a list of another service continues, as its user declared it. Items,
// Next, More and Total are dotted paths in a reply.
type Paging struct {
	Style PagingStyle `json:"style"`
	// Param is the query parameter, or else the top-level body field, that selects a page.
	Param string `json:"param,omitempty"`
	// Items is the list.
	Items string `json:"items,omitempty"`
	// Next is the next page's URL or cursor.
	Next string `json:"next,omitempty"`
	// More is a boolean that says whether there is another page.
	More string `json:"more,omitempty"`
	// Total is the number of items on all pages.
	Total string `json:"total,omitempty"`
	// ID is the field of an item that PagingAfter sends. It is "id" when empty.
	ID string `json:"id,omitempty"`
}

// PagingStyle is a way to ask for the next page.
type PagingStyle string

// The paging styles.
const (
	// PagingLink follows the Link header.
	PagingLink PagingStyle = "link"
	// PagingNext follows the URL at Next.
	PagingNext PagingStyle = "next"
	// PagingCursor sends the value at Next in Param.
	PagingCursor PagingStyle = "cursor"
	// PagingAfter sends the last item's ID in Param.
	PagingAfter PagingStyle = "after"
	// PagingPage sends a page number in Param.
	PagingPage PagingStyle = "page"
	// PagingOffset sends the number of items read so far in Param.
	PagingOffset PagingStyle = "offset"
	// PagingNone says that one reply is the whole list.
	PagingNone PagingStyle = "none"
)

// Check refuses an unknown style, and a style that lacks what it needs.
func (p *Paging) Check() error {
	if p == nil {
		return nil
	}
	withParam := []PagingStyle{PagingCursor, PagingAfter, PagingPage, PagingOffset}
	switch needsParam := slices.Contains(withParam, p.Style); {
	case !needsParam && !slices.Contains([]PagingStyle{PagingLink, PagingNext, PagingNone}, p.Style):
		return fmt.Errorf("the paging style %s is not link, next, cursor, after, page, offset or none", quote(string(p.Style)))
	case needsParam && p.Param == "":
		return fmt.Errorf(`the paging style %s needs "param", the parameter that selects a page`, p.Style)
	case (p.Style == PagingNext || p.Style == PagingCursor) && p.Next == "":
		return fmt.Errorf(`the paging style %s needs "next", the field of a reply that leads to the next page`, p.Style)
	}
	return nil
}

// PagingField finds the field that a Paging's Param names.
func (a *Action) PagingField(param string) (Field, bool) {
	if field, found := a.Field(GroupQuery, param); found {
		return field, true
	}
	return a.Field(GroupBody, param)
}
