package backup

import (
	"strings"

	"github.com/calternal/calternal/internal/cli/app"
	"github.com/calternal/calternal/internal/cli/complete"
	"github.com/calternal/calternal/internal/disk/backupdir"
	"github.com/calternal/calternal/internal/failure"
	"github.com/spf13/cobra"
)

func newList(a *app.App) *cobra.Command {
	var secret secretFlags
	cmd := &cobra.Command{
		Use:   "list DIR",
		Short: "List the snapshots in a backup folder",
		Long: `List the snapshots in a backup folder, the oldest first.

A snapshot is not whole if a file of it is missing, or was found damaged by the
last backup. 'calternal backup restore --dry-run' reads every byte of one.`,
		Example:           "  calternal backup list backups/",
		Args:              app.Args("DIR"),
		ValidArgsFunction: complete.LocalFiles,
		RunE: func(cmd *cobra.Command, args []string) error {
			folder, err := secret.open(cmd, a, args[0], backupdir.Read)
			if err != nil {
				return err
			}
			listed, err := folder.List()
			if err != nil {
				return err
			}
			return a.Printer().Value(struct {
				Items      []backupdir.Listed `json:"items"`
				NextCursor *string            `json:"next_cursor"`
			}{Items: listed}, []string{"id", "created_at", "bytes", "whole", "damaged_files"})
		},
	}
	secret.bind(cmd)
	return cmd
}

func newPrune(a *app.App) *cobra.Command {
	var secret secretFlags
	var policy backupdir.Policy
	cmd := &cobra.Command{
		Use:   "prune DIR",
		Short: "Remove old snapshots from a backup folder, and free their space",
		Long: `Remove the snapshots that no --keep flag keeps, and free the space that only
they took. With no such flag, every snapshot is kept, and only what unfinished
backups left is freed. Needs --confirm.

The last snapshot from before a file was damaged stays for as long as one with
that damage does.`,
		Example:           "  calternal backup prune backups/ --keep-daily 7 --keep-monthly 12 --confirm",
		Args:              app.Args("DIR"),
		ValidArgsFunction: complete.LocalFiles,
		RunE:              func(cmd *cobra.Command, args []string) error { return prune(cmd, a, args[0], policy, &secret) },
	}
	flags := cmd.Flags()
	flags.IntVar(&policy.Last, "keep-last", 0, "keep the newest `N` snapshots")
	flags.IntVar(&policy.Daily, "keep-daily", 0, "keep the newest of each of the last `N` days that have one")
	flags.IntVar(&policy.Weekly, "keep-weekly", 0, "keep the newest of each of the last `N` weeks that have one")
	flags.IntVar(&policy.Monthly, "keep-monthly", 0, "keep the newest of each of the last `N` months that have one")
	flags.StringArrayVar(&policy.Remove, "snapshot", nil, "remove the snapshot with this `ID`; can be repeated")
	secret.bind(cmd)
	return cmd
}

func prune(cmd *cobra.Command, a *app.App, dir string, policy backupdir.Policy, secret *secretFlags) error {
	for flag, count := range map[string]int{"keep-last": policy.Last, "keep-daily": policy.Daily, "keep-weekly": policy.Weekly, "keep-monthly": policy.Monthly} {
		if cmd.Flags().Changed(flag) && count < 1 {
			return failure.New(failure.Usage, "--%s must be at least 1", flag).WithHint("leave it out to keep none by that rule")
		}
	}
	if err := a.RequireConfirm("pruning backups"); err != nil {
		return err
	}
	mode := backupdir.Write
	if a.DryRun {
		mode = backupdir.Read
	}
	folder, err := secret.open(cmd, a, dir, mode)
	if err != nil {
		return err
	}
	defer folder.Close()
	pruned, err := folder.Prune(policy)
	if err != nil {
		return err
	}
	if len(pruned.Spared) > 0 {
		a.Printer().Notice("kept %s, from before damage that a later snapshot has", strings.Join(pruned.Spared, ", "))
	}
	return a.Printer().Value(struct {
		backupdir.Pruned
		DryRun bool `json:"dry_run,omitempty"`
	}{pruned, a.DryRun}, nil)
}
