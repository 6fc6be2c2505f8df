package action

import (
	"encoding/json"
	"math/big"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/calternal/calternal/internal/failure"
	"github.com/calternal/calternal/internal/registry"
)

func TestEncode(t *testing.T) {
	const refused = ""
	for kind, cases := range map[registry.Type]map[string]string{
		registry.TypeString: {"007": `"007"`, "null": `"null"`, " <a> ": `" <a> "`, "": `""`, "cr\xe8me": refused},
		registry.TypeInteger: {
			"010": "10", "000": "0", "+5": "5", "-08": "-8", "7\r\n": "7", "18446744073709551617": "18446744073709551617",
			"": refused, "0x10": refused, "1_000": refused, "1,000": refused, "1.5": refused, "1e3": refused, "+-1": refused, "1 2": refused,
		},
		registry.TypeNumber:  {"1.50": "1.50", "00.10": "0.10", "-1e400": "-1e400", "NaN": refused, "1,5": refused, "1.": refused, "true": refused},
		registry.TypeBoolean: {"false": "false", "true\n": "true", "1": refused},
		registry.TypeObject:  {`{"n": 1.0}`: `{"n": 1.0}`, `{"a":1,"a":2}`: refused, "{} {}": refused, "": refused},
	} {
		for text, want := range cases {
			got, err := encode("--x", kind, text)
			if string(got) != want || failure.Is(err, failure.InvalidInput) != (want == refused) {
				t.Errorf("%s %q: got %s, %v; want %s", kind, text, got, err, want)
			}
		}
	}
}

func TestRepeatedFlagKeepsItsItems(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	pieces := []string{",", `"`, `\`, " ", "\n", "[", "]", "@", "é", "0", "null", "\x00", "\u2028"}
	field := registry.Field{Flag: "tag", Type: registry.TypeArray, Items: registry.TypeString}
	for range 500 {
		want := make([]string, 1+random.IntN(4))
		for range random.IntN(12) {
			want[random.IntN(len(want))] += pieces[random.IntN(len(pieces))]
		}
		value, err := literalValue(field, want)
		var got []string
		if err != nil || json.Unmarshal(value, &got) != nil || !slices.Equal(got, want) {
			t.Fatalf("%q became %s, %v", want, value, err)
		}
	}
}

func FuzzEncode(f *testing.F) {
	for _, seed := range []string{"010", "-0", "+9007199254740993", "1e3", "0x1", "\xff", "- 1"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		var back string
		quoted, err := encode("--x", registry.TypeString, text)
		if (err == nil) != utf8.ValidString(text) || err == nil && (json.Unmarshal(quoted, &back) != nil || back != text) {
			t.Fatalf("the string %q became %s, %v", text, quoted, err)
		}
		want, isInteger := new(big.Int).SetString(strings.TrimSpace(text), 10)
		digits, err := encode("--x", registry.TypeInteger, text)
		got := new(big.Int)
		if (err == nil) != isInteger || isInteger && (json.Unmarshal(digits, got) != nil || got.Cmp(want) != 0) {
			t.Fatalf("the integer %q became %s, %v", text, digits, err)
		}
	})
}
