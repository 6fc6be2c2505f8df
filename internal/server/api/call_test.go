package api_test

import (
	"context"
	"errors"
	"log/slog"
	"net/http/httptest"
	"slices"
	"strings"
	"testing"

	"github.com/calternal/calternal/internal/registry"
	"github.com/calternal/calternal/internal/server/access/auth"
	"github.com/calternal/calternal/internal/server/api"
	"github.com/calternal/calternal/internal/server/storage/store"
)

func TestNestedDispatchJoinsTheRequestsTransaction(t *testing.T) {
	data, err := store.Open(t.Context(), t.TempDir(), store.Options{Create: true})
	if err != nil {
		t.Fatal(err)
	}
	defer data.Close()
	var log strings.Builder
	backend := &api.Backend{Store: data, Log: slog.New(slog.NewTextHandler(&log, nil))}

	// dispatch runs a route that adds a user and then does what then says.
	dispatch := func(ctx context.Context, name string, then func(*api.Call) error) string {
		route := api.Empty(api.Op{ID: "add", Method: "POST", Path: "/"}, func(c *api.Call, _ *struct{}) error {
			_, err := auth.AddUser(c.Tx, name, auth.Member)
			return errors.Join(err, then(c))
		})
		recorder := httptest.NewRecorder()
		request := httptest.NewRequestWithContext(ctx, "POST", "/", nil)
		route.Handler().ServeHTTP(recorder, backend.Admit(recorder, request, "add", registry.Policy{Mutates: true}, nil, nil))
		return recorder.Body.String()
	}
	succeed := func(*api.Call) error { return nil }
	fail := func(*api.Call) error { return errors.New("private cause") }

	dispatch(t.Context(), "outer", func(c *api.Call) error {
		dispatch(c.Context, "inner", succeed)
		dispatch(c.Context, "failed inner", fail)
		return nil
	})
	reply := dispatch(t.Context(), "failed outer", func(c *api.Call) error {
		dispatch(c.Context, "inner of the failed", succeed)
		return fail(c)
	})
	if strings.Contains(reply, "private") || !strings.Contains(log.String(), "private cause") {
		t.Errorf("the cause belongs in the log alone; the reply is %s", reply)
	}

	var names []string
	err = data.Read(t.Context(), func(tx *store.Tx) (err error) {
		names, err = store.All(tx, store.Column[string], "SELECT name FROM users ORDER BY key")
		return err
	})
	if err != nil || !slices.Equal(names, []string{"outer", "inner"}) {
		t.Errorf("committed %q, %v", names, err)
	}
}

func TestAStreamingWriteChecksItsCredentialUnderTheWriteLock(t *testing.T) {
	data, err := store.Open(t.Context(), t.TempDir(), store.Options{Create: true})
	if err != nil {
		t.Fatal(err)
	}
	defer data.Close()
	backend := &api.Backend{Store: data, Log: slog.New(slog.DiscardHandler)}

	var checked, wrote *store.Tx
	route := api.Raw(api.Op{ID: "add", Method: "POST", Path: "/"}, api.Wire{}, func(x *api.Exchange, _ *struct{}) error {
		return x.Transact(func(c *api.Call) error {
			wrote = c.Tx
			_, err := auth.AddUser(c.Tx, "member", auth.Member)
			return err
		})
	})
	recheck := func(tx *store.Tx) error {
		checked = tx
		return nil
	}
	recorder, request := httptest.NewRecorder(), httptest.NewRequestWithContext(t.Context(), "POST", "/", nil)
	route.Handler().ServeHTTP(recorder, backend.Admit(recorder, request, "add", registry.Policy{Mutates: true}, &auth.Caller{}, recheck))
	if wrote == nil || checked != wrote {
		t.Error("a revocation could commit between the check and the write")
	}
}
