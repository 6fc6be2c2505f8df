package events

import (
	"strings"
	"time"

	"github.com/calternal/calternal/internal/server/fault"
	"github.com/calternal/calternal/internal/when"
)

// ParseReminder reads an offset before the start, or with a minus sign after it.
func ParseReminder(text string) (time.Duration, error) {
	offset, after := strings.CutPrefix(strings.TrimSpace(text), "-")
	before, err := when.ParseOffset(offset)
	if err != nil {
		return 0, fault.Invalidf("reminders: %v", err)
	}
	if after {
		return -before, nil
	}
	return before, nil
}

// FormatReminder writes what ParseReminder reads.
func FormatReminder(before time.Duration) string {
	if before < 0 {
		return "-" + when.FormatOffset(-before)
	}
	return when.FormatOffset(before)
}
