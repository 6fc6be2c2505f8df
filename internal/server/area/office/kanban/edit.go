package kanban

import (
	"cmp"
	"errors"
	"slices"
	"time"

	"github.com/calternal/calternal/internal/server/api"
	"github.com/calternal/calternal/internal/server/area/office"
	"github.com/calternal/calternal/internal/server/fault"
	"github.com/calternal/calternal/internal/server/field"
	"github.com/calternal/calternal/internal/server/storage/store"
)

// CardDetails is the part of a body that describes a card. What is absent stays.
type CardDetails struct {
	Description *string  `json:"description,omitempty" maxLength:"20000" doc:"Its text"`
	DueDate     *string  `json:"dueDate,omitempty" doc:"As in 2027-03-04, or empty for none"`
	LabelIDs    []string `json:"labelIds,omitempty" maxItems:"100" doc:"All of its labels"`
}

// ExpectingCard is the part of a body that makes a change conditional.
type ExpectingCard struct {
	ExpectedVersion int64 `json:"expectedVersion,omitempty" minimum:"1" doc:"Fail unless this is still the card's version"`
}

func (b openBoard) setDetails(card *Card, title string, details CardDetails) (err error) {
	if card.Title, err = field.Line("title", title); err != nil {
		return err
	}
	field.Set(&card.Description, details.Description)
	field.Set(&card.DueDate, details.DueDate)
	if _, err := time.Parse(time.DateOnly, card.DueDate); err != nil && card.DueDate != "" {
		return fault.Invalidf("the due date must be a day, as in 2027-03-04")
	}
	if details.LabelIDs != nil {
		card.LabelIDs = []string{}
	}
	for _, id := range details.LabelIDs {
		if _, err := b.Content.labelIndex(id); err != nil {
			return err
		}
		if !slices.Contains(card.LabelIDs, id) {
			card.LabelIDs = append(card.LabelIDs, id)
		}
	}
	return nil
}

// placeCard assigns card a column and a rank in it, at the end unless a position is
// given.
func (b openBoard) placeCard(card *Card, columnID string, where Placing) error {
	at, err := b.Content.columnIndex(columnID)
	if err != nil {
		return err
	}
	column := b.Content.Columns[at]
	card.ColumnID, card.Column = column.ID, column.Name
	if !column.Done {
		card.CompletedAt = nil
	} else if card.CompletedAt == nil {
		card.CompletedAt = new(b.tx.Now())
	}
	card.rank, err = b.freeRank(*card, where.or(maxCards))
	return err
}

// freeRank returns a rank that puts card after the first behind others in its
// column. The later cards are renumbered only when there is no gap.
func (b openBoard) freeRank(card Card, behind int) (int64, error) {
	const gap = 1 << 20
	const others = " FROM kanban_cards WHERE board = ?1 AND column_id = ?2 AND key != ?3"
	around, err := store.All(b.tx, store.Column[int64], "SELECT rank"+others+" ORDER BY rank LIMIT 2 OFFSET ?4", b.Key, card.ColumnID, card.key, max(behind-1, 0))
	switch {
	case err != nil:
		return 0, err
	case behind == 0 && len(around) > 0:
		return around[0] - gap, nil
	case len(around) < 2:
		return store.Value[int64](b.tx, "SELECT coalesce(max(rank), 0) + ?4"+others, b.Key, card.ColumnID, card.key, gap)
	case around[1]-around[0] > 1:
		return around[0] + (around[1]-around[0])/2, nil
	}
	return around[0] + gap/2, b.tx.Exec("UPDATE kanban_cards SET rank = rank + ? WHERE board = ? AND column_id = ? AND rank > ?", gap, b.Key, card.ColumnID, around[0])
}

// save stores card as its next version, and charges the quota for its growth from
// sizeBefore.
func (b openBoard) save(card Card, sizeBefore int64) (Card, error) {
	card.Version, card.UpdatedAt = card.Version+1, b.tx.Now()
	err := b.tx.Exec(`INSERT INTO kanban_cards (id, board, created_at, column_id, rank, version, title, description, due, label_ids, completed_at, updated_at)
		VALUES (?1, ?2, ?3, ?4, ?5, ?6, ?7, ?8, ?9, ?10, ?11, ?12) ON CONFLICT (id) DO UPDATE
		SET (column_id, rank, version, title, description, due, label_ids, completed_at, updated_at) = (?4, ?5, ?6, ?7, ?8, ?9, ?10, ?11, ?12)`,
		card.ID, b.Key, card.CreatedAt, card.ColumnID, card.rank, card.Version, card.Title, card.Description, card.DueDate,
		store.JSON(&card.LabelIDs), card.CompletedAt, card.UpdatedAt)
	if err != nil {
		return card, err
	}
	return card, office.Charge(b.tx, b.Resource, card.size()-sizeBefore)
}

func editCard(c *api.Call, in ByCard, expected int64, change func(openBoard, *Card) error) (Card, error) {
	return write(c, in.ID, func(b openBoard) (Card, error) {
		card, err := b.card(in.CardID, expected)
		if err != nil {
			return card, err
		}
		before := card.size()
		if err := change(b, &card); err != nil {
			return card, err
		}
		return b.save(card, before)
	})
}

type newCard struct {
	Title    string `json:"title" minLength:"1" maxLength:"500" doc:"Its title" example:"Buy nails"`
	ColumnID string `json:"columnId,omitempty" doc:"The column to put it in"`
	Placing
	CardDetails
}

func createCard(c *api.Call, in *struct {
	office.ByID
	Body newCard
}) (Card, error) {
	return write(c, in.ID, func(b openBoard) (Card, error) {
		card := Card{ID: store.NewID(), LabelIDs: []string{}, CreatedAt: c.Tx.Now()}
		if err := office.CheckLimit(c.Tx, "cards on a board", maxCards, "kanban_cards WHERE board = ?", b.Key); err != nil {
			return card, err
		}
		if err := b.setDetails(&card, in.Body.Title, in.Body.CardDetails); err != nil {
			return card, err
		}
		if err := b.placeCard(&card, cmp.Or(in.Body.ColumnID, b.Content.Columns[b.Content.firstColumn(false)].ID), in.Body.Placing); err != nil {
			return card, err
		}
		return b.save(card, 0)
	})
}

type cardChange struct {
	Title string `json:"title,omitempty" minLength:"1" maxLength:"500" doc:"Its title" example:"Buy screws"`
	CardDetails
	ExpectingCard
}

func updateCard(c *api.Call, in *struct {
	ByCard
	Body cardChange
}) (Card, error) {
	return editCard(c, in.ByCard, in.Body.ExpectedVersion, func(b openBoard, card *Card) error {
		if in.Body.Description != nil && card.Description != "" && in.Body.ExpectedVersion == 0 {
			return fault.New(fault.RevisionRequired, "revision_required", "replacing a card's description needs expectedVersion").
				Hint("'calternal action kanban get-card' shows its version")
		}
		return b.setDetails(card, cmp.Or(in.Body.Title, card.Title), in.Body.CardDetails)
	})
}

type cardMove struct {
	ColumnID string `json:"columnId" minLength:"1" doc:"The column to put it in" example:"c4xw5hrb3zmr7c2k"`
	Placing
	ExpectingCard
}

func moveCard(c *api.Call, in *struct {
	ByCard
	Body cardMove
}) (Card, error) {
	return editCard(c, in.ByCard, in.Body.ExpectedVersion, func(b openBoard, card *Card) error {
		return b.placeCard(card, in.Body.ColumnID, in.Body.Placing)
	})
}

// errComplete ends an edit before it has saved anything.
var errComplete = errors.New("the card is already complete")

func completeCard(c *api.Call, in *ByCard) (Card, error) {
	card, err := editCard(c, *in, 0, func(b openBoard, card *Card) error {
		if card.CompletedAt != nil {
			return errComplete
		}
		return b.placeCard(card, b.Content.Columns[b.Content.firstColumn(true)].ID, Placing{})
	})
	if errors.Is(err, errComplete) {
		return card, nil
	}
	return card, err
}

func deleteCard(c *api.Call, in *struct {
	ByCard
	ExpectedVersion int64 `query:"expectedVersion" minimum:"1" doc:"Fail unless this is still the card's version"`
}) (Card, error) {
	return write(c, in.ID, func(b openBoard) (Card, error) {
		card, err := b.card(in.CardID, in.ExpectedVersion)
		if err != nil {
			return card, err
		}
		comments, err := store.Value[int64](c.Tx, "SELECT coalesce(sum(? + octet_length(text)), 0) FROM kanban_comments WHERE card = ?", rowSize, card.key)
		if err != nil {
			return card, err
		}
		if err := office.Charge(c.Tx, b.Resource, -card.size()-comments); err != nil {
			return card, err
		}
		return card, c.Tx.Exec("DELETE FROM kanban_cards WHERE key = ?", card.key)
	})
}
