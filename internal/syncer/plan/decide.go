package plan

import (
	"slices"

	"github.com/calternal/calternal/internal/failure"
)

// verdict says which version of a path both sides end up with.
type verdict uint8

const (
	undecided verdict = iota
	leave             // neither side is touched, nor is the baseline
	agree
	takeLocal
	takeRemote
	keepBoth
)

// decide gives each node its verdict, children first, because what stays in a
// folder overrules the folder's deletion.
func (p *planner) decide() {
	for i := range slices.Backward(p.nodes) {
		n := &p.nodes[i]
		if n.verdict == undecided {
			n.verdict = n.judge()
		}
		if folder := p.node(parent(n.path)); folder != nil {
			folder.hides = folder.hides || n.verdict == leave
			folder.keeps = folder.keeps || n.stays()
		}
	}
}

func (n *node) judge() verdict {
	was, here, there := n.was(), n.here(), n.there()
	switch {
	case here == there:
		return agree
	case there == was:
		return n.spareFolder(takeLocal, here, takeRemote, there)
	case here == was:
		return n.spareFolder(takeRemote, there, takeLocal, here)
	case !there.present: // an edit beats a deletion
		return takeLocal
	case !here.present:
		return takeRemote
	}
	return keepBoth
}

// spareFolder lets the side that changed win, unless that would remove a folder
// that still holds something.
func (n *node) spareFolder(win verdict, changed content, lose verdict, unchanged content) verdict {
	switch {
	case !unchanged.folder || !n.keeps && !n.hides:
		return win
	case changed.present:
		return keepBoth
	case n.keeps:
		return lose
	}
	return leave
}

// stays reports whether both sides will hold something at n.
func (n *node) stays() bool {
	switch n.verdict {
	case agree, takeLocal:
		return n.local != nil
	case takeRemote:
		return n.remote != nil
	}
	return n.verdict == keepBoth
}

// settle adds the steps that carry out n's verdict.
func (p *planner) settle(n *node) {
	switch n.verdict {
	case agree:
		if n.remote == nil && n.base != nil {
			p.add(Forget, Baselines, n)
		} else if n.remote != nil && !n.unchanged() {
			p.add(Record, Baselines, n).Synced = (*Synced)(n.remote)
		}
	case takeLocal:
		p.push(n)
	case takeRemote:
		p.pull(n)
	case keepBoth:
		p.setAside(n)
	}
}

// push makes the server hold what the disk holds at n.
func (p *planner) push(n *node) {
	here, there := n.here(), n.there()
	p.DeletedRemote += count(n.loses(there, here))
	if there.folder || there.file() && !here.file() {
		p.add(DeleteRemote, deletionPhase(there), n)
		n.remote = nil
	}
	if here.folder {
		p.add(MkdirRemote, NewFolders, n)
	} else if here.present {
		p.add(Upload, Transfers, n)
	}
}

// pull makes the disk hold what the server holds at n.
func (p *planner) pull(n *node) {
	here, there := n.here(), n.there()
	p.DeletedLocal += count(n.loses(here, there))
	if here.folder || here.file() && !there.file() {
		p.add(DeleteLocal, deletionPhase(here), n)
		n.local = nil
	}
	if there.folder {
		p.add(MkdirLocal, NewFolders, n).Synced = (*Synced)(n.remote)
	} else if there.present {
		p.add(Download, Transfers, n).Synced = (*Synced)(n.remote)
	}
}

func deletionPhase(c content) Phase {
	if c.folder {
		return EmptyFolders
	}
	return Deletions
}

// loses reports whether a file is deleted when old gives way to next at n.
func (n *node) loses(old, next content) bool { return old.file() && !next.file() && !n.moved }

// setAside ends a conflict by giving one version a new name on both sides. A
// file gives way to a folder, so that nothing below has to move. Of two files
// the local one does, so that the server's keeps its name and identity.
func (p *planner) setAside(n *node) {
	path, ok := p.conflictPath(n.path)
	if !ok {
		p.Problems = append(p.Problems, Problem{n.path, failure.New(failure.Conflict, "it changed on both sides, and its path is too long for a conflict copy; rename one version")})
		return
	}
	aside := &node{path: path}
	if n.local.Folder {
		p.move(MoveRemote, Renames, n, aside).Conflict = true
		p.pull(aside)
		p.push(n)
		return
	}
	phase := Moves // the file may only just have been moved here
	if n.remote.Folder {
		phase = Renames
	}
	p.move(MoveLocal, phase, n, aside).Conflict = true
	p.push(aside)
	p.pull(n)
}
