// Package icsfile has what the commands that import and export calendars and Tasks
// share. Files are streamed, so their size costs no memory.
package icsfile

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/calternal/calternal/internal/cli/app"
	"github.com/calternal/calternal/internal/cli/complete"
	"github.com/calternal/calternal/internal/failure"
	"github.com/calternal/calternal/internal/registry"
)

// Importer sends files to an action that imports one.
type Importer struct {
	// Action imports a file, and Preview says what that would do.
	Action, Preview string
	// Extensions are those of the files that it takes from a folder.
	Extensions []string
	// Values returns the action's input, but for replace. It may be nil.
	Values func() registry.Values
}

// Bind gives cmd its arguments, its flag --replace and its work.
func (im Importer) Bind(a *app.App, cmd *cobra.Command) *cobra.Command {
	replace := cmd.Flags().Bool("replace", false, "take the file's version even where it is not newer, or you have edited it; needs --confirm")
	cmd.Args, cmd.ValidArgsFunction = cobra.ArbitraryArgs, complete.LocalFiles
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		if len(args) == 0 {
			return app.Missing(cmd, "FILE")
		}
		if *replace {
			if err := a.RequireConfirm("replacing what is here"); err != nil {
				return err
			}
		}
		values := registry.Values{"replace": *replace}
		if im.Values != nil {
			maps.Copy(values, im.Values())
		}
		names, err := im.files(args)
		if err != nil {
			return err
		}
		return im.run(cmd.Context(), a, names, values)
	}
	return cmd
}

// files replaces each folder with the files in it and below it.
func (im Importer) files(args []string) (names []string, _ error) {
	for _, arg := range args {
		info, err := os.Stat(arg)
		if arg == "-" || err == nil && !info.IsDir() {
			names = append(names, arg)
			continue
		}
		before := len(names)
		if err == nil {
			err = fs.WalkDir(os.DirFS(arg), ".", func(name string, entry fs.DirEntry, err error) error {
				// Hidden files are those of programs, such as the ._ copies that macOS makes.
				switch hidden := name != "." && strings.HasPrefix(filepath.Base(name), "."); {
				case err != nil:
					return err
				case hidden && entry.IsDir():
					return fs.SkipDir
				case !hidden && !entry.IsDir() && slices.Contains(im.Extensions, strings.ToLower(filepath.Ext(name))):
					names = append(names, filepath.Join(arg, name))
				}
				return nil
			})
		}
		if err == nil && len(names) == before {
			err = fmt.Errorf("%s holds no %s file", arg, im.Extensions[0])
		}
		if err != nil {
			return nil, failure.New(failure.Usage, "%w", err).WithHint("name files or folders, or - for stdin")
		}
	}
	return names, nil
}

// run imports each file on its own. Of several, one that is refused stops no other.
func (im Importer) run(ctx context.Context, a *app.App, names []string, values registry.Values) error {
	total := report{Skipped: []remark{}, Notes: []remark{}, Ignored: map[string]int{}}
	for n, name := range names {
		one, err := im.send(ctx, a, name, values)
		switch {
		case err != nil && len(names) > 1 && isAboutFile(err):
			one.Skipped = []remark{{Reason: err.Error()}}
		case err != nil:
			if n > 0 {
				a.Printer().Notice("stopped at %s; before it, %s", name, total.summary())
			}
			return err
		}
		if len(names) == 1 {
			name = ""
		}
		total.add(one, name)
	}
	return total.show(a)
}

// isAboutFile reports whether err refuses one file, and says nothing about the next.
func isAboutFile(err error) bool {
	refusal, ok := errors.AsType[*failure.Error](err)
	return ok && refusal.Code.Exit() == failure.Usage.Exit()
}

func (im Importer) send(ctx context.Context, a *app.App, name string, values registry.Values) (r report, _ error) {
	body, length := a.Stdin, int64(-1)
	if name != "-" {
		file, err := os.Open(name)
		if err != nil {
			return r, failure.New(failure.Usage, "%w", err).WithHint("name a file that you can read, or - for stdin")
		}
		defer func() { _ = file.Close() }()
		body = file
		if info, err := file.Stat(); err == nil && info.Mode().IsRegular() {
			length = info.Size()
		}
	}
	id := im.Action
	if a.DryRun {
		id = im.Preview
	}
	response, err := a.Session().Open(ctx, id, values, body, length)
	if err != nil {
		return r, err
	}
	defer response.Body.Close()
	if err := json.NewDecoder(response.Body).Decode(&r); err != nil {
		return r, failure.New(failure.OutcomeUnknown, "the server's reply is not a report of the import").WithHint("run it again; that makes no duplicates")
	}
	return r, nil
}
