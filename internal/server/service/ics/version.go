package ics

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/calternal/calternal/internal/format/icalendar"
)

func sequence(c *icalendar.Component) int {
	number, _ := strconv.Atoi(c.Value("SEQUENCE"))
	return number
}

// compareVersions orders an item against another version of it. Outside a message,
// DTSTAMP is often the time of the export, and says nothing about the item.
func compareVersions(i item, other *icalendar.Component) int {
	if order := cmp.Compare(sequence(i.Component), sequence(other)); order != 0 {
		return order
	}
	at, otherAt := timeOf(i.Component, "DTSTAMP"), timeOf(other, "DTSTAMP")
	if i.method == "" {
		at, otherAt = timeOf(i.Component, "LAST-MODIFIED"), cmp.Or(timeOf(other, "LAST-MODIFIED"), otherAt)
	}
	if at.IsZero() {
		return 0
	}
	return at.Compare(otherAt)
}

// fingerprint is the same for components that differ only in their version, their UID
// and the order of their lines.
func fingerprint(c *icalendar.Component) string {
	lines := make([]string, 0, len(c.Properties)+len(c.Children))
	for _, p := range c.Properties {
		if p.Name != "DTSTAMP" && p.Name != "LAST-MODIFIED" && p.Name != "SEQUENCE" && p.Name != "UID" {
			lines = append(lines, p.String())
		}
	}
	for _, child := range c.Children {
		lines = append(lines, fingerprint(child))
	}
	slices.Sort(lines)
	return c.Name + "\n" + strings.Join(lines, "\n") + "\n"
}

// held is the stored version of what an item is about.
type held struct {
	// written is as an export has it, and source as it came. source is empty if it was
	// made here, or stored by a version that kept none.
	written *icalendar.Component
	source  string
	// revision and updatedAt are those of the whole event or Task.
	revision  int64
	updatedAt time.Time
}

// A verdict says what to do with an item.
type verdict int

const (
	leave verdict = iota
	// take replaces what is held.
	take
	// merge takes the item, and makes in it the edits that were made here.
	merge
)

// errOutdated is for a message that a later one has overtaken. It is no failure, since
// messages arrive in any order.
var errOutdated = errors.New("it is older than the version that is here, which stays")

// judge decides between an item and what is held. sameModel says whether the two agree
// in all that is modelled.
func judge(i item, h held, sameModel, replace bool) (verdict, error) {
	order := compareVersions(i, icalendar.Parse(h.source))
	if fingerprint(i.Component) == fingerprint(h.written) {
		if order > 0 && h.source != "" && (i.method != "" || sequence(i.Component) > sequence(h.written)) {
			return merge, nil
		}
		return leave, nil
	}
	switch {
	case replace:
		return take, nil
	case h.source == "" && sameModel && i.own:
		return leave, nil
	case h.source == "" && (sameModel || h.revision == 1 && (i.method != "" || i.own && sequence(i.Component) > 0)):
		return take, nil
	case h.source == "":
	case order < 0 && i.method != "":
		return leave, errOutdated
	// Our own export of an earlier edit is newer than the source, and still out of date.
	case order > 0 && (!i.own || !timeOf(i.Component, "LAST-MODIFIED").Before(h.updatedAt.Truncate(time.Second))):
		return merge, nil
	}
	return leave, errors.New("a different version of it is here, and the file's is not newer; import with replace to take the file's")
}

// collisions names the fields that were changed both here and in a newer version.
type collisions []string

// carry makes in theirs the change from base to ours, unless theirs has another.
func carry[T any](found *collisions, name string, base, ours T, theirs *T) {
	switch {
	case same(base, ours), same(ours, *theirs):
	case same(base, *theirs):
		*theirs = ours
	default:
		*found = append(*found, name)
	}
}

// carrySet is carry for a set, where additions and removals never collide.
func carrySet[T any](base, ours []T, theirs *[]T) {
	keys := func(set []T) map[string]bool {
		all := map[string]bool{}
		for _, member := range set {
			all[encoded(member)] = true
		}
		return all
	}
	inBase, inOurs, inTheirs := keys(base), keys(ours), keys(*theirs)
	*theirs = slices.DeleteFunc(slices.Clone(*theirs), func(member T) bool { return inBase[encoded(member)] && !inOurs[encoded(member)] })
	for _, member := range ours {
		if key := encoded(member); !inBase[key] && !inTheirs[key] {
			*theirs = append(*theirs, member)
		}
	}
}

// same compares values as they are stored, so equal times are the same.
func same[T any](a, b T) bool { return encoded(a) == encoded(b) }

func encoded[T any](value T) string {
	text, _ := json.Marshal(value) // These values are all stored as JSON.
	return string(text)
}

func (c collisions) err() error {
	if len(c) == 0 {
		return nil
	}
	return fmt.Errorf("it changes the %s, which you have changed too; import with replace to take the file's", strings.Join(c, " and "))
}

// cancel marks c as cancelled by a message, which need not repeat what it cancels.
func cancel(c, message *icalendar.Component) *icalendar.Component {
	c.Set("STATUS", "CANCELLED")
	for _, name := range []string{"SEQUENCE", "DTSTAMP"} {
		if value := message.Value(name); value != "" {
			c.Set(name, value)
		}
	}
	return c
}
