package oauth

import (
	"cmp"
	"context"
	"crypto/rand"
	"fmt"
	"net"
	"net/http"
	"net/url"
	"slices"
	"time"

	"golang.org/x/oauth2"

	"github.com/calternal/calternal/internal/config"
	"github.com/calternal/calternal/internal/failure"
)

const approvalWait = 10 * time.Minute

// ByCode runs the authorization code flow with PKCE. show sends the user to a page, from
// which the provider redirects the browser to this process.
func ByCode(ctx context.Context, g *config.Grant, show func(page string)) error {
	listener, redirect, err := listen(ctx, cmp.Or(g.RedirectURL, "http://127.0.0.1/"))
	if err != nil {
		return err
	}
	state, verifier, answers := rand.Text(), oauth2.GenerateVerifier(), make(chan url.Values, 1)
	server := &http.Server{Handler: callback(state, answers), ReadHeaderTimeout: time.Minute}
	go func() { _ = server.Serve(listener) }()
	defer func() { _ = server.Close() }()

	back := oauth2.SetAuthURLParam("redirect_uri", redirect)
	show(clientOf(g).AuthCodeURL(state, append(paramsOf(g), back, oauth2.S256ChallengeOption(verifier))...))
	select {
	case <-ctx.Done():
		return ctx.Err()
	case <-time.After(approvalWait):
		return refusal(context.DeadlineExceeded)
	case answer := <-answers:
		if answer.Get("code") == "" {
			return denied(cmp.Or(answer.Get("error"), "no code"), answer.Get("error_description"))
		}
		return firstToken(g, func() (*oauth2.Token, error) {
			return clientOf(g).Exchange(ctx, answer.Get("code"), back, oauth2.VerifierOption(verifier))
		})
	}
}

// listen opens a loopback address, on any free port unless it names one. It returns the
// address with that port.
func listen(ctx context.Context, redirect string) (net.Listener, string, error) {
	address, err := url.Parse(redirect)
	if err != nil || address.Scheme != "http" || !slices.Contains([]string{"127.0.0.1", "::1", "localhost"}, address.Hostname()) {
		return nil, "", failure.New(failure.Usage, "--redirect-url must be on this machine").WithHint("write it as http://127.0.0.1:PORT/PATH")
	}
	listener, err := new(net.ListenConfig).Listen(ctx, "tcp", net.JoinHostPort(address.Hostname(), cmp.Or(address.Port(), "0")))
	if err != nil {
		return nil, "", failure.New(failure.Failed, "cannot wait for the browser: %w", err).WithHint("choose another port with --redirect-url")
	}
	_, port, err := net.SplitHostPort(listener.Addr().String())
	address.Host = net.JoinHostPort(address.Hostname(), port)
	return listener, address.String(), err
}

// callback passes on the first answer that carries state. Any other request is ignored,
// so that a stray one can neither end the sign-in nor supply its own code.
func callback(state string, answers chan<- url.Values) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		answer := r.URL.Query()
		if answer.Get("state") != state {
			http.Error(w, "This is not the sign-in that calternal is waiting for.", http.StatusBadRequest)
			return
		}
		// The page is sent whole before the answer lets the server close.
		const page = "You can close this page and go back to the terminal.\n"
		w.Header().Set("Content-Length", fmt.Sprint(len(page)))
		fmt.Fprint(w, page)
		_ = http.NewResponseController(w).Flush() // The browser may have gone.
		select {
		case answers <- answer:
		default:
		}
	}
}
