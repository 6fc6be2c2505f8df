// Package admin has the routes for running a server: its users, their quotas,
// invitations, server-wide switches, and backups.
//
// Only the owner can change the owner, who always keeps their Role and their
// access. Only the owner can take a backup, since it holds every Home.
package admin

import (
	"net/http"

	"github.com/calternal/calternal/internal/server/access/auth"
	"github.com/calternal/calternal/internal/server/api"
)

// Area returns the routes for the server as a whole.
func Area() api.Area {
	const switches = "/api/v1/admin/switches"
	return api.Area{Name: "admin", Help: "The server's switches and backup, for administrators", Routes: []api.Route{
		api.JSON(api.Op{ID: "get_server_switches", Verb: "switches", Method: http.MethodGet, Path: switches,
			Help: "Show whether the API, CLI, MCP and WebMCP are on for the server"}, getSwitches),
		api.JSON(api.Op{ID: "set_server_switches", Verb: "set-switches", Method: http.MethodPatch, Path: switches,
			Help:        "Turn the API, CLI, MCP or WebMCP on or off for everyone",
			Description: "Once the API or CLI is off, only the browser or --local can turn it on."}, setSwitches),
		api.Raw(api.Op{ID: "download_backup", Verb: "backup", Method: http.MethodGet, Path: "/api/v1/admin/backup",
			Help:        "Stream a backup of every Home, for the owner alone",
			Description: "'calternal backup create' saves and verifies one of any size."}, api.Wire{Response: backupType}, downloadBackup),
	}}
}

func getSwitches(c *api.Call, _ *struct{}) (auth.Switches, error) {
	return auth.SwitchesOf(c.Tx, auth.WholeServer)
}

func setSwitches(c *api.Call, in *struct{ Body auth.SwitchChanges }) (auth.Switches, error) {
	return in.Body.Apply(c.Tx, auth.WholeServer)
}
