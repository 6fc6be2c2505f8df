package files

import (
	"math"
	"runtime/debug"

	"github.com/dustin/go-humanize"
	"github.com/spf13/cobra"

	"github.com/calternal/calternal/internal/cli/app"
	"github.com/calternal/calternal/internal/failure"
	"github.com/calternal/calternal/internal/transfer"
)

// NewPut returns the put command.
func NewPut(a *app.App) *cobra.Command {
	var options transfer.PutOptions
	cmd := &cobra.Command{
		Use:   "put [-r] LOCAL REMOTE",
		Short: "Upload a file or folder; resumes",
		Long: `Upload a file, a folder with -r, or stdin when LOCAL is -.

REMOTE names the copy itself; end it with / to mean "into this folder".
A file that is already there is skipped. A different one is replaced, and its
old content stays in its history. Nothing is removed.

If it is stopped, run the same command again: it sends only what has not arrived.`,
		Example: `  calternal put trip.mp4 Videos/
  calternal put -r ./vault Notes
  tar cz project | calternal put - Backups/project.tar.gz`,
		Args: app.Args("LOCAL", "REMOTE"),
		RunE: func(cmd *cobra.Command, args []string) error {
			remote, err := transfer.ParseRemote(args[1])
			if err != nil {
				return err
			}
			if options.Recursive {
				// Most of the heap is the packs' buffers, which cost nothing to scan. By
				// default the collector would let as much garbage again pile up beside them.
				defer debug.SetGCPercent(debug.SetGCPercent(20))
			}
			return runTransfer(a, false, func(client *transfer.Client) error {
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
