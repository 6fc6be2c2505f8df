package fulltext

import (
	"slices"
	"strings"
	"unicode"

	"github.com/calternal/calternal/internal/server/storage/store"
)

// wideAt is how many occurrences make a prefix wide. FTS5 gathers them all before
// it returns the first, whereas reading the newest documents soon fills a group
// with something so common.
const wideAt = 30_000

// widened returns q with its wide prefixes marked.
func (q Query) widened(tx *store.Tx) (_ Query, err error) {
	phrases := slices.Clone(q.phrases)
	for i, p := range phrases {
		if !p.prefix {
			continue
		}
		last := p.terms[len(p.terms)-1]
		phrases[i].wide, err = store.Value[bool](tx,
			"SELECT EXISTS (SELECT 1 FROM search_index_terms WHERE term BETWEEN ? AND ? LIMIT 1 OFFSET ?)", last, last+string(unicode.MaxRune), wideAt)
		if err != nil {
			return q, err
		}
	}
	return Query{phrases}, nil
}

// relevance is the score of a match with its document d in the last tier. where
// is narrowed to the documents that hold the wide phrases.
func (q Query) relevance(where store.Where) (score, narrowed store.Where) {
	const ofPrefix = "prefix_relevance(d.title_terms, d.body_terms, d.length, ?)"
	indexed := len(q.phrases)
	for _, p := range q.phrases {
		if p.wide {
			terms := strings.Join(p.terms, " ")
			score, where = store.Cond(score.SQL+ofPrefix+" + ", score.With(terms)...), where.And(ofPrefix+" > 0", terms)
			indexed--
		}
	}
	return store.Cond(score.SQL+"relevance(search_index, d.length, ?)", score.With(indexed)...), where
}
