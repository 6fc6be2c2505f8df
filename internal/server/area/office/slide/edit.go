package slide

import (
	"slices"

	"github.com/calternal/calternal/internal/server/api"
	"github.com/calternal/calternal/internal/server/area/office"
	"github.com/calternal/calternal/internal/server/fault"
	"github.com/calternal/calternal/internal/server/field"
	"github.com/calternal/calternal/internal/server/storage/store"
)

const maxSlides = 500

// SlideText is the parts of a slide that a request gives.
type SlideText struct {
	Title        *string `json:"title,omitempty" maxLength:"200" doc:"One line" example:"Agenda"`
	Content      *string `json:"content,omitempty" doc:"Markdown"`
	SpeakerNotes *string `json:"speakerNotes,omitempty" doc:"For the speaker alone"`
}

func (t SlideText) applyTo(slide *Slide) (err error) {
	field.Set(&slide.Title, t.Title)
	field.Set(&slide.Content, t.Content)
	field.Set(&slide.SpeakerNotes, t.SpeakerNotes)
	if slide.Title != "" {
		slide.Title, err = field.Line("title", slide.Title)
	}
	return err
}

func (d Deck) index(id string) (int, error) {
	i := slices.IndexFunc(d.Slides, func(s Slide) bool { return s.ID == id })
	if i < 0 {
		return i, fault.Missing("the deck has no slide with the ID %q", id)
	}
	return i, nil
}

type newSlide struct {
	SlideText
	Position *int `json:"position,omitempty" minimum:"0" doc:"Its place, from 0; last if not given"`
	office.Expecting
}

type addInput struct {
	office.ByID
	Body newSlide
}

type addedSlide struct {
	office.Resource
	SlideID string `json:"slideId"`
}

func add(c *api.Call, in *addInput) (added addedSlide, err error) {
	slide := Slide{ID: store.NewID()}
	added.SlideID = slide.ID
	added.Resource, err = decks().Edit(c, in.ID, in.Body.ExpectedVersion, func(w *office.Whole[Deck]) error {
		count := len(w.Content.Slides)
		if count >= maxSlides {
			return office.ErrLimit("slides in a deck", maxSlides)
		}
		position := count
		if field.Set(&position, in.Body.Position); position > count {
			return fault.Invalidf("position %d is past the end of the deck", position).Hint("give one from 0 to %d", count)
		}
		w.Content.Slides = slices.Insert(w.Content.Slides, position, slide)
		return in.Body.applyTo(&w.Content.Slides[position])
	})
	return added, err
}

// BySlide is the input that names a slide of a deck.
type BySlide struct {
	SlideID string `path:"slideId" doc:"The slide's ID" example:"s5hrb7c2kq4xw3zm"`
}

type slideChange struct {
	SlideText
	office.Replacing
}

type updateInput struct {
	office.ByID
	BySlide
	Body slideChange
}

func update(c *api.Call, in *updateInput) (office.Resource, error) {
	return decks().Edit(c, in.ID, in.Body.ExpectedVersion, func(w *office.Whole[Deck]) error {
		i, err := w.Content.index(in.SlideID)
		if err != nil {
			return err
		}
		if in.Body.SlideText == (SlideText{}) {
			return fault.Invalidf("there is nothing to change").Hint("give a title, content or speaker notes")
		}
		return in.Body.applyTo(&w.Content.Slides[i])
	})
}

type removeInput struct {
	office.Removing
	BySlide
}

func remove(c *api.Call, in *removeInput) (office.Resource, error) {
	return decks().Edit(c, in.ID, in.ExpectedVersion, func(w *office.Whole[Deck]) error {
		i, err := w.Content.index(in.SlideID)
		if err == nil {
			w.Content.Slides = slices.Delete(w.Content.Slides, i, i+1)
		}
		return err
	})
}

type slideOrder struct {
	SlideIDs []string `json:"slideIds" maxItems:"500" doc:"The ID of every slide, once each"`
	office.Expecting
}

type reorderInput struct {
	office.ByID
	Body slideOrder
}

func reorder(c *api.Call, in *reorderInput) (office.Resource, error) {
	return decks().Edit(c, in.ID, in.Body.ExpectedVersion, func(w *office.Whole[Deck]) error {
		left := make(map[string]Slide, len(w.Content.Slides))
		for _, slide := range w.Content.Slides {
			left[slide.ID] = slide
		}
		const hint = "read the deck, and give the ID of every slide once"
		for i, id := range in.Body.SlideIDs {
			slide, found := left[id]
			if !found {
				return fault.Invalidf("%q is given twice, or is no slide of the deck", id).Hint(hint)
			}
			w.Content.Slides[i] = slide
			delete(left, id)
		}
		if len(left) > 0 {
			return fault.Invalidf("the order leaves out %d of the slides", len(left)).Hint(hint)
		}
		return nil
	})
}
