// Package suggest finds the word that someone probably meant.
//
// The answer depends only on the arguments: of two equally near candidates the
// earlier wins. The time taken does not grow with the square of a long word.
package suggest

import (
	"slices"
	"strings"

	"github.com/agnivade/levenshtein"
)

// minFragment is the shortest word that may stand for a longer one.
const minFragment = 3

// Closest returns the candidate nearest to word, or "" if none is near. Case
// and the difference between - and _ count for nothing.
func Closest(word string, candidates []string) string {
	word = fold(word)
	if word == "" {
		return ""
	}
	best, bestCost := "", 0
	for _, candidate := range candidates {
		if cost, near := compare(word, fold(candidate)); near && (best == "" || cost < bestCost) {
			best, bestCost = candidate, cost
		}
	}
	return best
}

// compare returns how far candidate is from word, and whether it is near enough to
// suggest. A typo costs less than an abbreviation.
func compare(word, candidate string) (cost int, near bool) {
	allowed := min(3, (min(len(word), len(candidate))+1)/3)
	gap := max(len(word), len(candidate)) - min(len(word), len(candidate))
	if gap <= allowed {
		distance := levenshtein.ComputeDistance(word, candidate)
		if distance == 2 && sameLetters(word, candidate) {
			distance = 1 // Two swapped letters count as one typo.
		}
		if distance <= allowed {
			return distance, true
		}
	}
	if len(word) >= minFragment && (strings.HasPrefix(candidate, word) || strings.HasSuffix(candidate, "-"+word)) {
		return 4 + gap, true
	}
	return 0, false
}

func sameLetters(a, b string) bool {
	return slices.Equal(slices.Sorted(slices.Values([]rune(a))), slices.Sorted(slices.Values([]rune(b))))
}

func fold(word string) string {
	return strings.ReplaceAll(strings.ToLower(word), "_", "-")
}
