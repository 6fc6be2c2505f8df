package kanban

import (
	"strings"
	"time"

	"github.com/calternal/calternal/internal/server/api"
	"github.com/calternal/calternal/internal/server/area/office"
	"github.com/calternal/calternal/internal/server/fault"
	"github.com/calternal/calternal/internal/server/storage/store"
)

// CardComment is a remark on a card.
type CardComment struct {
	ID        string    `json:"id"`
	Author    string    `json:"author" doc:"The name of the user or agent"`
	ByAgent   bool      `json:"byAgent"`
	Text      string    `json:"text"`
	CreatedAt time.Time `json:"createdAt"`

	key int64
}

const commentColumns = "key, id, author, by_agent, text, created_at"

func (m *CardComment) fields() []any {
	return []any{&m.key, &m.ID, &m.Author, &m.ByAgent, &m.Text, &m.CreatedAt}
}

func (m *CardComment) size() int64 { return int64(rowSize + len(m.Text)) }

type newComment struct {
	Text string `json:"text" minLength:"1" maxLength:"10000" doc:"What to say" example:"Ordered"`
}

func addComment(c *api.Call, in *struct {
	ByCard
	Body newComment
}) (CardComment, error) {
	return write(c, in.ID, func(b openBoard) (CardComment, error) {
		m := CardComment{ID: store.NewID(), Author: c.Caller.User.Name, Text: in.Body.Text, CreatedAt: c.Tx.Now()}
		if c.Caller.Agent != nil {
			m.Author, m.ByAgent = c.Caller.Agent.Name, true
		}
		if strings.TrimSpace(m.Text) == "" {
			return m, fault.Invalidf("a comment must not be blank")
		}
		card, err := b.card(in.CardID, 0)
		if err != nil {
			return m, err
		}
		if err := office.CheckLimit(c.Tx, "comments on a card", maxComments, "kanban_comments WHERE card = ?", card.key); err != nil {
			return m, err
		}
		if err := office.Charge(c.Tx, b.Resource, m.size()); err != nil {
			return m, err
		}
		return m, c.Tx.Exec("INSERT INTO kanban_comments (id, card, author, by_agent, text, created_at) VALUES (?, ?, ?, ?, ?, ?)",
			m.ID, card.key, m.Author, m.ByAgent, m.Text, m.CreatedAt)
	})
}

func listComments(c *api.Call, in *struct {
	ByCard
	api.Paging
}) (page api.Page[CardComment], err error) {
	card, err := getCard(c, &in.ByCard)
	if err != nil {
		return page, err
	}
	return api.List(c, in.Paging, api.Keyset[CardComment, int64, CardComment]{
		Fetch: func(after int64, limit int) ([]CardComment, error) {
			return store.All(c.Tx, (*CardComment).fields,
				"SELECT "+commentColumns+" FROM kanban_comments WHERE card = ? AND key > ? ORDER BY key LIMIT ?", card.key, after, limit)
		},
		Key:  func(m CardComment) int64 { return m.key },
		Item: api.Same[CardComment],
	})
}

func deleteComment(c *api.Call, in *struct {
	ByCard
	CommentID string `path:"commentId" doc:"The comment's ID" example:"m2kq4xw5hrb3zmr7"`
}) (CardComment, error) {
	return write(c, in.ID, func(b openBoard) (m CardComment, err error) {
		card, err := b.card(in.CardID, 0)
		if err != nil {
			return m, err
		}
		m, err = store.One(c.Tx, (*CardComment).fields, "DELETE FROM kanban_comments WHERE card = ? AND id = ? RETURNING "+commentColumns, card.key, in.CommentID)
		if err != nil {
			return m, store.OrElse(err, fault.Missing("the card has no comment with the ID %q", in.CommentID))
		}
		return m, office.Charge(c.Tx, b.Resource, -m.size())
	})
}
