package recurrence

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/calternal/calternal/internal/format/textfile"
)

// corpusCases reads blocks of NAME:VALUE lines.
func corpusCases(t *testing.T) (cases []map[string]string) {
	corpus := os.Getenv("CALTERNAL_TEST_CORPUS")
	if corpus == "" {
		t.Skip("CALTERNAL_TEST_CORPUS is not set")
	}
	text, err := textfile.ReadFile(filepath.Join(corpus, "recurrence", "RecurrenceTestCases.txt"), 1<<20)
	if err != nil {
		t.Fatal(err)
	}
	for block := range strings.SplitSeq(strings.ReplaceAll(string(text), "\r", ""), "\n\n") {
		fields := map[string]string{}
		for line := range strings.Lines(block) {
			name, value, _ := strings.Cut(strings.TrimSpace(line), ":")
			fields[name] = value
		}
		if fields["RRULE"] != "" {
			cases = append(cases, fields)
		}
	}
	if len(cases) == 0 {
		t.Fatal("the corpus has no cases")
	}
	return cases
}

func TestCorpus(t *testing.T) {
	for _, c := range corpusCases(t) {
		text, exception := c["RRULE"], c["EXCEPTION"]
		// The corpus's own library throws where a series runs into the year 10000.
		endsWithTime := strings.HasSuffix(exception, "EvaluationOutOfRangeException")
		// It also gives a meaning to these, which RFC 5545 forbids.
		forbidden := strings.Contains(text, "0MO") && !strings.Contains(text, "20MO") || strings.Contains(text, "0SA") ||
			strings.HasPrefix(text, "FREQ=YEARLY;BYWEEKNO=10;BYDAY=")
		if forbidden || exception != "" && !endsWithTime {
			if _, err := Parse(text); err == nil {
				t.Errorf("%s was accepted", text)
			}
			continue
		}
		got, _, err := collect(series(t, text, c["DTSTART"], "UTC"), wall(t, c["START-AT"]), time.Time{}, 10_000_000)
		if endsWithTime {
			if err != nil || len(got) > 0 && got[len(got)-1].Year() > 9999 {
				t.Errorf("%s does not end with the year 9999: %v", text, err)
			}
			continue
		}
		var want []time.Time
		for instance := range strings.SplitSeq(c["INSTANCES"], ",") {
			want = append(want, wall(t, instance))
		}
		if err != nil || !slices.Equal(got, want) {
			t.Errorf("%s from %s:\n got %v, %v\nwant %v", text, c["DTSTART"], got, err, want)
		}
	}
}
