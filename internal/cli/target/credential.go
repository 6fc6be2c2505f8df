package target

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"strings"

	"github.com/calternal/calternal/internal/cli/output"
	"github.com/calternal/calternal/internal/config"
	"github.com/calternal/calternal/internal/failure"
	"github.com/calternal/calternal/internal/httpx"
	"github.com/calternal/calternal/internal/registry"
)

// Source is where a credential came from. A stored token's is its
// config.Backend.
type Source string

// The sources that are not a store.
const (
	SourceNone        Source = ""
	SourceEnvironment Source = "CALTERNAL_TOKEN"
	SourceInput       Source = "input"
	// SourceOwner stands for access to the data folder, which needs no token.
	SourceOwner Source = "data folder"
)

// Credential is what proves the caller to the target.
type Credential struct {
	Source Source
	// Ignored says why a token that might have been expected is not used.
	Ignored string

	token string
	// auth is where the token goes. It is nil when each action decides.
	auth *registry.Auth
	// renewer is set for a token that came from a grant, and unsaved until that is stored.
	renewer *renewer
	unsaved *config.Grant
}

// Credential finds the target's token. A token from the environment wins, and the
// keyring is then not read. Having none is not a failure, since a route may be
// public.
func (r *Resolver) Credential(ctx context.Context) (*Credential, error) {
	if r.credential != nil {
		return r.credential, nil
	}
	target, err := r.Target()
	if err != nil {
		return nil, err
	}
	credential := &Credential{Source: SourceOwner}
	if target.URL != nil {
		if credential, err = r.findToken(ctx, target); err != nil {
			return nil, err
		}
	}
	r.credential = credential
	return credential, nil
}

func (r *Resolver) findToken(ctx context.Context, target *Target) (*Credential, error) {
	bound, ignored := r.EnvironmentToken(target)
	if bound {
		return r.fromEnvironment(target)
	}
	// A token for another server is normal. One that is bound to no server is a
	// mistake, and the caller is about to act as the wrong user.
	mistaken := ignored != "" && r.env.Getenv("CALTERNAL_TOKEN_SERVER") == ""
	if target.Token.IsZero() {
		// Our server answers 401, and Annotate explains it then. Another service may just
		// return less data, so the user is warned now.
		if mistaken && r.isForeign() {
			r.notify("%s; sending no token", ignored)
		}
		return &Credential{Ignored: ignored}, nil
	}
	token, err := r.Store().Secret(ctx, target.Server, target.Token)
	if errors.Is(err, config.ErrNoSecret) {
		gone := fmt.Sprintf("the token of profile %q is not in %s", target.Name, r.Store().Describe(target.Token.Store))
		return &Credential{Ignored: joinClauses(gone, ignored)}, nil
	}
	if err != nil {
		return nil, err
	}
	if mistaken {
		r.notify("%s; using the token of profile %q", ignored, target.Name)
	}
	credential := &Credential{Source: Source(target.Token.Store), token: token}
	grant, err := config.ParseGrant(token)
	if grant != nil {
		credential, err = r.fromGrant(ctx, target, *grant, credential.Source)
	} else if err == nil {
		err = r.chooseScheme(credential, target.Scheme)
	}
	if err != nil {
		return nil, err
	}
	credential.Ignored = ignored
	return credential, nil
}

func (r *Resolver) fromEnvironment(target *Target) (*Credential, error) {
	token, err := r.cleanToken(r.env.Getenv("CALTERNAL_TOKEN"), "CALTERNAL_TOKEN")
	if err != nil {
		return nil, err
	}
	credential := &Credential{Source: SourceEnvironment, token: token}
	if chosen := (setting{"CALTERNAL_TOKEN_SCHEME", r.env.Getenv("CALTERNAL_TOKEN_SCHEME")}); chosen.value != "" {
		scheme, err := r.Scheme(chosen.value)
		credential.auth = &scheme.Auth
		return credential, chosen.wrap(err)
	}
	return credential, r.chooseScheme(credential, target.Scheme)
}

// EnvironmentToken reports whether CALTERNAL_TOKEN is bound to target and, if
// it is set but is not, why.
func (r *Resolver) EnvironmentToken(target *Target) (bound bool, ignored string) {
	if r.env.Getenv("CALTERNAL_TOKEN") == "" {
		return false, ""
	}
	const lead = "CALTERNAL_TOKEN is not used, because CALTERNAL_TOKEN_SERVER "
	raw := r.env.Getenv("CALTERNAL_TOKEN_SERVER")
	if raw == "" {
		return false, lead + "is not set to the server that it is for"
	}
	server, err := httpx.ParseServer(raw)
	switch {
	case err != nil:
		return false, lead + "is not a server's URL"
	case server.String() != target.Server:
		return false, lead + "binds it to " + server.String()
	}
	return true, ""
}

// ConnectStored returns a client with the token that the target's profile holds,
// whatever the environment has, or nil if it holds none or a grant. It goes on working after
// that token has been replaced or forgotten. The caller closes it.
func (r *Resolver) ConnectStored(ctx context.Context) (*httpx.Client, error) {
	target, err := r.Target()
	if err != nil || target.Token.IsZero() || target.RenewedBy != "" {
		return nil, err
	}
	token, err := r.Store().Secret(ctx, target.Server, target.Token)
	if errors.Is(err, config.ErrNoSecret) {
		return nil, nil
	}
	if err != nil {
		return nil, err
	}
	return r.remoteClient(ctx, target, &Credential{token: token})
}

// UseToken makes a token that was typed, piped or just granted the target's
// credential.
func (r *Resolver) UseToken(text string) error {
	target, err := r.Target()
	if err != nil {
		return err
	}
	token, err := r.cleanToken(text, "the input")
	if err != nil {
		return err
	}
	r.credential, r.client = &Credential{Source: SourceInput, token: token}, nil
	return r.chooseScheme(r.credential, target.Scheme)
}

// cleanToken drops the white space that shells and editors put around a token.
// Its failures never repeat the text.
func (r *Resolver) cleanToken(text, where string) (string, error) {
	token := strings.TrimSpace(text)
	problem := ""
	switch {
	case token == "":
		problem = "no token"
	case strings.ContainsFunc(token, func(c rune) bool { return invisible(c) && (c != ' ' || !r.isForeign()) }):
		problem = "more than a token"
	default:
		return token, nil
	}
	return "", failure.New(failure.Usage, "%s holds %s", where, problem).
		WithHint("give the token alone, on one line, as 'calternal token create' prints it")
}

// isForeign reports whether the token is for another service, where it may hold
// a space: a password does, and so does a key such as "Token abc".
func (r *Resolver) isForeign() bool {
	account, err := r.Account()
	return account == nil && err == nil || r.env.Getenv("CALTERNAL_TOKEN_SCHEME") != ""
}

// SignedIn is Credential, but fails, saying how to sign in, when there is none.
func (r *Resolver) SignedIn(ctx context.Context) (*Credential, error) {
	credential, err := r.Credential(ctx)
	if err != nil || credential.Source != SourceNone {
		return credential, err
	}
	return nil, r.explain(&failure.Error{Code: failure.Unauthenticated})
}

// Annotate adds to a 401 which credential was refused, and what to do about it,
// and to a demand for a fresh sign-in how to get one. It returns any other error
// as it is.
func (r *Resolver) Annotate(err error) error {
	r.connecting.Lock()
	defer r.connecting.Unlock()
	refused, ok := errors.AsType[*failure.Error](err)
	switch {
	case !ok || refused.HTTP == nil || r.credential == nil || r.credential.Source == SourceOwner:
		return err
	case refused.HTTP.Status == http.StatusUnauthorized:
		return r.explain(refused)
	case refused.HTTP.Code != "fresh_auth_required":
		return err
	case r.credential.Source == SourceEnvironment:
		return refused.WithHint("CALTERNAL_TOKEN cannot be renewed: unset it and run %s, or use --local on the server's machine", r.login(" --fresh"))
	case r.target.ChosenBy == chosenByDefault:
		return refused.WithHint("run 'calternal login --fresh', then this command again")
	}
	return refused.WithHint("run %s, then this command again", r.login(" --fresh"))
}

// login returns the command that signs in to the target.
func (r *Resolver) login(flags string) string {
	if r.target.Name != "" {
		flags += " --profile " + r.target.Name
	}
	return "'calternal login " + output.ShellQuote(r.target.Server) + flags + "'"
}

func (r *Resolver) explain(refused *failure.Error) error {
	target, credential := r.target, r.credential
	login := "run " + r.login("") + ", or pipe it a token with --with-token"
	if r.isForeign() {
		login = "pipe a token to " + r.login(" --with-token")
		if schemes, _ := r.Schemes(); len(schemes) > 1 {
			login += ", with --scheme for one of " + DescribeSchemes(schemes)
		}
	}
	if target.RenewedBy != "" {
		login = "run " + r.login("")
	}
	refusal := func(which string) string {
		return fmt.Sprintf("%s did not accept %s: %s", target.Server, which, refused.Message)
	}
	var message, hint string
	switch credential.Source {
	case SourceNone:
		message = "not signed in to " + target.Server
		hint = login + "; or set CALTERNAL_TOKEN and CALTERNAL_TOKEN_SERVER"
	case SourceInput:
		message = refusal("that token")
		hint = "nothing was saved; on the server's machine, 'calternal --local DIR token create --name NAME' makes a new one"
	case SourceEnvironment:
		message = refusal("the token in CALTERNAL_TOKEN")
		hint = "replace it, or unset CALTERNAL_TOKEN and " + login
		if !target.Token.IsZero() {
			hint = fmt.Sprintf("unset CALTERNAL_TOKEN to use the saved login of profile %q", target.Name)
		}
	default:
		message = refusal(fmt.Sprintf("the token of profile %q in %s", target.Name, r.Store().Describe(target.Token.Store)))
		hint = login
	}
	explained := refused.WithHint("%s", hint)
	explained.Message = joinClauses(message, credential.Ignored)
	return explained
}

func joinClauses(first, second string) string {
	if second == "" {
		return first
	}
	return first + "; " + second
}
