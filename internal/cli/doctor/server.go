package doctor

import (
	"context"
	"crypto/tls"
	"errors"
	"net"
	"net/http"
	"net/http/httptrace"
	"sync/atomic"
	"time"

	"github.com/tidwall/gjson"

	"github.com/calternal/calternal/internal/cli/account"
	"github.com/calternal/calternal/internal/cli/action"
	"github.com/calternal/calternal/internal/cli/app"
	"github.com/calternal/calternal/internal/config"
	"github.com/calternal/calternal/internal/failure"
	"github.com/calternal/calternal/internal/httpx"
	"github.com/calternal/calternal/internal/invoke"
	"github.com/calternal/calternal/internal/registry"
	"github.com/calternal/calternal/internal/registry/generate"
)

const (
	infoAction = "get_system_info"
	reimport   = "run 'calternal registry import --output actions.json', and use that file with --registry"
	noRegistry = "the registry cannot be used"
	checkURL   = "check the server's address, with its path prefix"
)

// probe is one request with no token and no retry. It travels as any other
// does, through the same proxy and with the same certificates.
type probe struct {
	handshake atomic.Pointer[handshake]
	err       error
	// date is zero unless the reply was a success with a Date.
	date, sent, received time.Time
}

type handshake struct {
	state tls.ConnectionState
	err   error
}

// refusedTLS includes a refusal of our own certificate, which under TLS 1.3
// arrives after the handshake.
func (p *probe) refusedTLS() bool {
	last := p.handshake.Load()
	alert, isNet := errors.AsType[*net.OpError](p.err)
	return p.err != nil && last != nil && (last.err != nil || isNet && alert.Op == "remote error")
}

// serverInfo is the part of the reply to infoAction that is judged.
type serverInfo struct {
	Registry string    `json:"registry_sha256"`
	Time     time.Time `json:"time"`
}

// remote skips a check unless the target is a server that may still answer.
func (e *examination) remote(check func(context.Context) Finding) func(context.Context) Finding {
	return func(ctx context.Context) Finding {
		switch {
		case e.home == nil:
			return skipped(noTarget)
		case e.home.URL == nil:
			return skipped("the target is a data folder")
		case e.unusable != "":
			return skipped(e.unusable)
		}
		return check(ctx)
	}
}

func (e *examination) checkReachability(ctx context.Context) Finding {
	e.unusable = "the server was not reached"
	if e.keyringFailed && e.home.Headers.Store == config.InKeyring {
		return skipped("the server's extra headers are in the keyring")
	}
	client, err := e.Target.ConnectPublic(ctx, false)
	if err == nil {
		e.probe, err = e.sendProbe(ctx, client)
	}
	if err != nil {
		return Failure(err, checkURL)
	}
	if err := e.probe.err; err != nil && !e.probe.refusedTLS() && !e.fromTheAPI(failure.From(err).HTTP) {
		return Failure(err, checkURL)
	}
	e.unusable = ""
	return Found(OK, "%s answered in %d ms", e.home.URL.Host, e.probe.received.Sub(e.probe.sent).Milliseconds())
}

// fromTheAPI reports whether a refusal is one that a working server would give
// the probe. Another API need have nothing at its root, so only a gateway's counts.
func (e *examination) fromTheAPI(reply *failure.HTTP) bool {
	switch {
	case reply == nil:
		return false
	case e.native:
		return reply.Status == http.StatusUnauthorized || reply.Status == http.StatusForbidden
	}
	return reply.Status != http.StatusProxyAuthRequired && reply.Status < http.StatusBadGateway
}

func (e *examination) sendProbe(ctx context.Context, client *httpx.Client) (*probe, error) {
	p := &probe{sent: time.Now()}
	ctx = httptrace.WithClientTrace(ctx, &httptrace.ClientTrace{
		TLSHandshakeDone: func(state tls.ConnectionState, err error) { p.handshake.Store(&handshake{state, err}) },
	})
	var header http.Header
	if e.native {
		action, err := e.actions.Action(infoAction)
		if err != nil {
			return nil, err
		}
		var reply httpx.Reply
		reply, p.err = client.JSON(ctx, httpx.Request{Method: http.MethodGet, URI: action.Path}, true)
		header = reply.Header
	} else if response, err := client.Do(ctx, httpx.Request{Method: http.MethodGet, URI: "/"}); err != nil {
		p.err = err
	} else {
		header = response.Header
		_ = response.Body.Close()
	}
	p.received = time.Now()
	// A cache repeats the Date of the reply that it stored.
	if header.Get("Age") == "" {
		p.date, _ = http.ParseTime(header.Get("Date"))
	}
	return p, nil
}

func (e *examination) checkTLS(context.Context) Finding {
	last := e.probe.handshake.Load()
	switch {
	case e.probe.refusedTLS():
		e.unusable = "there is no secure connection to the server"
		if finding, ok := Certificate(e.probe.err, time.Now()); ok {
			return finding
		}
		return Failure(e.probe.err, checkURL)
	case e.home.URL.Scheme == "https" && last != nil:
		return Connection(last.state, time.Now())
	case e.home.AllowHTTP:
		return Found(Warning, "the token and your data may cross the network unencrypted").
			WithFix("serve over https://, and sign in again without --allow-http")
	}
	return skipped("the server's address is plain HTTP")
}

func (e *examination) checkCredential(ctx context.Context) Finding {
	const signIn = "sign in with 'calternal login SERVER', or pipe it a token with --with-token"
	switch {
	case e.keyringFailed:
		return skipped("it is in the keyring")
	case e.actions == nil:
		return skipped(noRegistry)
	}
	credential, err := e.Target.SignedIn(ctx)
	if err != nil {
		finding := Failure(err, signIn)
		if !e.native && failure.Is(err, failure.Unauthenticated) && e.home.Token.IsZero() {
			finding.Status = Warning // The API may need none.
		}
		return finding
	}
	if _, err := e.Target.Connect(ctx, false); err != nil {
		return Failure(err, signIn)
	}
	if !e.native {
		return Found(Skipped, "there is one (%s), but no action is known that would test it", credential.Source)
	}
	status, err := account.CheckStatus(ctx, e.App)
	if err != nil {
		return Failure(e.Target.Annotate(err), signIn)
	}
	if credential.OfAgent() {
		return Found(OK, "signed in as an agent (%s)", status.Source)
	}
	ends, renew := "expires_at", "sign in with 'calternal login SERVER', or make another with 'calternal token create'"
	if credential.Automated() {
		ends, renew = "expiresAt", "have its owner run 'calternal token rotate ID --expires-in-days 90 --confirm'"
	} else {
		e.info = new(serverInfo)
	}
	if expiry := gjson.GetBytes(status.Credential, ends).Time(); !expiry.IsZero() && time.Until(expiry) < Soon {
		return Found(Warning, "the token expires soon, at %s", expiry.UTC().Format(time.RFC3339)).
			WithFix("%s", renew)
	}
	return Found(OK, "signed in as %s (%s)", gjson.GetBytes(status.User, "name").Str, status.Source)
}

func (e *examination) checkClock(ctx context.Context) Finding {
	if e.info != nil {
		sent := time.Now()
		info, err := invoke.Get[serverInfo](ctx, e.Session(), infoAction, nil)
		if *e.info = info; err == nil && !info.Time.IsZero() {
			return Clock(info.Time, sent, time.Now())
		}
	}
	if e.probe.date.IsZero() {
		return skipped("the server did not tell its time")
	}
	return Clock(e.probe.date, e.probe.sent, e.probe.received)
}

func (e *examination) checkContract(ctx context.Context) Finding {
	switch {
	case e.actions == nil:
		return skipped(noRegistry)
	case !e.native:
		return skipped("only a calternal server is known to publish its contract; import the document again when it changes")
	case e.info == nil:
		return skipped("it needs a credential that the server accepts, and not an automation token or an agent's")
	case e.info.Registry == e.actions.SHA256():
		return Contract(nil, "")
	}
	served, err := servedRegistry(ctx, e.App)
	if err != nil {
		return Found(Failed, "the server has another registry, and its contract cannot be read: %v", err).
			WithFix("use the same version of calternal on both sides, or give the server's OpenAPI document to 'calternal registry import'")
	}
	differences, err := Drift(e.actions, served)
	if err != nil {
		return Failure(err, reimport)
	}
	return Contract(differences, reimport)
}

// servedRegistry is what 'registry import' would write.
func servedRegistry(ctx context.Context, a *app.App) (*registry.Registry, error) {
	document, err := action.ServerDocument(ctx, a)
	if err != nil {
		return nil, err
	}
	imported, err := generate.Import(document)
	if err != nil {
		return nil, err
	}
	return registry.Parse(string(imported.Registry))
}
