package account

import (
	"net/url"
	"slices"
	"testing"
)

func TestWhichBrowserOpens(t *testing.T) {
	type variables = map[string]string
	for _, c := range []struct {
		system string
		env    variables
		want   []string
	}{
		{"linux", nil, nil},
		{"linux", variables{"WAYLAND_DISPLAY": "wayland-0"}, []string{"xdg-open"}},
		{"linux", variables{"DISPLAY": ":10", "SSH_CONNECTION": "set"}, nil},
		{"linux", variables{"BROWSER": "firefox --new-tab %s"}, []string{"firefox", "--new-tab", "%s"}},
		{"linux", variables{"BROWSER": "firefox", "SSH_TTY": "set"}, nil},
		{"darwin", variables{"BROWSER": " "}, []string{"open"}},
		{"darwin", variables{"SSH_CLIENT": "set"}, nil},
	} {
		if got := browserCommand(func(name string) string { return c.env[name] }, c.system); !slices.Equal(got, c.want) {
			t.Errorf("%s with %v runs %q, want %q", c.system, c.env, got, c.want)
		}
	}
}

func TestOnlyTheServersOwnPageIsOpened(t *testing.T) {
	// The program does not exist, so an error shows that it would have run.
	getenv := func(name string) string { return map[string]string{"BROWSER": t.TempDir() + "/absent"}[name] }
	for page, opens := range map[string]bool{
		"http://127.0.0.1:8420/device?code=BBBB-CCCC": true,
		"http://localhost:8420/device":                true,
		"http://localhost:8421/device":                false,
		"http://home.example:8420/device":             false,
		"http://user@127.0.0.1:8420/device":           false,
		"file://127.0.0.1:8420/device":                false,
		"--new-window":                                false,
	} {
		if err := openBrowser(getenv, &url.URL{Scheme: "http", Host: "127.0.0.1:8420"}, page); (err != nil) != opens {
			t.Errorf("%s: %v", page, err)
		}
	}
}
