package main

import (
	"bytes"
	"context"
	"encoding/json"
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/tidwall/gjson"

	"github.com/calternal/calternal/internal/registry"
	"github.com/calternal/calternal/internal/testkit/proctest"
)

// A faulty surface is the API with one call spoiled.
type faulty struct {
	apiSurface
	id    string
	spoil func(result json.RawMessage, err error) (json.RawMessage, error)
}

func (f faulty) call(ctx context.Context, action *registry.Action, input json.RawMessage) (json.RawMessage, error) {
	result, err := f.apiSurface.call(ctx, action, input)
	if action.ID == f.id {
		return f.spoil(result, err)
	}
	return result, err
}

type onWrite func()

func (f onWrite) Write(p []byte) (int, error) {
	f()
	return len(p), nil
}

func TestSmoke(t *testing.T) {
	root, now := checkout(t)
	binary, err := compile(t.Context(), now.Commit, t.TempDir())
	if err != nil {
		t.Fatal(err)
	}
	// run returns the evidence, and the run's error.
	run := func(ctx context.Context, t *testing.T, report io.Writer, args string, plans ...string) (gjson.Result, error) {
		o, err := parseOptions(strings.Fields(args))
		if err != nil {
			t.Fatal(err)
		}
		o.root, o.binary, o.coverageOut = root, binary, filepath.Join(t.TempDir(), "evidence.json")
		if err := proof(now).write(o.coverageOut); err != nil {
			t.Fatal(err)
		}
		for _, cases := range plans {
			o.plans = append(o.plans, saveFile(t, filepath.Join(t.TempDir(), "plan.json"), `{"version":1,"cases":[`+cases+`]}`))
		}
		failure := o.run(ctx, report)
		if checkEvidence(o.coverageOut, now) == nil {
			t.Error("the earlier proof outlived the run")
		}
		text, err := os.ReadFile(o.coverageOut)
		if err != nil {
			t.Fatal(err)
		}
		return gjson.ParseBytes(text), failure
	}
	has := func(t *testing.T, e gjson.Result, path, want string) {
		t.Helper()
		if got := e.Get(path + "|@ugly").Raw; got != want {
			t.Errorf("%s is %s, want %s", path, got, want)
		}
	}
	const tags = `{"operation":"list_tags"}`

	t.Run("only successes on the surface count", func(t *testing.T) {
		e, err := run(t.Context(), t, t.Output(), "--surface api,cli,mcp", `
			{"operation":"create_note","input":{"body":{"title":"Secret"}},"expect":{"title":"Secret"}},
			{"operation":"get_note","input":{"path":{"id":"n7c2kq4xw5hrb3zm"}},"expect_status":404},
			{"operation":"list_tokens"}`)
		if err != nil || strings.Contains(e.Raw, "Secret") {
			t.Errorf("error %v, with evidence %s", err, e.Raw)
		}
		has(t, e, "surfaces.@values.#.successful", `[["create_note","list_tokens"],["create_note","list_tokens"],["create_note"],[]]`)
		has(t, e, "[clean,finished,whole,server.commit]", `[true,true,false,"`+now.Commit+`"]`)
	})
	t.Run("a failure is named and the rest go on", func(t *testing.T) {
		var report bytes.Buffer
		e, err := run(t.Context(), t, &report, "--surface cli --require-full-smoke",
			`{"operation":"list_notes"},{"operation":"get_note","input":{"path":{"id":"n7c2kq4xw5hrb3zm"}}}`,
			`{"operation":"list_tasks","expect":{"items.#":1}}`, `{"operation":"list_albums","expect_status":403}`, tags)
		wantError(t, err, "3 of the scenario runs failed")
		wantError(t, err, "cli has no successful call of ")
		has(t, e, "surfaces.cli.successful", `["list_tags"]`)
		for _, want := range []string{"plan.json on cli: case 2: get_note: status 404", "items.# is [0], want [1]", "it succeeded, want status 403"} {
			if !strings.Contains(report.String(), want) {
				t.Errorf("no %q in %s", want, &report)
			}
		}
	})
	t.Run("interrupted", func(t *testing.T) {
		ctx, cancel := context.WithCancel(t.Context())
		defer cancel()
		e, err := run(ctx, t, onWrite(cancel), "--surface api", tags)
		wantError(t, err, "interrupted")
		has(t, e, "finished", "false")
	})
	t.Run("timing covers each interface and size, past a failure", func(t *testing.T) {
		if _, err := os.Stat("/proc/self/schedstat"); err != nil {
			t.Skip("this system has no /proc")
		}
		large, out := t.TempDir(), filepath.Join(t.TempDir(), "figures.tsv")
		h := home{sandbox: proctest.NewSandbox(binary, large)}
		if _, err := h.local(t.Context(), "create_note", object{"title": "Seeded"}); err != nil {
			t.Fatal(err)
		}
		plan := saveFile(t, filepath.Join(t.TempDir(), "plan.json"),
			`{"version":1,"cases":[{"operation":"find_note","input":{"query":{"name":"Seeded"}}},`+tags+`]}`)
		o := options{root: root, binary: binary, plans: []string{plan}, surfaces: allSurfaces(), largeHome: filepath.Join(large, "data"), figuresOut: out}
		err := o.run(t.Context(), t.Output())
		text, _ := os.ReadFile(out)
		for want, count := range map[string]int{"list_tags\t": 8, "find_note\t": 4, "\ttrue\t": 8, "\tbatch\t": 3} {
			if got := strings.Count(string(text), want); err != nil || got != count {
				t.Errorf("%d figures have %q, want %d; error %v, in\n%s", got, want, count, err, text)
			}
		}
	})
	t.Run("a bad plan", func(t *testing.T) {
		_, err := run(t.Context(), t, t.Output(), "", `{"operation":"none"}`)
		wantError(t, err, "no action has this ID")
	})
	t.Run("source that changes during the run", func(t *testing.T) {
		e, _ := run(t.Context(), t, onWrite(func() { _ = os.WriteFile(filepath.Join(root, "new.go"), nil, 0o600) }), "--surface api", tags)
		has(t, e, "[finished,clean]", "[true,false]")
	})

	answer := func(text string) func(json.RawMessage, error) (json.RawMessage, error) {
		return func(json.RawMessage, error) (json.RawMessage, error) { return json.RawMessage(text), nil }
	}
	alter := func(result json.RawMessage, err error) (json.RawMessage, error) {
		return bytes.Replace(result, []byte("A"), []byte("B"), 1), err
	}
	for _, test := range []struct {
		on    registry.Surface
		play  func(*script)
		id    string
		spoil func(json.RawMessage, error) (json.RawMessage, error)
		want  string
	}{
		{"cli", transports, "download_file", alter, "range: the 1475794 bytes that came differ"},
		{"cli", transports, "patch_upload", answer(`{"ok":true,"status":202}`), "tus: patch_upload: status 202"},
		{"cli", (*script).poll, "stream_changes", answer(`{"events":"event: change\ndata: {}\n\n"}`), "the polls saw"},
		{"cli", (*script).stale, "update_body", answer(`{}`), "it succeeded, want status 412"},
		{"cli", authorization, "list_users", answer(`{}`), "list_users: it succeeded, want status 403"},
		{"cli", authorization, "append_note", answer(`{}`), "append_note: it succeeded, want status 404"},
		{"mcp", authorization, "", nil, "is offered to a member"},
	} {
		t.Run(test.want, func(t *testing.T) {
			s := runner{root: root, binary: binary, actions: now.actions}
			s.open = func(_ context.Context, _ registry.Surface, u *user) (surface, error) {
				return faulty{apiSurface{u}, test.id, test.spoil}, nil
			}
			_, _, err := s.try(t.Context(), scenario{play: scripted(test.play)}, test.on)
			wantError(t, err, test.want)
		})
	}
}
