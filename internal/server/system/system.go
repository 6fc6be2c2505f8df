// Package system tells a client which server it is talking to.
package system

import (
	"net/http"
	"sync"
	"time"

	"github.com/calternal/calternal/internal/buildinfo"
	"github.com/calternal/calternal/internal/registry"
	"github.com/calternal/calternal/internal/server/api"
)

// Area is the system routes.
func Area() api.Area {
	registryHash := sync.OnceValues(func() (string, error) {
		actions, err := registry.Embedded()
		if err != nil {
			return "", err
		}
		return actions.SHA256(), nil
	})
	return api.Area{Name: "system", Help: "The server itself", Routes: []api.Route{
		api.JSON(api.Op{ID: "get_system_info", Verb: "info", Method: http.MethodGet, Path: "/api/v1/system/info",
			Help: "Show the server's version, commit and registry hash"},
			func(c *api.Call, _ *struct{}) (Info, error) {
				hash, err := registryHash()
				return Info{Name: "calternal", Version: buildinfo.Version(), Commit: buildinfo.Commit(), RegistrySHA256: hash, Time: c.Tx.Now()}, err
			}),
	}}
}

// Info identifies a server's build.
type Info struct {
	Name           string    `json:"name"`
	Version        string    `json:"version"`
	Commit         string    `json:"commit"`
	RegistrySHA256 string    `json:"registry_sha256" doc:"Equal to the client's when both have the same actions"`
	Time           time.Time `json:"time" doc:"The server's clock"`
}
