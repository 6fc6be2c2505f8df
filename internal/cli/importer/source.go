package importer

import (
	"cmp"
	"context"
	"errors"
	"io/fs"
	"net/http"
	"net/url"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/calternal/calternal/internal/cli/app"
	"github.com/calternal/calternal/internal/failure"
	"github.com/calternal/calternal/internal/format/textfile"
	"github.com/calternal/calternal/internal/httpx"
	"github.com/calternal/calternal/internal/registry"
	"github.com/calternal/calternal/internal/registry/dialect"
	"github.com/calternal/calternal/internal/registry/generate"
)

// source is a document that has been read.
type source struct {
	// name holds no secret.
	name     string
	document []byte
	folder   dialect.Folder
	// address is how to read it again: an absolute path or a URL. It is empty if there is
	// no way, or none that holds no secret.
	address string
	// file is set for a regular file, which may have overrides beside it.
	file bool
}

// readSource reads a file, a URL, stdin for "-", or the server's own document for "".
func readSource(ctx context.Context, a *app.App, name string) (*source, error) {
	if name == "" {
		document, err := ServerDocument(ctx, a)
		if failure.Is(err, failure.NotFound) {
			err = failure.From(err).WithHint("only a calternal server is known to publish its document here; give SOURCE")
		}
		return &source{name: "the server's document", document: document}, err
	}
	if httpx.IsURL(name) {
		return fetchSource(ctx, a, name)
	}
	document, err := a.ReadText(ctx, name, generate.MaxDocument)
	if failure.Is(err, failure.InvalidInput) {
		return nil, failure.From(err).WithHint("give a UTF-8 file, a URL, or - for stdin")
	}
	from := &source{name: app.FileLabel(name), document: document}
	if info, missing := os.Stat(name); err == nil && missing == nil && name != "-" && info.Mode().IsRegular() {
		from.address, err = filepath.Abs(name)
		from.file, from.folder = true, dialect.Folder{Document: filepath.Base(name), Read: func(below string) ([]byte, error) {
			return readBelow(filepath.Dir(name), below)
		}}
	}
	return from, err
}

// readBelow reads a regular file in dir or below it. os.Root refuses a symbolic link that
// leads out.
func readBelow(dir, name string) (text []byte, err error) {
	defer func() {
		if cause, ok := errors.AsType[*fs.PathError](err); ok {
			err = cause.Err
		}
	}()
	root, err := os.OpenRoot(dir)
	if err != nil {
		return nil, err
	}
	defer func() { _ = root.Close() }()
	// Opening a pipe or a device could wait for ever.
	if info, err := root.Stat(name); err != nil || !info.Mode().IsRegular() {
		return nil, cmp.Or(err, errors.New("it is not a regular file"))
	}
	file, err := root.Open(name)
	if err != nil {
		return nil, err
	}
	defer func() { _ = file.Close() }()
	return textfile.Read(file, generate.MaxDocument)
}

// ServerDocument downloads the target's OpenAPI document. It takes the route from
// the embedded registry, since the one in use may be what is being replaced.
func ServerDocument(ctx context.Context, a *app.App) ([]byte, error) {
	actions, err := registry.Embedded()
	if err != nil {
		return nil, err
	}
	action, err := actions.Action("get_openapi")
	if err != nil {
		return nil, err
	}
	client, err := a.Target.Connect(ctx, false)
	if err != nil {
		return nil, err
	}
	return download(ctx, client, httpx.Request{URI: action.Path})
}

// fetchSource downloads a document. Its folder is that of its URL.
func fetchSource(ctx context.Context, a *app.App, raw string) (*source, error) {
	address, err := url.Parse(raw)
	if err != nil {
		return nil, failure.New(failure.Usage, "SOURCE is not a valid URL").WithHint("write it as https://HOST/PATH")
	}
	from := &source{}
	from.name, _, _ = strings.Cut(raw, "?")
	if !mayHoldSecret(address) {
		from.address = raw
	}
	dir, name := path.Split(address.Path)
	from.folder = dialect.Folder{Document: name, Read: func(below string) ([]byte, error) {
		// A server may decode a name twice, or read what follows ; as a parameter.
		if strings.ContainsAny(below, "%;") {
			return nil, errors.New("it may lead outside the document's folder")
		}
		return fetch(ctx, a, &url.URL{Scheme: address.Scheme, Host: address.Host, Path: cmp.Or(dir, "/") + below}, false)
	}}
	from.document, err = fetch(ctx, a, address, true)
	return from, err
}

// mayHoldSecret reports whether a query does more than choose a form of the document.
func mayHoldSecret(address *url.URL) bool {
	for pair := range strings.SplitSeq(address.RawQuery, "&") {
		name, _, _ := strings.Cut(strings.ToLower(pair), "=")
		if !slices.Contains([]string{"", "format", "f", "group", "version", "api-version", "v", "lang", "ref", "raw"}, name) {
			return true
		}
	}
	return false
}

// fetch uses what is saved for the current server only for an address under that
// server. Any other gets no credential, header or certificate.
func fetch(ctx context.Context, a *app.App, address *url.URL, mayMove bool) ([]byte, error) {
	origin, err := httpx.Origin(address)
	if err != nil {
		return nil, err
	}
	request := httpx.Request{URI: address.RequestURI(), NoRedirect: !mayMove}
	if current, err := a.Target.Target(); err == nil && current.URL != nil && !strings.Contains(address.Path, "..") {
		if below, found := strings.CutPrefix(origin.String()+request.URI, current.URL.String()+"/"); found {
			client, err := a.Target.Connect(ctx, false)
			if failure.Is(err, failure.Unauthenticated) {
				client, err = a.Target.ConnectPublic(ctx, false)
			}
			if err != nil {
				return nil, err
			}
			// The registry may be missing or damaged, since it is what is being made.
			request.Auth, _ = a.Target.Auth()
			request.URI = "/" + below
			return download(ctx, client, request)
		}
	}
	options := httpx.Options{Server: origin, CAFile: a.TargetFlags.CAFile, Timeout: a.TargetFlags.Timeout}
	if a.Verbose {
		options.Trace = a.Stderr
	}
	client, err := httpx.New(options)
	if err != nil {
		return nil, err
	}
	defer client.Close()
	return download(ctx, client, request)
}

// download streams the reply, so the limit on an action's result does not apply.
func download(ctx context.Context, client *httpx.Client, request httpx.Request) ([]byte, error) {
	request.Method, request.SafeRead = http.MethodGet, true
	request.RedactedURI, _, _ = strings.Cut(request.URI, "?")
	response, err := client.Do(ctx, request)
	if err != nil {
		return nil, err
	}
	defer func() { _ = response.Body.Close() }()
	return textfile.Read(response.Body, generate.MaxDocument)
}
