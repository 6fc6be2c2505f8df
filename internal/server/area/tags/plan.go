package tags

import (
	"cmp"
	"errors"
	"fmt"
	"strings"

	"github.com/calternal/calternal/internal/format/markdown"
	"github.com/calternal/calternal/internal/server/fault"
	"github.com/calternal/calternal/internal/server/service/tagindex"
	"github.com/calternal/calternal/internal/server/storage/store"
	"github.com/calternal/calternal/internal/server/storage/tree"
)

// maxListed is how many items a report lists. Its counts include them all.
const maxListed = 100

// RenameInput names a tag and its new name.
type RenameInput struct {
	From string `json:"from" minLength:"1" doc:"The tag to rename" example:"work"`
	To   string `json:"to" minLength:"1" doc:"Its new name, as Notes should spell it" example:"job"`
}

// RenamePlan is what a rename changes.
type RenamePlan struct {
	From tagindex.Tag `json:"from"`
	To   tagindex.Tag `json:"to"`
	Counts
	Merges       bool      `json:"merges" doc:"Whether the new name is in use already"`
	Trashed      int       `json:"trashed" doc:"How many things in the Trash have the tag; they keep it"`
	Items        []Tagged  `json:"items" doc:"The first 100 things that change"`
	BlockedCount int       `json:"blocked_count" doc:"How many things cannot be edited; one is enough to stop the rename"`
	Blocked      []Blocked `json:"blocked" doc:"The first 100 of those"`
}

// Blocked is an item that a rename cannot edit.
type Blocked struct {
	Tagged
	Reason string `json:"reason"`
}

// edit is what a rename changes in one item: a Note's file, or another item's tags.
type edit struct {
	taggedItem
	owner         tagindex.Owner
	note          tree.Item
	file          []byte
	before, after []tagindex.Tag
	// refusal is why the edit cannot be made, or nil.
	refusal error
}

type renamer struct {
	home     *tree.Home
	from, to tagindex.Tag
	spelling string
}

func newRenamer(home *tree.Home, in RenameInput) (r renamer, err error) {
	r = renamer{home: home, spelling: tagindex.Spelling(in.To)}
	if r.from, err = tagindex.Parse(in.From); err != nil {
		return r, err
	}
	if r.to, err = tagindex.Parse(in.To); err == nil && r.from == r.to {
		err = fault.Invalidf("%q and %q are the same tag", in.From, in.To).Hint("case does not tell tags apart; choose another name")
	}
	return r, err
}

// walk computes each edit that is not in skipped, and passes it to apply, one at a time, so
// that memory does not grow with the Home. After the first refusal it only collects
// further refusals. Until the request's transaction begins, it reads from snapshots.
func (r renamer) walk(owners []tagindex.Owner, skipped *batch, apply func(*tree.Home, edit) error) (RenamePlan, error) {
	plan := RenamePlan{From: r.from, To: r.to, Items: []Tagged{}, Blocked: []Blocked{}}
	for _, owner := range owners {
		var keys []int64
		err := r.home.Peek(func(home *tree.Home) error {
			taken := liveRowsOf(home, owner).And("g.tag = ?", r.to)
			merges, err := store.Value[bool](home.Tx, "SELECT EXISTS (SELECT 1 FROM "+taken.SQL+")", taken.Args...)
			if err != nil {
				return err
			}
			plan.Merges = plan.Merges || merges
			from := rowsOf(home, owner).And("g.tag = ?", r.from)
			if skipped != nil && owner.Kind == noteKind {
				from = skipped.without(from, "g.key")
			}
			keys, err = store.All(home.Tx, store.Column[int64], "SELECT g.key FROM "+from.SQL+" ORDER BY g.key", from.Args...)
			return err
		})
		if err != nil {
			return plan, err
		}
		err = inPages(r.home, "preparing the edits", keys, func(home *tree.Home, key int64) error {
			reading := r
			reading.home = home
			e, err := reading.edit(owner, key)
			if isGone(err) {
				return nil // since the keys were listed
			} else if err != nil {
				return err
			}
			if plan.add(e); !e.live || plan.BlockedCount > 0 {
				return nil
			}
			return apply(home, e)
		})
		if err != nil {
			return plan, err
		}
	}
	return plan, nil
}

func isGone(err error) bool { return errors.Is(err, store.ErrNoRows) || fault.Is(err, fault.NotFound) }

// requireItems refuses a plan that finds nothing to rename.
func (p *RenamePlan) requireItems() error {
	if p.Notes+p.Tasks+p.BlockedCount > 0 {
		return nil
	}
	return fault.Missing("nothing outside the Trash has the tag %q", p.From).Hint("see 'calternal action tags list'")
}

// requireUnblocked refuses a plan that cannot be carried out whole.
func (p *RenamePlan) requireUnblocked() error {
	if p.BlockedCount == 0 {
		return nil
	}
	return fault.New(fault.Invalid, "rename_blocked", "nothing was renamed: %d of the things with the tag %q cannot be edited", p.BlockedCount, p.From).
		With("blocked", p.Blocked).With("blocked_count", p.BlockedCount).Hint("mend those, or choose another name")
}

func (p *RenamePlan) add(e edit) {
	switch {
	case !e.live:
		p.Trashed++
	case e.refusal != nil:
		if p.BlockedCount++; len(p.Blocked) < maxListed {
			p.Blocked = append(p.Blocked, Blocked{e.Tagged, e.refusal.Error()})
		}
	default:
		if p.Counts.add(e.Kind, 1); len(p.Items) < maxListed {
			p.Items = append(p.Items, e.Tagged)
		}
	}
}

func (r renamer) edit(owner tagindex.Owner, key int64) (e edit, err error) {
	e.owner = owner
	if e.taggedItem, err = describe(r.home, owner, key); err != nil || !e.live {
		return e, err
	}
	if owner.Kind == noteKind {
		return r.editNote(e)
	}
	e.before, err = tagindex.Of(r.home, owner.Kind, key)
	names := make([]string, len(e.before))
	for i, tag := range e.before {
		names[i] = r.rename(string(tag))
	}
	e.after, e.refusal = tagindex.ParseAll(names)
	return e, err
}

func (r renamer) editNote(e edit) (_ edit, err error) {
	if e.note, err = noteByKey(r.home, e.key); err != nil {
		return e, err
	}
	switch err := r.home.RequireUnarchived(e.note.Path.Folder()); {
	case fault.Is(err, fault.Conflict):
		e.refusal = err
		return e, nil
	case err != nil:
		return e, err
	}
	if e.note.Content.Size > markdown.MaxSize {
		e.refusal = fmt.Errorf("it is larger than %d MiB, the most that is edited as a Note", markdown.MaxSize>>20)
		return e, nil
	}
	data, err := readNote(r.home, e.note)
	if err != nil {
		return e, err
	}
	// A longer name can push a tag below it past the limits.
	var tooLong error
	e.file, e.refusal = markdown.Parse(data).RenameTags(func(written string) string {
		name := r.rename(written)
		if name != written && tooLong == nil {
			_, tooLong = tagindex.Parse(name)
		}
		return name
	})
	e.refusal = cmp.Or(tooLong, e.refusal)
	return e, nil
}

// readNote reads a Note that is about to be parsed and edited.
func readNote(home *tree.Home, note tree.Item) ([]byte, error) {
	if err := home.Tx.Need(markdown.EditFactor * note.Content.Size); err != nil {
		return nil, err
	}
	return home.Read(note, markdown.MaxSize)
}

// rename replaces the parts of a tag that are r.from, and keeps the spelling of the rest.
func (r renamer) rename(written string) string {
	if tag, err := tagindex.Parse(written); err != nil || !tag.Within(r.from) {
		return written
	}
	depth := strings.Count(string(r.from), "/") + 1
	return strings.Join(append([]string{r.spelling}, strings.Split(written, "/")[depth:]...), "/")
}
