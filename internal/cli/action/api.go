package action

import (
	"context"
	"fmt"
	"net/http"
	"net/url"
	"regexp"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/calternal/calternal/internal/cli/app"
	"github.com/calternal/calternal/internal/httpx"
	"github.com/calternal/calternal/internal/invoke"
	"github.com/calternal/calternal/internal/registry"
)

// API returns the api command.
func API() app.Command {
	return app.Command{Name: "api", Summary: "Send any request to the server, unchecked", Build: newAPICommand}
}

// rawRequest is the line of the api command. It becomes an action, so that it is sent
// and shown under the same rules as any other.
type rawRequest struct {
	replyFlags
	rawBody
	queries []string
	include bool
}

func newAPICommand(a *app.App) *cobra.Command {
	var r rawRequest
	cmd := &cobra.Command{
		Use: "api METHOD PATH",
		Long: `Send any request with the target's address and credential, and print the reply
as it comes. Any method but GET, HEAD and OPTIONS needs --confirm.`,
		Example: `calternal api GET /api/v1/notes --all --jq '.items[].title'
calternal api POST /api/v1/notes --field title=Plan --confirm`,
		Args: app.Args("METHOD", "PATH"),
		ValidArgsFunction: func(_ *cobra.Command, args []string, _ string) ([]cobra.Completion, cobra.ShellCompDirective) {
			if len(args) > 0 {
				return nil, cobra.ShellCompDirectiveNoFileComp
			}
			return []cobra.Completion{"GET", "HEAD", "POST", "PUT", "PATCH", "DELETE"}, cobra.ShellCompDirectiveNoFileComp
		},
		RunE: func(cmd *cobra.Command, args []string) error {
			r.hasText = cmd.Flags().Changed("body")
			return r.run(cmd.Context(), a, strings.ToUpper(args[0]), args[1])
		},
	}
	flags := cmd.Flags()
	flags.SortFlags = false
	flags.StringArrayVar(&r.queries, "query", nil, "add `NAME=VALUE` to the query")
	flags.StringArrayVar(&r.fields, "field", nil, "add `NAME=TEXT` or NAME:=JSON to the body")
	flags.StringArrayVar(&r.fieldFiles, "field-file", nil, "read a field, or with body= the whole body, as `NAME=FILE`")
	flags.StringVar(&r.text, "body", "", "send `TEXT` as the whole body")
	flags.BoolVar(&r.multipart, "multipart", false, "send the fields and files as multipart/form-data")
	flags.BoolVar(&r.include, "include", false, "print the reply's status and headers first")
	r.bind(flags, nil)
	return app.AcceptAll(cmd)
}

func (r *rawRequest) run(ctx context.Context, a *app.App, method, path string) error {
	action, err := r.action(a, method, path)
	if err == nil {
		err = r.check(a, action)
	}
	if err != nil {
		return err
	}
	input := &builder{app: a, action: action}
	defer input.files.close()
	in, err := r.build(ctx, input)
	if err != nil {
		return err
	}
	invoker := a.Invoker()
	invoker.ConnectPublic = nil
	call, err := invoker.PrepareRaw(action, in)
	if err != nil {
		return err
	}
	if r.include {
		// If stdout is broken, printing the body reports it.
		call.ShowHead = func(lines []string) { _ = app.WriteText(a.Stdout, strings.Join(lines, "\n")+"\n\n") }
	}
	r.verbatim = !a.Printer().Machine()
	return r.deliver(ctx, a, action, call)
}

// action describes the request. Its Path is the whole URI.
func (r *rawRequest) action(a *app.App, method, path string) (*registry.Action, error) {
	if method == "" || strings.Trim(method, "ABCDEFGHIJKLMNOPQRSTUVWXYZ-") != "" || method == http.MethodConnect || method == http.MethodTrace {
		return nil, usage("%q is not a method that can be sent", method).WithHint("write the method first, as in 'calternal api GET /users'")
	}
	auth, err := a.Target.Auth()
	if err != nil {
		return nil, err
	}
	action := &registry.Action{
		Summary: registry.Summary{ID: "api", Area: "api", Verb: method},
		Policy:  registry.Policy{Mutates: true, Replay: registry.ReplayNever},
		Method:  method, Outside: true, Auth: &auth, ResponseEncoding: registry.EncodingJSON,
	}
	if slices.Contains([]string{http.MethodGet, http.MethodHead, http.MethodOptions}, method) {
		action.Mutates, action.Replay = false, registry.ReplaySafeRead
	}
	if err := r.locate(a, action, path); err != nil {
		return nil, err
	}
	if a.All || r.maxItems > 0 {
		err = learnPaging(a, action)
	}
	route, query, _ := strings.Cut(action.Path, "?")
	for pair := range strings.SplitSeq(query, "&") {
		name, _, _ := strings.Cut(pair, "=")
		if name, _ = url.QueryUnescape(name); name != "" {
			action.Fields = append(action.Fields, registry.Field{Group: registry.GroupQuery, Name: name})
		}
	}
	if invoke.HasDotSegment(route) {
		return nil, usage(`the path cannot have a "." or ".." segment`).WithHint("write the whole path")
	}
	return action, err
}

// locate sets the action's URI. A path is under the registry's base path, unless it
// starts as that does; a whole address is sent as it is, and must be the server's.
func (r *rawRequest) locate(a *app.App, action *registry.Action, path string) error {
	if scheme, _, whole := strings.Cut(path, "://"); whole && !strings.ContainsAny(scheme, "/?") {
		target, err := a.Target.Target()
		if err != nil {
			return err
		}
		below, inside := strings.CutPrefix(path, target.Server+"/")
		if !inside || target.URL == nil {
			return usage("the address is not under the server, so it would not get its credential").WithHint("give a path, or choose that server with --server")
		}
		path = "/" + below
	} else {
		base, err := basePath(a)
		if err != nil {
			return err
		}
		prefix, err := a.Target.Prefix()
		if err != nil {
			return err
		}
		path = "/" + strings.TrimPrefix(path, "/")
		first, _, _ := strings.Cut(strings.TrimPrefix(base, "/"), "/")
		if strings.HasSuffix(prefix, base) && strings.HasPrefix(path, base+"/") {
			path = strings.TrimPrefix(path, base)
		} else if !strings.HasPrefix(path, "/"+first+"/") {
			action.BasePath = base
		}
	}
	action.Path = escapeURI(path)
	for _, pair := range r.queries {
		name, value, ok := strings.Cut(pair, "=")
		if !ok || name == "" {
			return usage("--query needs a name and a value").WithHint("write --query NAME=VALUE")
		}
		separator := "?"
		if strings.Contains(action.Path, "?") {
			separator = "&"
		}
		action.Path += separator + httpx.QueryEscape(name) + "=" + httpx.QueryEscape(value)
	}
	return nil
}

// escapeURI escapes what a URI cannot hold, and leaves alone what is escaped already.
func escapeURI(uri string) string {
	isHex := func(at int) bool { return at < len(uri) && strings.IndexByte("0123456789abcdefABCDEF", uri[at]) >= 0 }
	var escaped []byte
	for i, c := range []byte(uri) {
		if c <= ' ' || c > '~' || strings.IndexByte("\"#<>\\^`{|}", c) >= 0 || c == '%' && (!isHex(i+1) || !isHex(i+2)) {
			escaped = fmt.Appendf(escaped, "%%%02X", c)
		} else {
			escaped = append(escaped, c)
		}
	}
	return string(escaped)
}

// basePath returns the base path of the registry's first action. A document has one.
func basePath(a *app.App) (string, error) {
	actions, err := a.Registry()
	if err != nil {
		return "", err
	}
	areas := actions.Areas()
	if len(areas) == 0 {
		return "", nil
	}
	first, err := actions.Action(actions.Summaries(areas[0].Name)[0].ID)
	if err != nil {
		return "", err
	}
	return first.BasePath, nil
}

// learnPaging gives a request the query parameters and the declared paging of the
// registry's action for its route, if there is one. Of several, the most literal wins.
func learnPaging(a *app.App, request *registry.Action) error {
	actions, err := a.Registry()
	if err != nil {
		return err
	}
	route, _, _ := strings.Cut(request.Path, "?")
	parameter := regexp.MustCompile(`\\\{[^}]*\}`)
	var best *registry.Action
	for _, summary := range actions.Summaries("") {
		action, err := actions.Action(summary.ID)
		if err != nil {
			return err
		}
		template := strings.TrimSuffix(action.Path, "/")
		if action.Method != request.Method || best != nil && strings.Count(template, "{") >= strings.Count(best.Path, "{") {
			continue
		}
		pattern := "^(" + regexp.QuoteMeta(action.BasePath) + ")?" + parameter.ReplaceAllString(regexp.QuoteMeta(template), "[^/]+") + "/?$"
		if matches, _ := regexp.MatchString(pattern, route); matches { // The pattern's text is quoted.
			best = action
		}
	}
	if best != nil {
		request.Paging = best.Paging
		request.Fields = slices.DeleteFunc(best.Fields, func(field registry.Field) bool { return field.Group != registry.GroupQuery })
	}
	return nil
}
