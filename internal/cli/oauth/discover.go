package oauth

import (
	"context"
	"encoding/json"
	"net/http"
	"strings"

	"github.com/calternal/calternal/internal/failure"
	"github.com/calternal/calternal/internal/registry"
)

// Discover reads a provider's metadata, and returns the flows that it has endpoints for.
// address is that of the metadata, or the issuer's.
func Discover(ctx context.Context, client *http.Client, address string) ([]registry.Flow, error) {
	if !strings.Contains(address, "/.well-known/") {
		address = strings.TrimSuffix(address, "/") + "/.well-known/openid-configuration"
	}
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, address, nil)
	if err != nil {
		return nil, failure.New(failure.Usage, "the issuer is not a valid URL")
	}
	response, err := client.Do(request)
	if err != nil {
		return nil, refusal(err)
	}
	defer response.Body.Close()
	var endpoints struct {
		Authorization string `json:"authorization_endpoint"`
		Device        string `json:"device_authorization_endpoint"`
		Token         string `json:"token_endpoint"`
	}
	if json.NewDecoder(response.Body).Decode(&endpoints) != nil || endpoints.Token == "" {
		return nil, failure.New(failure.Failed, "the provider's metadata names no token endpoint").WithHint("give --token-url and --auth-url")
	}
	var flows []registry.Flow
	if endpoints.Authorization != "" {
		flows = append(flows, registry.Flow{Kind: registry.FlowCode, StartURL: endpoints.Authorization, TokenURL: endpoints.Token})
	}
	if endpoints.Device != "" {
		flows = append(flows, registry.Flow{Kind: registry.FlowDevice, StartURL: endpoints.Device, TokenURL: endpoints.Token})
	}
	return append(flows, registry.Flow{Kind: registry.FlowClient, TokenURL: endpoints.Token}), nil
}
