// Package system has the routes that describe the server to a client, and those
// that set which private addresses it may connect to.
package system

import (
	"encoding/json"
	"net/http"
	"reflect"
	"sync"
	"time"

	"github.com/calternal/calternal/internal/buildinfo"
	"github.com/calternal/calternal/internal/registry"
	"github.com/calternal/calternal/internal/server/api"
)

// Area returns the system routes. describe makes the server's OpenAPI document, and
// is called when that is first asked for.
func Area(describe func() ([]byte, error)) api.Area {
	document := sync.OnceValues(describe)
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
		api.Raw(api.Op{ID: "get_openapi", Verb: "openapi", Method: http.MethodGet, Path: "/api/v1/system/openapi",
			Help: "Get the server's OpenAPI document"},
			api.Wire{JSON: reflect.TypeFor[map[string]any]()},
			func(x *api.Exchange, _ *struct{}) error {
				text, err := document()
				if err != nil {
					return err
				}
				// Encoding drops the indentation, which is half of the document.
				return x.JSON(json.RawMessage(text))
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
