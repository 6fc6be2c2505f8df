package action

import "testing"

func TestLongInputIsCutIntoArgumentsOfPrintf(t *testing.T) {
	for text, want := range map[string]string{
		`{"body":{"a":1,"b":2}}`: `printf %s '{"body":{"a":1,"b":2}}' |`,
		`{"body":{"host":"imap.example.org","password":"PASSWORD","username":"owner"}}`: `printf %s '{"body":{"host":"imap.example.org","password":"PASSWORD",' \
  '"username":"owner"}}' |`,
	} {
		if got := piped(text).wrapped(); got != want {
			t.Errorf("got\n%s\nwant\n%s", got, want)
		}
	}
}
