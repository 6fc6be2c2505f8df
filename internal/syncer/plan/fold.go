package plan

import (
	"cmp"
	"path"
	"slices"
	"strings"

	"github.com/calternal/calternal/internal/disk/filename"
)

// followCaseChanges renames the local entries whose case changed on the server. On a
// case-insensitive disk the new name is never free, so the entry is renamed in place,
// and a folder takes its content along. It reports whether it rewrote the input; names
// inside a renamed folder need another round.
func (p *planner) followCaseChanges() bool {
	type sibling struct{ folder, folded string }
	key := func(n *node) sibling { return sibling{parent(n.path), filename.Fold(n.path)} }
	left := map[sibling]*node{}
	for i := range p.nodes {
		if n := &p.nodes[i]; n.base != nil && n.local != nil && n.remote == nil {
			left[key(n)] = n
		}
	}
	renamed := map[string]*Step{}
	for i := 0; i < len(p.nodes) && len(left) > 0; i++ {
		to := &p.nodes[i]
		from := left[key(to)]
		if from == nil || to.base != nil || to.local != nil {
			continue
		}
		delete(left, key(to))
		base := *from.base
		base.Path = to.path
		step := p.add(MoveLocal, Renames, from)
		step.From, step.Path, step.Name, step.Synced = from.path, to.path, p.diskSpelling(to.path), &base
		renamed[from.path] = new(*step)
	}
	if len(renamed) > 0 {
		p.rewrite(renamed)
	}
	return len(renamed) > 0
}

// rewrite replaces the input with what it will be after the given renames, and
// carries along the baselines inside renamed folders.
func (p *planner) rewrite(renamed map[string]*Step) {
	find := func(old string) (*Step, string) {
		for above := old; above != ""; above = parent(above) {
			if step := renamed[above]; step != nil {
				return step, step.Path + old[len(above):]
			}
		}
		return nil, old
	}
	in := &p.in
	in.Base, in.Local, in.Unseen = slices.Clone(in.Base), slices.Clone(in.Local), slices.Clone(in.Unseen)
	for i, local := range in.Local {
		if step, next := find(local.Path); step != nil {
			below := strings.TrimPrefix(cmp.Or(local.Name, local.Path), step.Local.Name)
			in.Local[i].Path, in.Local[i].Name = next, path.Join(step.Name, below)
		}
	}
	slices.SortFunc(in.Local, func(a, b Local) int { return strings.Compare(a.Path, b.Path) })
	for i, base := range in.Base {
		step, next := find(base.Path)
		in.Base[i].Path = next
		if step != nil && step.From != base.Path {
			record := p.add(Record, Renames, &node{path: next})
			record.From, record.Synced = base.Path, new(in.Base[i])
		}
	}
	slices.SortStableFunc(in.Base, func(a, b Synced) int { return strings.Compare(a.Path, b.Path) })
	in.Base = slices.CompactFunc(in.Base, func(a, b Synced) bool { return a.Path == b.Path })
	for _, old := range in.Unseen {
		if step, next := find(old); step != nil {
			in.Unseen = append(in.Unseen, next)
		}
	}
}

// skipCollisions leaves on the server each item whose name differs only in case from
// another's. The spelling that is on the disk wins, or else the first in order.
func (p *planner) skipCollisions() {
	owners := map[string]string{}
	for i := range p.nodes {
		if n := &p.nodes[i]; n.local == nil && n.remote != nil {
			owners[filename.Fold(n.path)] = ""
		}
	}
	if len(owners) == 0 {
		return
	}
	for _, local := range p.in.Local {
		key := filename.Fold(local.Path)
		if _, wanted := owners[key]; wanted {
			owners[key] = local.Path
		}
	}
	reported := map[string]bool{}
	var claim func(n *node) bool
	claim = func(n *node) bool {
		if n == nil || n.local != nil {
			return true
		}
		if !claim(p.node(parent(n.path))) {
			return false
		}
		key := filename.Fold(n.path)
		owner := cmp.Or(owners[key], n.path)
		owners[key] = owner
		if owner != n.path && !reported[n.path] {
			reported[n.path] = true
			p.Problems = append(p.Problems, Problem{n.path, filename.Collision(n.path, owner).WithHint("rename one of them with 'calternal mv'")})
		}
		return owner == n.path
	}
	for i := range p.nodes {
		n := &p.nodes[i]
		arrives := n.local == nil && n.remote != nil && (n.remoteContent() != n.baseContent() || n.remote.ID != n.base.ID)
		if arrives && !claim(n) {
			n.verdict = leave
		}
	}
}
