// Package oauth gets tokens from another service's OAuth 2 provider.
//
// Each function takes a context from With, and stores what it gets in the grant. No error
// holds a secret, and a refresh token is sent once for each call of Refresh.
package oauth

import (
	"cmp"
	"context"
	"errors"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"time"

	"golang.org/x/oauth2"
	"golang.org/x/oauth2/clientcredentials"

	"github.com/calternal/calternal/internal/config"
	"github.com/calternal/calternal/internal/failure"
	"github.com/calternal/calternal/internal/registry"
)

// renewEarly is how long before it expires a token is renewed, so that a write does not
// arrive with one that has just run out.
const renewEarly = 30 * time.Second

// With returns a context whose requests to the provider go through client.
func With(ctx context.Context, client *http.Client) context.Context {
	return context.WithValue(ctx, oauth2.HTTPClient, client)
}

// Refresh gets a new access token for a grant that can be renewed.
func Refresh(ctx context.Context, g *config.Grant) error {
	if g.Flow.Kind == registry.FlowClient {
		token, err := clientToken(ctx, g)
		return keep(g, token, err)
	}
	client := clientOf(g)
	client.Endpoint.TokenURL = cmp.Or(g.Flow.RefreshURL, g.Flow.TokenURL)
	token, err := client.TokenSource(ctx, &oauth2.Token{RefreshToken: g.RefreshToken}).Token()
	return keep(g, token, err)
}

// ByClient signs in with the client's own credentials.
func ByClient(ctx context.Context, g *config.Grant) error {
	return firstToken(g, func() (*oauth2.Token, error) { return clientToken(ctx, g) })
}

// ByPassword signs in as the grant's user. The password is not kept.
func ByPassword(ctx context.Context, g *config.Grant, password string) error {
	return firstToken(g, func() (*oauth2.Token, error) { return clientOf(g).PasswordCredentialsToken(ctx, g.User, password) })
}

// ByDevice has the user approve a code, which show displays with the page for that.
func ByDevice(ctx context.Context, g *config.Grant, show func(code, page string)) error {
	// The library sends no secret when it asks for the code, and only the body can hold one.
	g.SecretInBody = true
	options := paramsOf(g)
	if g.ClientSecret != "" {
		options = append(options, oauth2.SetAuthURLParam("client_secret", g.ClientSecret))
	}
	client := clientOf(g)
	codes, err := client.DeviceAuth(ctx, options...)
	if err != nil {
		return refusal(err)
	}
	if codes == nil || codes.DeviceCode == "" || codes.UserCode == "" || codes.VerificationURI == "" || codes.Expiry.IsZero() {
		return failure.New(failure.Failed, "the provider answered, but gave no code to approve").WithHint("check --auth-url")
	}
	show(codes.UserCode, cmp.Or(codes.VerificationURIComplete, codes.VerificationURI))
	token, err := client.DeviceAccessToken(ctx, codes)
	return keep(g, token, err)
}

func clientToken(ctx context.Context, g *config.Grant) (*oauth2.Token, error) {
	params := url.Values{}
	for _, param := range g.Params {
		name, value, _ := strings.Cut(param, "=")
		params.Add(name, value)
	}
	return (&clientcredentials.Config{
		ClientID: g.ClientID, ClientSecret: g.ClientSecret, TokenURL: g.Flow.TokenURL, Scopes: g.Scopes,
		EndpointParams: params, AuthStyle: clientOf(g).Endpoint.AuthStyle,
	}).Token(ctx)
}

// clientOf always sets a style, because without one the library repeats every request
// that fails.
func clientOf(g *config.Grant) *oauth2.Config {
	style := oauth2.AuthStyleInHeader
	if g.SecretInBody || g.ClientSecret == "" {
		style = oauth2.AuthStyleInParams
	}
	return &oauth2.Config{
		ClientID: g.ClientID, ClientSecret: g.ClientSecret, Scopes: g.Scopes,
		Endpoint: oauth2.Endpoint{AuthURL: g.Flow.StartURL, DeviceAuthURL: g.Flow.StartURL, TokenURL: g.Flow.TokenURL, AuthStyle: style},
	}
}

func paramsOf(g *config.Grant) (options []oauth2.AuthCodeOption) {
	for _, param := range g.Params {
		name, value, _ := strings.Cut(param, "=")
		options = append(options, oauth2.SetAuthURLParam(name, value))
	}
	return options
}

// firstToken finds out where the provider takes the client's secret.
func firstToken(g *config.Grant, get func() (*oauth2.Token, error)) error {
	g.SecretInBody = false
	token, err := get()
	refused, ok := errors.AsType[*oauth2.RetrieveError](err)
	unknownClient := ok && slices.Contains([]string{"invalid_client", "invalid_request", "unauthorized_client"}, refused.ErrorCode) ||
		failure.Is(err, failure.Unauthenticated) || failure.Is(err, failure.InvalidInput)
	if unknownClient && g.ClientSecret != "" {
		g.SecretInBody = true
		token, err = get()
	}
	return keep(g, token, err)
}

func keep(g *config.Grant, token *oauth2.Token, err error) error {
	if err != nil {
		return refusal(err)
	}
	g.AccessToken, g.RefreshToken, g.RenewAt = token.AccessToken, token.RefreshToken, time.Time{}
	if !token.Expiry.IsZero() {
		g.RenewAt = token.Expiry.Add(-min(renewEarly, time.Until(token.Expiry)/4))
	}
	return nil
}

// refusal classifies an error of the library, whose own text holds the provider's whole
// reply.
func refusal(err error) error {
	if ours, ok := errors.AsType[*failure.Error](err); ok {
		// A provider's 401 or 404 must not be explained as the service's.
		return failure.New(ours.Code, "cannot get a token: %s", ours.Message).WithHint("%s", ours.Hint)
	}
	refused, ok := errors.AsType[*oauth2.RetrieveError](err)
	switch {
	case errors.Is(err, context.Canceled):
		return err
	case errors.Is(err, context.DeadlineExceeded):
		return failure.New(failure.Unauthenticated, "the sign-in was not approved in time").WithHint("run this again")
	case !ok:
		return failure.New(failure.Failed, "the provider's reply holds no usable token").WithHint("check the provider's addresses")
	case refused.Response.StatusCode == http.StatusTooManyRequests:
		return failure.New(failure.Unavailable, "the provider is busy: %s", refused.ErrorCode).WithHint("try again later")
	}
	return denied(refused.ErrorCode, refused.ErrorDescription)
}

func denied(code, description string) error {
	return failure.New(failure.Unauthenticated, "the provider refused: %s", strings.TrimSuffix(code+": "+description, ": ")).
		WithHint("check the client, its secret and the scopes; 'calternal login --help' lists the settings")
}
