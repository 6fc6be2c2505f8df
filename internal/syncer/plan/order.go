package plan

import (
	"cmp"
	"slices"
	"strings"
)

// add appends a step whose preconditions are n as it now stands. The result is
// valid until the next step is added.
func (p *planner) add(op Op, phase Phase, n *node) *Step {
	step := Step{Op: op, Phase: phase, Path: n.path, Local: n.local, Remote: n.remote}
	if n.local == nil {
		step.Name = p.diskSpelling(n.path)
	} else if step.Name = n.local.Name; step.Name == "" {
		named := *n.local
		named.Name = n.path
		step.Name, step.Local = n.path, &named
	}
	if len(p.Steps) == 0 {
		p.Steps = make([]Step, 0, len(p.nodes)) // most nodes take one step
	}
	p.Steps = append(p.Steps, step)
	return &p.Steps[len(p.Steps)-1]
}

// order sorts the steps into phases and gives each the steps that it needs: the
// last ones at its own paths, the one that provides its folder and, to remove a
// folder, those that empty it.
func (p *planner) order() {
	slices.SortFunc(p.Problems, func(a, b Problem) int { return strings.Compare(a.Path, b.Path) })
	slices.SortStableFunc(p.Steps, func(a, b Step) int {
		if a.Phase == EmptyFolders && b.Phase == EmptyFolders {
			return strings.Compare(b.Path, a.Path)
		}
		return cmp.Compare(a.Phase, b.Phase)
	})
	last, emptying := map[string]int{}, map[string][]int{}
	for i := range p.Steps {
		step := &p.Steps[i]
		need := func(path string) bool {
			earlier, ok := last[path]
			if ok && !slices.Contains(step.Needs, earlier) {
				step.Needs = append(step.Needs, earlier)
			}
			return ok
		}
		need(step.Path)
		need(step.From)
		for folder := parent(step.Path); folder != "" && !need(folder); {
			folder = parent(folder)
		}
		if step.Phase == EmptyFolders {
			step.Needs = append(step.Needs, emptying[step.Path]...)
		}
		if step.Phase >= Transfers {
			continue // nothing waits for these
		}
		last[step.Path] = i
		if step.From != "" {
			last[step.From] = i
		}
		if step.From != "" || step.Op == DeleteLocal || step.Op == DeleteRemote {
			folder := parent(cmp.Or(step.From, step.Path))
			emptying[folder] = append(emptying[folder], i)
		}
	}
}
