package files

import (
	"context"
	"math"
	"path/filepath"
	"runtime/debug"

	"github.com/dustin/go-humanize"
	"github.com/spf13/cobra"
	"golang.org/x/text/unicode/norm"

	"github.com/calternal/calternal/internal/cli/app"
	"github.com/calternal/calternal/internal/cli/complete"
	"github.com/calternal/calternal/internal/failure"
	"github.com/calternal/calternal/internal/transfer"
)

// Put returns the put command.
func Put() app.Command {
	return app.Command{Name: "put", Summary: "Upload a file or folder; resumes", Build: newPut}
}

func newPut(a *app.App) *cobra.Command {
	var options transfer.PutOptions
	cmd := &cobra.Command{
		Use: "put [-r] LOCAL... REMOTE",
		Long: `Upload files, folders with -r, or stdin when LOCAL is -.

REMOTE names the copy itself; end it with / to mean "into this folder", as
several LOCALs need.
A file that is already there is skipped, or sent to heal a damaged copy. A
different one is replaced by sending what changed, and its old content stays in
its history. Nothing is removed.

If it is stopped, run the same command again: it sends only what has not arrived.`,
		Example: `  calternal put trip.mp4 Videos/
  calternal put *.txt Docs/
  calternal put -r ./vault Notes
  tar cz project | calternal put - Backups/project.tar.gz`,
		Args:              app.AtLeast("LOCAL", "REMOTE"),
		ValidArgsFunction: complete.Destination,
		RunE: func(cmd *cobra.Command, args []string) error {
			locals := args[:len(args)-1]
			remote, err := destinationOf(args[len(locals)], len(locals))
			if err == nil && len(locals) > 1 {
				err = checkSeveral(locals, remote)
			}
			if err != nil {
				return err
			}
			if options.Recursive {
				// Most of the heap is the packs' buffers, which cost nothing to scan. By
				// default the collector would let as much garbage again pile up beside them.
				defer debug.SetGCPercent(debug.SetGCPercent(20))
			}
			return runTransfer(a, false, func(client *transfer.Client) error {
				if len(locals) > 1 {
					return putEach(cmd.Context(), client, locals, remote, options)
				}
				if args[0] == "-" {
					return client.PutPipe(cmd.Context(), "-", cmd.InOrStdin(), remote, options.UploadOptions)
				}
				return client.Put(cmd.Context(), args[0], remote, options)
			})
		},
	}
	cmd.Flags().BoolVarP(&options.Recursive, "recursive", "r", false, "upload a folder with all that it holds")
	cmd.Flags().Func("chunk-size", "send at most `SIZE` in one request, such as 512KiB (default: adapts to the link)", func(text string) error {
		size, err := humanize.ParseBytes(text)
		if err != nil || size < transfer.MinChunkSize || size > math.MaxInt64 {
			return failure.New(failure.Usage, "give a size of at least 4KiB, such as 512KiB or 8MiB")
		}
		options.ChunkSize = int64(size)
		return nil
	})
	return cmd
}

// checkSeveral refuses sources whose copies would replace each other.
func checkSeveral(locals []string, into transfer.Remote) error {
	sources := map[string]string{}
	for _, local := range locals {
		name := filepath.Base(local)
		if local == "-" || name == "." || name == ".." || name == string(filepath.Separator) {
			return failure.New(failure.Usage, "%q has no name to give its copy", local).WithHint("upload it with a command of its own")
		}
		path := norm.NFC.String(into.For(name))
		if other, taken := sources[path]; taken {
			return failure.New(failure.Usage, "%q and %q would both become %q", other, local, path).WithHint("upload one of them under another name")
		}
		sources[path] = local
	}
	return nil
}

// putEach goes on past a source that is refused, and lists it as failed.
func putEach(ctx context.Context, client *transfer.Client, locals []string, into transfer.Remote, options transfer.PutOptions) error {
	for _, local := range locals {
		err := client.Put(ctx, local, into, options)
		if err == nil {
			continue
		}
		if problem := app.ProblemOf(err); !problem.IsItemSpecific() && problem.Code != failure.Usage && problem.Code != failure.Failed {
			return err
		}
		client.Observer.Done(transfer.Outcome{Status: transfer.Failed, Local: local, Remote: into.For(filepath.Base(local)), Err: err})
	}
	return nil
}
