package fulltext

import (
	"cmp"
	"math"
	"slices"
	"strings"

	"github.com/calternal/calternal/internal/server/storage/store"
	"github.com/calternal/calternal/internal/server/storage/tree"
)

// groupSize is how many matches are ranked against each other. Taking them a
// group at a time, newest first, makes a page cost the same however many
// documents match, and paging still reaches them all.
const groupSize = 200

// Search is a Query and where to look.
type Search struct {
	Query Query
	// Kinds are plain lower-case words. With none, every kind is searched.
	Kinds []string
	// Folder limits the search to the files below it, unless it is the Root.
	Folder tree.Path
}

// SortKey is a match's sort key among a search's results. Its score depends only on
// its own document, so writes between two pages move no other match.
type SortKey struct {
	Tier tier `json:"t"`
	// Newest and Oldest are the document IDs that bound its group. Oldest is 0 in the
	// last group of a tier.
	Newest int64   `json:"n"`
	Oldest int64   `json:"o"`
	Score  float64 `json:"s"`
	Doc    int64   `json:"d"`
}

func byRank(a, b SortKey) int {
	return cmp.Or(cmp.Compare(b.Score, a.Score), cmp.Compare(b.Doc, a.Doc))
}

// Find returns up to limit matches that come after a SortKey, which is zero for the first page.
func (s Search) Find(home *tree.Home, after SortKey, limit int) ([]SortKey, error) {
	if err := home.Tx.UseIndex(); err != nil {
		return nil, err
	}
	scope, err := s.scope(home)
	if err != nil {
		return nil, err
	}
	var found []SortKey
	at := after
	if at.Doc == 0 || at.Tier < isTitle {
		at = SortKey{Newest: math.MaxInt64}
	}
	for widened := false; at.Tier <= anywhere && len(found) < limit; {
		if at.Tier == anywhere && !widened {
			if s.Query, err = s.Query.markWide(home.Tx); err != nil {
				return nil, err
			}
			widened = true
		}
		group, oldest, err := s.group(home, scope, at)
		if err != nil {
			return nil, err
		}
		if at.Doc != 0 {
			group = slices.DeleteFunc(group, func(p SortKey) bool { return byRank(p, at) <= 0 })
		}
		found = append(found, group...)
		if at = (SortKey{Tier: at.Tier, Newest: oldest - 1}); oldest <= 0 {
			at = SortKey{Tier: at.Tier + 1, Newest: math.MaxInt64}
		}
	}
	return found[:min(limit, len(found))], nil
}

// scope is the SQL condition that limits a search. It refers to the match as f, its
// document as d and its item as i.
type scope struct {
	store.Where
	// No document with an ID outside these bounds meets the condition.
	oldest, newest int64
}

func (s Search) scope(home *tree.Home) (scope, error) {
	files := tree.Below(home.Live(), s.Folder)
	in := scope{Where: files, newest: math.MaxInt64}
	if s.Folder == tree.Root && home.Reach.Whole {
		// Only a caller with the whole Home reaches what has no path.
		in.Where = store.Cond("d.user = ? AND i.trashed_at IS NULL", home.Reach.User)
		return in, nil
	}
	// A common word would be looked up in the tree for each match outside a small
	// folder. It is quicker to list the folder first.
	const small = 2000
	docs, err := store.All(home.Tx, store.Column[int64],
		"SELECT d.doc FROM items i CROSS JOIN documents d ON d.item = i.key WHERE "+files.SQL+" LIMIT ?", files.With(small)...)
	if err != nil || len(docs) == small {
		return in, err
	}
	if in.newest = 0; len(docs) > 0 {
		in.oldest, in.newest = slices.Min(docs), slices.Max(docs)
	}
	in.Where = store.Cond("+f.rowid IN (SELECT value FROM json_each(?))", store.JSON(&docs))
	return in, nil
}

// group ranks the newest matches of at's tier within at's bounds. oldest is where
// the group ends.
func (s Search) group(home *tree.Home, in scope, at SortKey) (group []SortKey, oldest int64, err error) {
	marks := userMark(home)
	if len(s.Kinds) > 0 {
		var kinds []string
		for _, kind := range s.Kinds {
			kinds = append(kinds, kindMark(kind))
		}
		marks += " AND (" + strings.Join(kinds, " OR ") + ")"
	}
	where := store.Cond("search_index MATCH ? AND f.rowid BETWEEN ? AND ?",
		s.Query.expression(at.Tier, marks), max(at.Oldest, in.oldest), min(at.Newest, in.newest)).And(in.SQL, in.Args...)
	// Of two titles with all the words, the shorter is the closer match.
	score := store.Cond("-length(d.title_terms)")
	if at.Tier == anywhere {
		score, where = s.Query.relevance(where)
	}
	group, err = store.All(home.Tx, func(p *SortKey) []any { return []any{&p.Doc, &p.Score} }, "SELECT f.rowid, "+score.SQL+`
		FROM search_index f CROSS JOIN documents d ON d.doc = f.rowid LEFT JOIN items i ON i.key = d.item
		WHERE `+where.SQL+" ORDER BY f.rowid DESC LIMIT ?", score.With(where.With(groupSize)...)...)
	if oldest = at.Oldest; len(group) == groupSize {
		oldest = group[groupSize-1].Doc
	}
	for i := range group {
		group[i].Tier, group[i].Newest, group[i].Oldest = at.Tier, group[0].Doc, oldest
	}
	slices.SortFunc(group, byRank)
	return group, oldest, err
}
