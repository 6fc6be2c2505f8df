package account

import (
	"net/url"
	"os/exec"
	"runtime"
	"slices"
	"strings"

	"github.com/calternal/calternal/internal/httpx"
)

// openBrowser shows page if this machine has a browser in front of its user. The
// server chose page, so anything but one of its own web pages is left unopened.
func openBrowser(getenv func(string) string, server *url.URL, page string) error {
	address, err := url.Parse(page)
	command := browserCommand(getenv, runtime.GOOS)
	if err != nil || command == nil || !httpx.Serves(server, address) {
		return nil
	}
	if i := slices.Index(command, "%s"); i > 0 {
		command[i] = address.String()
	} else {
		command = append(command, address.String())
	}
	browser := exec.Command(command[0], command[1:]...)
	if err := browser.Start(); err != nil {
		return err
	}
	// A browser may run for days, and how it ends says nothing about the sign-in.
	go func() { _ = browser.Wait() }()
	return nil
}

// browserCommand is nil over SSH, and where there is no display.
func browserCommand(getenv func(string) string, system string) []string {
	chosen := strings.TrimSpace(getenv("BROWSER"))
	switch {
	case getenv("SSH_CONNECTION")+getenv("SSH_CLIENT")+getenv("SSH_TTY") != "":
		return nil
	case chosen != "":
		// A program's path may hold spaces.
		if _, err := exec.LookPath(chosen); err == nil {
			return []string{chosen}
		}
		return strings.Fields(chosen)
	case system == "darwin":
		return []string{"open"}
	case system == "windows":
		return []string{"rundll32", "url.dll,FileProtocolHandler"}
	case getenv("DISPLAY")+getenv("WAYLAND_DISPLAY") != "":
		return []string{"xdg-open"}
	}
	return nil
}
