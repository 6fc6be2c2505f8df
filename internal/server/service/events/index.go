package events

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"github.com/calternal/calternal/internal/server/service/fulltext"
	"github.com/calternal/calternal/internal/server/storage/tree"
)

const (
	// Spans are indexed by size class, in the column reach: the first of 2^17 seconds,
	// 2^20 and so on that exceeds the span's length. The last, 2^41, is longer than any
	// valid event.
	smallestClass = 1 << 17
	classFactor   = 8
	sizeClasses   = "VALUES (1<<17), (1<<20), (1<<23), (1<<26), (1<<29), (1<<32), (1<<35), (1<<38), (1<<41)"
	endOfTime     = 253402300800

	// Up to this many occurrences near the time of saving get a span each, so that a
	// range query reads a birthday only in its own week of the year.
	maxExactSpans = 48
	exactYears    = 12
	// maxSpanGap is the longest gap, in seconds, across which two spans are merged.
	maxSpanGap  = int64(8 * Day / time.Second)
	coverBudget = 100_000
)

// reindex updates the span index, the search index and the change log for e. left
// is the ID of the calendar that e has just moved from, if any.
func reindex(home *tree.Home, e Event, live bool, left ...string) error {
	if err := home.Tx.Exec("DELETE FROM event_spans WHERE event = ?", e.Key); err != nil {
		return err
	}
	if live {
		if err := addSpans(home, e); err != nil {
			return err
		}
	}
	return announce(home, e, live, left...)
}

// announce is the part of reindex that updates the change log and the search index.
func announce(home *tree.Home, e Event, live bool, left ...string) error {
	if err := home.LogIn(tree.Change{Kind: Kind, ID: e.ID, Revision: e.Revision, Deleted: !live}, append(left, e.Calendar.ID)...); err != nil {
		return err
	}
	if !live {
		return fulltext.Delete(home, Kind, e.Key)
	}
	return fulltext.Put(home, fulltext.Doc{Kind: Kind, Key: e.Key, ID: e.ID, Title: e.Title, Text: searchText(e.Content)})
}

func addSpans(home *tree.Home, e Event) error {
	spans, err := cover(&e.Content, home.Tx.Now())
	if err != nil {
		return err
	}
	for _, s := range spans {
		class := int64(smallestClass)
		for class <= s.last-s.first {
			class *= classFactor
		}
		err := home.Tx.Exec("INSERT INTO event_spans (calendar, reach, first, last, event) VALUES (?, ?, ?, ?, ?)", e.Calendar.Key, class, s.first, s.last, e.Key)
		if err != nil {
			return err
		}
	}
	return nil
}

// searchText joins the distinct texts of a series and its overrides.
func searchText(c Content) string {
	var texts []string
	seen := map[string]bool{"": true, c.Title: true}
	for _, o := range slices.Concat([]Override{{Details: c.Details}}, c.Overrides) {
		for _, text := range []string{o.Title, o.Location, o.Description} {
			if !seen[text] {
				seen[text], texts = true, append(texts, text)
			}
		}
	}
	return strings.Join(texts, "\n")
}

// span is a closed interval of wall clocks, in Unix seconds.
type span struct{ first, last int64 }

// cover returns disjoint spans that contain every occurrence of c. They are tight
// near now, and coarser far from it.
func cover(c *Content, now time.Time) ([]span, error) {
	var spans []span
	add := func(first, last time.Time, length time.Duration) {
		spans = append(spans, span{first.Unix(), last.Add(length).Unix()})
	}
	add(c.Start, c.Start, c.Length)
	parts := c.stretches(nil)
	for _, wall := range c.RDates {
		add(wall, wall, c.Length)
	}
	if last := len(c.RDates) - 1; last >= 0 {
		for _, part := range parts[1:] {
			add(part.like.Start, part.timing(latest(part.from, c.RDates[last])).Start, part.like.Length)
		}
	}
	for _, o := range c.Overrides {
		add(o.Start, o.Start, o.Length)
	}
	if c.Rule == "" {
		return merge(spans), nil
	}

	s, err := newExpander(coverBudget).series(c)
	if err != nil {
		return nil, err
	}
	end, ends := s.rule.End(newExpander(coverBudget).budget)
	if !ends {
		end = time.Unix(endOfTime, 0).UTC()
	}
	for _, part := range parts[1:] {
		add(part.like.Start, part.timing(latest(part.from, end)).Start, part.like.Length)
	}
	from := latest(c.Start, now.AddDate(-1, 0, 0).Truncate(Day))
	if end.Before(from) {
		from = end
	}
	add(c.Start, from, c.Length)
	rest, count := from.AddDate(exactYears, 0, 0), 0
	for wall, err := range s.ruleStarts(from, rest) {
		if count++; err != nil || count > maxExactSpans {
			rest = wall
			break
		}
		add(wall, wall, c.Length)
	}
	if !rest.After(end) {
		add(rest, end, c.Length)
	}
	return merge(spans), nil
}

func merge(spans []span) []span {
	slices.SortFunc(spans, func(a, b span) int { return cmp.Compare(a.first, b.first) })
	merged := spans[:1]
	for _, next := range spans[1:] {
		if last := &merged[len(merged)-1]; next.first <= last.last+maxSpanGap {
			last.last = max(last.last, next.last)
		} else {
			merged = append(merged, next)
		}
	}
	return merged
}
