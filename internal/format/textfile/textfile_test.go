package textfile

import (
	"errors"
	"math/rand/v2"
	"strings"
	"testing"
	"testing/iotest"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/unicode"
)

func TestEveryEncodingGivesTheSameTextAndLimit(t *testing.T) {
	for _, text := range []string{"a", "plain ASCII", "crème 日本 🙂\r\nlast", "a real \ufffd"} {
		for _, form := range []encoding.Encoding{
			unicode.UTF8, unicode.UTF8BOM, unicode.UTF16(unicode.LittleEndian, unicode.UseBOM), unicode.UTF16(unicode.BigEndian, unicode.UseBOM),
		} {
			saved, err := form.NewEncoder().String(text)
			if err != nil {
				t.Fatal(err)
			}
			got, err := Read(iotest.OneByteReader(strings.NewReader(saved)), int64(len(text)))
			if err != nil || string(got) != text {
				t.Errorf("%q: got %q, %v", saved, got, err)
			}
			if _, err := Read(strings.NewReader(saved), int64(len(text)-1)); !errors.Is(err, ErrTooLarge) {
				t.Errorf("%q, one byte over: got %v", saved, err)
			}
		}
	}
}

func TestNothingIsReplaced(t *testing.T) {
	for _, saved := range []string{"cr\xe8me", "\ufeffcr\xe8me", "\xff\xfea\x00b", "\xff\xfe\x00\xd8a\x00", "\xfe\xff\xdc\x00"} {
		if got, err := Read(strings.NewReader(saved), 100); !errors.Is(err, ErrNotText) {
			t.Errorf("%q: got %q, %v", saved, got, err)
		}
	}
}

func TestEndlessInputIsRefused(t *testing.T) {
	if _, err := Read(rand.NewChaCha8([32]byte{}), 1<<10); !errors.Is(err, ErrTooLarge) {
		t.Errorf("got %v", err)
	}
}

func TestReadErrorIsKept(t *testing.T) {
	if _, err := Read(iotest.ErrReader(iotest.ErrTimeout), 1); !errors.Is(err, iotest.ErrTimeout) {
		t.Errorf("got %v", err)
	}
}
