package system

import (
	"net/http"

	"github.com/calternal/calternal/internal/server/api"
	"github.com/calternal/calternal/internal/server/service/outbound"
)

// Outbound returns the routes that say which private addresses the server may reach.
func Outbound() api.Area {
	const path = "/api/v1/system/outbound"
	return api.Area{Name: "system", Routes: []api.Route{
		api.JSON(api.Op{ID: "list_outbound_addresses", Verb: "list-outbound", Method: http.MethodGet, Path: path,
			Help: "List the private addresses that the server may connect to", Columns: []string{"address", "created_at"}}, listAllowed),
		api.JSON(api.Op{ID: "allow_outbound_address", Verb: "allow-outbound", Method: http.MethodPost, Path: path,
			Help:        "Let the server connect to a private address",
			Description: "It holds for every user and every port. A host name allows whatever it resolves to."}, allow),
		api.Empty(api.Op{ID: "disallow_outbound_address", Verb: "disallow-outbound", Method: http.MethodDelete, Path: path,
			Help: "Withdraw an allowed address"}, disallow),
	}}
}

func listAllowed(c *api.Call, in *struct{ api.Paging }) (api.Page[outbound.Allowance], error) {
	return api.List(c, in.Paging, api.Keyset[outbound.Allowance, string, outbound.Allowance]{
		Fetch: func(after string, limit int) ([]outbound.Allowance, error) {
			return outbound.Allowances(c.Tx, after, limit)
		},
		Key:  func(a outbound.Allowance) string { return a.Address },
		Item: api.Same[outbound.Allowance],
	})
}

func allow(c *api.Call, in *struct {
	Body struct {
		Address string `json:"address" minLength:"1" doc:"An IP address, a range in CIDR form, or a host name" example:"192.168.1.0/24"`
	}
}) (outbound.Allowance, error) {
	return outbound.Allow(c.Tx, in.Body.Address)
}

func disallow(c *api.Call, in *struct {
	Address string `query:"address" required:"true" doc:"As it is listed" example:"192.168.1.0/24"`
}) error {
	return outbound.Disallow(c.Tx, in.Address)
}
