package doctor

import (
	"context"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/calternal/calternal/internal/registry"
)

func TestStuckCheckIsAbandoned(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		checks := []Check{
			{"first", func(context.Context) Finding { return Found(OK, "fine") }},
			{"stuck", func(ctx context.Context) Finding { <-ctx.Done(); return Finding{} }},
			{"last", nil},
		}
		got, err := Run(t.Context(), time.Minute, checks)
		if err != nil || got[0].Status != OK || got[1].Status != Failed || got[2].Status != Skipped || got[2].Check != "last" {
			t.Errorf("got %v, %v", got, err)
		}
		ctx, cancel := context.WithCancel(t.Context())
		time.AfterFunc(time.Second, cancel)
		if _, err := Run(ctx, time.Minute, checks); !errors.Is(err, context.Canceled) {
			t.Errorf("an interrupt gave %v", err)
		}
	})
}

func TestClockAllowsForTheExchange(t *testing.T) {
	sent := time.Unix(1e9, 0)
	for offset, want := range map[time.Duration]Status{
		-time.Hour: Failed, -time.Minute: Warning, -time.Second: OK, 9 * time.Minute: OK, 11 * time.Minute: Warning, time.Hour: Failed,
	} {
		if got := Clock(sent.Add(offset), sent, sent.Add(10*time.Minute)); got.Status != want {
			t.Errorf("%s: got %v, want %s", offset, got, want)
		}
	}
}

func TestExpiry(t *testing.T) {
	now := time.Unix(1e9, 0)
	late, soon := &x509.Certificate{NotAfter: now.Add(2 * Soon)}, &x509.Certificate{NotAfter: now.Add(time.Hour)}
	for want, chains := range map[Status][][]*x509.Certificate{Warning: {{late, soon}}, OK: {{late, soon}, {late, late}}} {
		if got := Connection(tls.ConnectionState{VerifiedChains: chains}, now); got.Status != want {
			t.Errorf("got %v, want %s", got, want)
		}
	}
	expired := &tls.CertificateVerificationError{Err: x509.CertificateInvalidError{Cert: soon, Reason: x509.Expired}}
	if got, ok := Certificate(expired, now); !ok || !strings.Contains(got.Fix, "renew") {
		t.Errorf("got %v", got)
	}
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func TestDrift(t *testing.T) {
	with := func(change func(*registry.Action)) *registry.Registry {
		action := must(must(registry.Embedded()).Action("list_notes"))
		action.Gateway = nil // A flat action needs its family beside it.
		change(action)
		return must(registry.Parse(string(must(registry.Encode([]registry.Action{*action}, nil)))))
	}
	schema := func(old, replacement string) func(*registry.Action) {
		return func(a *registry.Action) {
			a.InputSchema = []byte(strings.ReplaceAll(string(a.InputSchema), old, replacement))
		}
	}
	extra := registry.Field{Group: registry.GroupQuery, Name: "colour", Flag: "colour", Type: registry.TypeString}
	for _, c := range []struct {
		change func(*registry.Action)
		status Status
		says   string
	}{
		{func(a *registry.Action) { a.Help, a.OutputSchema = "Other words", nil }, OK, ""},
		{schema(`"description":"`, `"description":"Reworded. `), OK, ""},
		{schema(`"maximum":`, `"maximum":1`), Warning, "rules"},
		{func(a *registry.Action) { a.Fields = append(a.Fields, extra) }, Warning, "only the server has query.colour"},
		{func(a *registry.Action) { a.Path += "/all" }, Failed, "route"},
		{func(a *registry.Action) { a.FreshAuth = true }, Failed, "fresh_auth true"},
		{func(a *registry.Action) { a.Fields = slices.Delete(a.Fields, 0, 1) }, Failed, "lacks query.folder"},
		{func(a *registry.Action) { a.Fields[0].Required = true }, Failed, "requires query.folder"},
		{func(a *registry.Action) { a.Fields[0].Type = registry.TypeInteger }, Failed, "another type"},
		{func(a *registry.Action) { a.Fields[0].Enum = []string{"a"} }, Failed, "fewer values"},
	} {
		got := Contract(must(Drift(with(func(*registry.Action) {}), with(c.change))), "import")
		if got.Status != c.status || c.says != "" && !strings.Contains(got.Differences[0].Change, c.says) {
			t.Errorf("got %+v, want %s %q", got, c.status, c.says)
		}
	}
}
