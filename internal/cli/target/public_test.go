package target

import (
	"net/http"
	"net/http/httptest"
	"testing"

	"github.com/calternal/calternal/internal/httpx"
)

func TestPublicRouteGetsNoToken(t *testing.T) {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Seen", r.Header.Get("Authorization"))
	}))
	defer server.Close()
	env := map[string]string{"CALTERNAL_CONFIG_DIR": t.TempDir(), "CALTERNAL_TOKEN": "secret", "CALTERNAL_TOKEN_SERVER": server.URL}
	r := New(&Flags{Server: server.URL}, Env{Getenv: func(name string) string { return env[name] }})
	defer func() { _ = r.Close() }()
	for _, want := range []string{"", "Bearer secret", ""} {
		connect := r.Connect
		if want == "" {
			connect = r.ConnectPublic
		}
		client, err := connect(t.Context(), false)
		if err != nil {
			t.Fatal(err)
		}
		reply, err := client.JSON(t.Context(), httpx.Request{Method: http.MethodGet, URI: "/"}, false)
		if got := reply.Header.Get("Seen"); err != nil || got != want {
			t.Errorf("the server saw %q, want %q: %v", got, want, err)
		}
	}
}
