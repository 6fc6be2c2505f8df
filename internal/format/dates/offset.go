package dates

import (
	"fmt"
	"strconv"
	"strings"
	"time"
)

// maxOffset keeps sums of times and offsets far from overflow.
const maxOffset = 3660 * day

// ParseOffset reads a span of weeks, days, hours and minutes, largest first:
// 15m, 2h, 1d, 1w, 1h30m. A day is 24 hours here. "0m" is a span; "15" is not.
func ParseOffset(text string) (time.Duration, error) {
	var span time.Duration
	rest := text
	for _, unit := range units() {
		digits, after, found := strings.Cut(rest, unit.letter)
		count, err := strconv.ParseUint(digits, 10, 32)
		if !found || err != nil {
			continue
		}
		if count > uint64((maxOffset-span)/unit.length) {
			return 0, fmt.Errorf("%.60q is longer than ten years: give a shorter span", text)
		}
		span, rest = span+time.Duration(count)*unit.length, after
	}
	if text == "" || rest != "" {
		return 0, fmt.Errorf("%.60q is not a span: write one such as 15m, 2h, 1h30m, 1d or 1w", text)
	}
	return span, nil
}

// FormatOffset writes whole minutes in the form that ParseOffset reads, with a
// minus sign before a negative span.
func FormatOffset(span time.Duration) string {
	if span < 0 {
		return "-" + FormatOffset(span.Abs())
	}
	var text strings.Builder
	for _, unit := range units() {
		if count := span / unit.length; count > 0 {
			text.WriteString(strconv.FormatInt(int64(count), 10) + unit.letter)
			span %= unit.length
		}
	}
	if text.Len() == 0 {
		return "0m"
	}
	return text.String()
}

type unit struct {
	letter string
	length time.Duration
}

func units() [4]unit {
	return [4]unit{{"w", 7 * day}, {"d", day}, {"h", time.Hour}, {"m", time.Minute}}
}
