package kanban

import (
	"cmp"
	"math"
	"time"

	"github.com/calternal/calternal/internal/server/api"
	"github.com/calternal/calternal/internal/server/area/office"
	"github.com/calternal/calternal/internal/server/fault"
	"github.com/calternal/calternal/internal/server/storage/store"
)

// Card is one piece of work on a board.
type Card struct {
	ID          string     `json:"id"`
	ColumnID    string     `json:"columnId"`
	Column      string     `json:"column" doc:"The column's name"`
	Title       string     `json:"title"`
	Description string     `json:"description"`
	DueDate     string     `json:"dueDate,omitempty"`
	LabelIDs    []string   `json:"labelIds"`
	Version     int64      `json:"version" doc:"The card's own; for expectedVersion"`
	CompletedAt *time.Time `json:"completedAt,omitempty"`
	CreatedAt   time.Time  `json:"createdAt"`
	UpdatedAt   time.Time  `json:"updatedAt"`

	key, rank int64
}

// ByCard is the input that names a card.
type ByCard struct {
	office.ByID
	CardID string `path:"cardId" doc:"The card's ID" example:"k3zmr7c2kq4xw5hr"`
}

// rowSize is the quota charge for a card or a comment, in addition to its text.
const rowSize = 128

func (card *Card) size() int64 { return int64(rowSize + len(card.Title) + len(card.Description)) }

const selectCard = `SELECT key, rank, id, column_id, title, description, due, label_ids, version, completed_at, created_at, updated_at
	FROM kanban_cards WHERE board = ? AND `

func (card *Card) fields() []any {
	return []any{&card.key, &card.rank, &card.ID, &card.ColumnID, &card.Title, &card.Description, &card.DueDate,
		store.JSON(&card.LabelIDs), &card.Version, &card.CompletedAt, &card.CreatedAt, &card.UpdatedAt}
}

// openBoard is a board that the caller was found to have access to.
type openBoard struct {
	office.Whole[Board]
	tx *store.Tx
}

func read(c *api.Call, id string) (openBoard, error) {
	w, err := boards().Read(c, id)
	return openBoard{w, c.Tx}, err
}

// write runs change on a board that the caller may change, as its next version.
func write[T any](c *api.Call, id string, change func(openBoard) (T, error)) (result T, err error) {
	_, err = boards().Edit(c, id, 0, func(w *office.Whole[Board]) (err error) {
		result, err = change(openBoard{*w, c.Tx})
		return err
	})
	return result, err
}

// card returns a card that is at the expected version, unless that is zero.
func (b openBoard) card(id string, expected int64) (Card, error) {
	card, err := store.One(b.tx, (*Card).fields, selectCard+"id = ?", b.Key, id)
	if err != nil {
		return card, store.OrElse(err, fault.Missing("the board has no card with the ID %q", id).Hint("'calternal action kanban list-cards' lists them"))
	}
	at, err := b.Content.columnIndex(card.ColumnID)
	if err != nil {
		return card, err
	}
	card.Column = b.Content.Columns[at].Name
	return card, office.Match("card", card.Version, expected)
}

func getCard(c *api.Call, in *ByCard) (Card, error) {
	b, err := read(c, in.ID)
	if err != nil {
		return Card{}, err
	}
	return b.card(in.CardID, 0)
}

type cardKey struct {
	Column string
	Rank   int64
}

func listCards(c *api.Call, in *struct {
	office.Paged
	ColumnID string `query:"columnId" doc:"Only those in this column"`
	LabelID  string `query:"labelId" doc:"Only those with this label"`
}) (page api.Page[Card], err error) {
	b, err := read(c, in.ID)
	if err == nil && in.ColumnID != "" {
		_, err = b.Content.columnIndex(in.ColumnID)
	}
	if err == nil && in.LabelID != "" {
		_, err = b.Content.labelIndex(in.LabelID)
	}
	if err != nil {
		return page, err
	}
	return api.List(c, in.Paging, api.Keyset[Card, cardKey, Card]{
		Fetch: func(after cardKey, limit int) ([]Card, error) {
			return b.cardsAfter(after, in.ColumnID, in.LabelID, limit)
		},
		Key:  func(card Card) cardKey { return cardKey{card.ColumnID, card.rank} },
		Item: api.Same[Card],
	})
}

// cardsAfter returns the next cards in board order. An empty columnID or labelID
// does not filter.
func (b openBoard) cardsAfter(after cardKey, columnID, labelID string, limit int) (cards []Card, err error) {
	first, err := b.Content.columnIndex(cmp.Or(after.Column, b.Content.Columns[0].ID))
	if err != nil {
		return nil, fault.New(fault.Conflict, "cursor_expired", "the cursor's column is no longer on the board").Hint("start again without a cursor")
	}
	for _, column := range b.Content.Columns[first:] {
		if columnID != "" && columnID != column.ID {
			continue
		}
		if column.ID != after.Column {
			after.Rank = math.MinInt64
		}
		found, err := store.All(b.tx, (*Card).fields,
			selectCard+"column_id = ?2 AND rank > ?3 AND (?4 = '' OR ?4 IN (SELECT value FROM json_each(label_ids))) ORDER BY rank LIMIT ?5",
			b.Key, column.ID, after.Rank, labelID, limit-len(cards))
		if err != nil {
			return nil, err
		}
		for _, card := range found {
			card.Column = column.Name
			cards = append(cards, card)
		}
	}
	return cards, nil
}
