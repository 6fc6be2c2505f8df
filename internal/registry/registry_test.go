package registry

import (
	"bytes"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"golang.org/x/text/encoding/unicode"

	"github.com/calternal/calternal/internal/failure"
)

// manyActions makes count actions in areas of 20, each of about size bytes.
func manyActions(count, size int) []Action {
	var actions []Action
	for i := range count {
		action := *sampleAction()
		id := fmt.Sprintf("do_thing_%04d", i)
		action.Summary = Summary{
			ID: id, Name: fmt.Sprintf("thing.%d", i), Aliases: []string{fmt.Sprintf("old*%d", i)},
			Area: fmt.Sprintf("area%02d", i/20), Verb: fmt.Sprintf("verb-%04d", i), Help: `Do <one> "thing" & café`,
		}
		action.Surfaces = []Surface{SurfaceAPI, SurfaceCLI}
		action.InputSchema = json.RawMessage(`{"type":"object"}`)
		action.Fields = action.Fields[:4]
		for i := range action.Fields {
			action.Fields[i].Type = TypeString
		}
		const property = `{"type":"string","description":"What this field of the result holds"},`
		action.OutputSchema = json.RawMessage(`{"anyOf":[` + strings.Repeat(property, max(0, size-900)/len(property)) + `{"maximum":9007199254740993}]}`)
		actions = append(actions, action)
	}
	return actions
}

func mustEncode(t testing.TB, actions []Action) string {
	t.Helper()
	data, err := Encode(actions, map[string]string{"area00": "The first"})
	if err != nil {
		t.Fatal(err)
	}
	return string(data)
}

func mustParse(t testing.TB, data string) *Registry {
	t.Helper()
	r, err := Parse(data)
	if err != nil {
		t.Fatal(err)
	}
	return r
}

// wantFailure checks the class, and that the message or the hint has each part.
func wantFailure(t *testing.T, err error, code failure.Code, parts ...string) {
	t.Helper()
	if !failure.Is(err, code) {
		t.Fatalf("got %v, want a failure of class %s with %q", err, code, parts)
	}
	text := err.Error() + "\n" + failure.From(err).Hint
	for _, part := range parts {
		if !strings.Contains(text, part) {
			t.Errorf("got %q, want it to hold %q", text, part)
		}
	}
}

func TestReformattedRegistryGivesTheSameAnswers(t *testing.T) {
	actions := manyActions(45, 1000)
	data := mustEncode(t, actions)
	var indented bytes.Buffer
	if err := json.Indent(&indented, []byte(data), "", "  "); err != nil {
		t.Fatal(err)
	}
	var members map[string]json.RawMessage
	if err := json.Unmarshal([]byte(data), &members); err != nil {
		t.Fatal(err)
	}
	sorted, _ := Marshal(members)
	wide, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(data)
	for name, form := range map[string]string{
		"as written": data, "indented": indented.String(), "sorted keys": string(sorted), "UTF-16": wide, "BOM": "\ufeff" + data,
		"CRLF": strings.ReplaceAll(data, "\n", "\r\n"), "no last newline": strings.TrimSpace(data),
	} {
		t.Run(name, func(t *testing.T) {
			r := mustParse(t, form)
			var summaries []Summary
			for _, want := range actions {
				summaries = append(summaries, want.Summary)
				for _, name := range want.Names() {
					got, err := r.Action(name)
					if err != nil {
						t.Fatal(err)
					}
					if diff := cmp.Diff(&want, got); diff != "" {
						t.Fatal(diff)
					}
				}
			}
			areas := []Area{{"area00", "The first", 20}, {"area01", "", 20}, {"area02", "", 5}}
			if diff := cmp.Diff(areas, r.Areas()) + cmp.Diff(summaries, r.Summaries("")) + cmp.Diff(summaries[40:], r.Summaries("area02")); diff != "" {
				t.Error(diff)
			}
			if want := fmt.Sprintf("%x", sha256.Sum256([]byte(form))); r.SHA256() != want {
				t.Errorf("SHA256 is %s, want %s", r.SHA256(), want)
			}
		})
	}
}

func TestCommandsAreTheActionsWithTheCLISurface(t *testing.T) {
	actions := manyActions(21, 0)
	actions[0].Help = `"no_cli":true`
	actions[1].Surfaces, actions[20].Surfaces = []Surface{SurfaceAPI}, []Surface{SurfaceAPI}
	r := mustParse(t, mustEncode(t, actions))
	all := r.Summaries("")
	if len(all) != len(actions) {
		t.Fatalf("%d summaries for %d actions", len(all), len(actions))
	}
	if diff := cmp.Diff(append(all[:1:1], all[2:20]...), r.Commands("")) + cmp.Diff([]Area{{"area00", "The first", 19}}, r.Areas()); diff != "" {
		t.Error(diff)
	}
}

func TestNamesAreNotReadAsGJSONPaths(t *testing.T) {
	var r *Registry
	for _, name := range []string{"", "*", "do_thing_000?", "@this", "#", "do_thing_0001.0", "do_thing_0001|@this", "old*", "[do_thing_0001]", "!true"} {
		r = mustParse(t, mustEncode(t, manyActions(3, 0))) // Only a registry's first look-ups use gjson.
		_, err := r.Action(name)
		wantFailure(t, err, failure.Usage, "unknown action")
		if got := r.Summaries("area*" + name); got != nil {
			t.Errorf("%q lists %v", name, got)
		}
	}
	_, err := r.Action("do-thing-0002")
	wantFailure(t, err, failure.Usage, `did you mean "do_thing_0002"?`)
}

func TestParseRefuses(t *testing.T) {
	data := mustEncode(t, manyActions(2, 0))
	edit := func(old, replacement string) string { return strings.Replace(data, old, replacement, 1) }
	for name, c := range map[string]struct{ data, want string }{
		"newer":            {edit(`"version":1`, `"version":3`), "has version 3"},
		"empty":            {"", "ends too soon"},
		"cut short":        {data[:len(data)-40], "ends too soon"},
		"HTML":             {"<html>", "line 1, column 1"},
		"OpenAPI":          {`{"openapi":"3.1.0"}`, `needs "version": 1`},
		"no actions":       {`{"version":1}`, `no "actions"`},
		"write as a read":  {edit(`"mutates":true,`, ``), "mutates must be true"},
		"no route":         {edit(`"method":"PUT",`, ``), "lacks its"},
		"misspelt key":     {edit(`"fresh_auth"`, `"freshauth"`), `unknown key "freshauth"`},
		"unknown type":     {edit(`"type":"string"`, `"type":"text"`), "unknown group or type"},
		"a global as flag": {edit(`"flag":"limit"`, `"flag":"confirm"`), `"confirm" is empty, reserved`},
	} {
		t.Run(name, func(t *testing.T) {
			_, err := Parse(c.data)
			wantFailure(t, err, failure.Failed, c.want)
		})
	}
}

func TestSwappedEntriesAreNeverConfused(t *testing.T) {
	lines := strings.Split(mustEncode(t, manyActions(3, 0)), "\n")
	first := len(lines) - 5
	lines[first], lines[first+1] = lines[first+1], lines[first]
	_, err := mustParse(t, strings.Join(lines, "\n")).Action("do_thing_0000")
	wantFailure(t, err, failure.Failed, "damaged")
}

// Corrupting any byte of the index gives either the right answers or an error.
func TestCorruptIndexNeverGivesAWrongAnswer(t *testing.T) {
	actions := manyActions(3, 0)
	data := mustEncode(t, actions)
	want := mustParse(t, data).Summaries("")
	random := rand.New(rand.NewPCG(1, 2))
	for at := range strings.Index(data, "\n,\"actions\"") {
		corrupted := []byte(data)
		corrupted[at] = `0129az",`[random.IntN(8)]
		r, err := Parse(string(corrupted))
		if err != nil {
			continue
		}
		got, err := r.Action(actions[1].ID)
		if err != nil || !cmp.Equal(got, &actions[1]) || !cmp.Equal(r.Summaries(""), want) {
			t.Fatalf("byte %d: got %+v, %v", at, got, err)
		}
	}
}

func TestEditChangesThreeLinesWhateverTheOrder(t *testing.T) {
	actions := manyActions(30, 0)
	before := strings.Split(mustEncode(t, actions), "\n")
	actions[3].Description = "Longer help."
	slices.Reverse(actions)
	changed := 0
	for i, line := range strings.Split(mustEncode(t, actions), "\n") {
		if line != before[i] {
			changed++
		}
	}
	if changed != 3 {
		t.Errorf("%d lines changed, want the layout, the offsets and the entry", changed)
	}
}

func FuzzParse(f *testing.F) {
	f.Add(mustEncode(f, manyActions(2, 0)), "do_thing_0001")
	f.Add(`{"version":1,"actions":[]}`, "")
	f.Fuzz(func(t *testing.T, data, name string) {
		r, err := Parse(data)
		if err != nil {
			return
		}
		r.Areas()
		r.Summaries(name)
		if action, err := r.Action(name); err == nil && !slices.Contains(action.Names(), name) {
			t.Errorf("asked for %q, got %q", name, action.ID)
		}
	})
}

func BenchmarkParseAndFind(b *testing.B) {
	for _, c := range []struct{ count, bytes int }{{300, 1 << 20}, {1200, 10 << 20}} {
		actions := manyActions(c.count, c.bytes/c.count)
		data, last := mustEncode(b, actions), actions[c.count-1].ID
		b.Run(fmt.Sprint(c.count), func(b *testing.B) {
			for b.Loop() {
				if _, err := mustParse(b, data).Action(last); err != nil {
					b.Fatal(err)
				}
			}
		})
	}
}
