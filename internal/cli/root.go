// Package cli is calternal's command line: the root, the exit codes, and one
// file for each named command.
//
// Stdout carries only results. Every failure leaves through one function, as
// one message on stderr and one documented exit code.
package cli

import (
	"context"
	"io"

	"github.com/spf13/cobra"

	"github.com/calternal/calternal/internal/cli/action"
	"github.com/calternal/calternal/internal/cli/agents"
	"github.com/calternal/calternal/internal/cli/app"
	"github.com/calternal/calternal/internal/cli/calendar"
	"github.com/calternal/calternal/internal/cli/complete"
	"github.com/calternal/calternal/internal/cli/files"
	"github.com/calternal/calternal/internal/cli/mail"
	"github.com/calternal/calternal/internal/cli/notes"
	"github.com/calternal/calternal/internal/cli/output"
	"github.com/calternal/calternal/internal/cli/sync"
	"github.com/calternal/calternal/internal/cli/tasks"
	"github.com/calternal/calternal/internal/failure"
)

// The sections of the root's help page.
const (
	sectionData    = "Data"
	sectionFiles   = "Files"
	sectionAgents  = "Bots and agents"
	sectionAccount = "Servers and accounts"
	sectionOther   = "This program"
)

// command is what the root knows of a command that the line does not name.
type command struct {
	section, name, short string
	build                func(*app.App) *cobra.Command
}

func commands() []command {
	return []command{
		{sectionData, "action", "Find, explain and run any action of the server", action.NewCommand},
		{sectionData, "note", "Write, read and edit Notes", notes.NewCommand},
		{sectionData, "task", "Add, list and finish Tasks", tasks.NewCommand},
		{sectionData, "calendar", "See your agenda; import, export and share calendars", calendar.NewCommand},
		{sectionData, "search", "Search Notes, Tasks, events and file names", newSearchCommand},
		{sectionData, "mail", "Read mail, and save attachments", mail.NewCommand},
		{sectionFiles, "ls", "List files and folders", files.NewLs},
		{sectionFiles, "put", "Upload a file or folder; resumes", files.NewPut},
		{sectionFiles, "get", "Download a file, folder or ZIP; resumes", files.NewGet},
		{sectionFiles, "cat", "Print files", files.NewCat},
		{sectionFiles, "mkdir", "Create a folder", files.NewMkdir},
		{sectionFiles, "mv", "Move or rename", files.NewMv},
		{sectionFiles, "rm", "Move to the Trash", files.NewRm},
		{sectionFiles, "restore", "Take out of the Trash, or bring back a revision", files.NewRestore},
		{sectionFiles, "share", "Create, list and revoke public links", files.NewShare},
		{sectionFiles, "watch", "Follow changes as they happen", files.NewWatch},
		{sectionFiles, "sync", "Keep a folder in step with your Home", sync.NewCommand},
		{sectionAgents, "mcp", "Offer the actions to an agent, over MCP on stdio", newMCPCommand},
		{sectionAgents, "agent", "Create agents, grant them resources, and audit them", agents.NewCommand},
		{sectionAgents, "approvals", "See, approve and reject what they ask to do", newApprovalsCommand},
		{sectionAgents, "outbox", "Queue a bot's changes, and send them safely", newOutboxCommand},
		{sectionAccount, "login", "Sign in to a server", newLoginCommand},
		{sectionAccount, "logout", "Sign out of a server", newLogoutCommand},
		{sectionAccount, "status", "Show the target and who you are there", newStatusCommand},
		{sectionAccount, "profile", "Save and choose servers and data folders", newProfileCommand},
		{sectionAccount, "token", "Create, list and revoke tokens", newTokenCommand},
		{sectionAccount, "serve", "Serve a data folder over HTTP", newServeCommand},
		{sectionAccount, "backup", "Back up a server, and restore a data folder", newBackupCommand},
		{sectionAccount, "registry", "Make a registry from any OpenAPI document", newRegistryCommand},
		{sectionAccount, "doctor", "Check the set-up, and say how to mend it", newDoctorCommand},
		{sectionOther, "completions", "Print a shell's completion script", newCompletionsCommand},
		{sectionOther, "version", "Show the version", newVersionCommand},
	}
}

// Run executes one command line and returns its exit status.
func Run(ctx context.Context, env app.Env, args []string) int {
	a := app.New(env, args)
	return report(a, a.Finish(execute(ctx, a, args)))
}

func execute(ctx context.Context, a *app.App, args []string) error {
	root := newRoot(a)
	// A nil list would make Cobra read the process's own arguments.
	root.SetArgs(append([]string{}, args...))
	if len(args) > 1 && (args[0] == cobra.ShellCompRequestCmd || args[0] == cobra.ShellCompNoDescRequestCmd) {
		// Completion is silent: with a broken registry it just offers less.
		root.SetErr(io.Discard)
		root.PersistentPreRunE = nil
		if cmd, _, err := a.Resolve(root, args[1:len(args)-1]); err == nil {
			complete.Attach(cmd)
		}
		return root.ExecuteContext(complete.With(ctx, a))
	}
	cmd, _, err := a.Resolve(root, args)
	if err != nil {
		return err
	}
	if err := a.Check(cmd); err != nil {
		return err
	}
	var helpErr error
	root.SetHelpFunc(func(cmd *cobra.Command, _ []string) { helpErr = app.Help(cmd) })
	if err := root.ExecuteContext(ctx); err != nil {
		return err
	}
	return helpErr
}

func newRoot(a *app.App) *cobra.Command {
	root := app.Group("calternal", "A command line that scripts and agents can trust with your data.")
	root.Example = `calternal --local ./my-home action notes create --title Plan --confirm
calternal --local ./my-home action notes list
calternal action notes --help`
	root.Annotations[app.HelpFooter] = exitCodeHelp
	root.SilenceErrors, root.SilenceUsage = true, true
	root.CompletionOptions.DisableDefaultCmd = true
	root.PersistentPreRunE = func(cmd *cobra.Command, _ []string) error {
		if err := a.Prepare(cmd); err != nil {
			return err
		}
		return checkColumns(a, cmd)
	}
	root.SetIn(a.Stdin)
	root.SetOut(a.Stdout)
	root.SetErr(a.Stderr)
	root.SetFlagErrorFunc(func(cmd *cobra.Command, err error) error {
		return failure.New(failure.Usage, "%w", err).WithHint("see '%s --help'", cmd.CommandPath())
	})
	a.Bind(root.PersistentFlags())
	addVersionFlag(a, root)
	app.CompleteFlag(root, "profile", func(cmd *cobra.Command, _ []string, typed string) ([]cobra.Completion, cobra.ShellCompDirective) {
		return completeProfiles(a)(cmd, nil, typed)
	})
	app.Choices(root, "format", output.CSV, output.NDJSON)
	app.CompleteFlag(root, "columns", cobra.NoFileCompletions)

	for _, section := range []string{sectionData, sectionFiles, sectionAgents, sectionAccount, sectionOther} {
		root.AddGroup(&cobra.Group{ID: section, Title: section})
	}
	a.AddMentionedFirst(root, func(mentioned bool) {
		for _, c := range commands() {
			if mentioned == a.Mentions(c.name) {
				entry := &cobra.Command{Use: c.name, Short: c.short, GroupID: c.section}
				a.AddLazy(root, entry, func() (*cobra.Command, error) { return c.build(a), nil })
			}
		}
	})
	help := newHelpCommand(a)
	root.SetHelpCommand(help)
	root.AddCommand(help)
	return root
}
