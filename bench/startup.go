package main

import (
	"context"
	"fmt"
	"strings"

	"github.com/dustin/go-humanize"
)

const (
	smallHome  = 100 // Notes
	startupMiB = 24  // the most memory that a short command may take
)

// startup measures the commands whose cost is mostly that of starting the program.
func startup(ctx context.Context, b *bench) ([]row, error) {
	small, err := b.seedNotes(ctx, smallHome)
	if err != nil {
		return nil, err
	}
	large, err := b.seedNotes(ctx, b.notes)
	if err != nil {
		return nil, err
	}
	// The server has a Home of its own: holding one open would spare --local some of its work.
	r, noteID, err := b.serveNotes(ctx, smallHome)
	if err != nil {
		return nil, err
	}
	defer r.stop()

	localGet := func(h home) *command {
		return b.calternal(noteText, "--local", h.dir, "action", "notes", "get", h.noteID, "--json")
	}
	localList := func(h home) *command {
		return b.calternal(`"title"`, "--local", h.dir, "action", "notes", "list", "--limit", "20", "--json")
	}
	noteURL := r.url + "/api/v1/notes/" + noteID
	var (
		help     = b.calternal("--title", "action", "notes", "create", "--help")
		complete = b.calternal("--title", "__complete", "action", "notes", "create", "--ti")
		dryRun   = r.signIn(b.calternal("/api/v1/notes", "action", "notes", "create", "--title", "Plan", "--dry-run", "--json"))
		get      = r.signIn(b.calternal(noteText, "action", "notes", "get", noteID, "--json"))

		getSmall, getLarge   = localGet(small), localGet(large)
		listSmall, listLarge = localList(small), localList(large)

		ghHelp     = gh(r, "--title", "issue", "create", "--help")
		ghComplete = gh(r, "--title", "__complete", "issue", "create", "--ti")
		ghGet      = gh(r, noteText, "api", "--header", r.authorization(), noteURL)
		curlGet    = &command{args: []string{"curl", "--silent", "--fail", "--header", r.authorization(), noteURL}, want: noteText}
	)
	err = b.measure(ctx, help, complete, dryRun, get, getSmall, getLarge, listSmall, listLarge, ghHelp, ghComplete, ghGet, curlGet)
	if err != nil {
		return nil, err
	}

	inSmall, inLarge := fmt.Sprintf("%d Notes", smallHome), humanize.Comma(int64(b.notes))+" Notes"
	return []row{
		faster("Help", help, "gh help", ghHelp, 10),
		faster("Completion", complete, "gh completion", ghComplete, 10),
		// gh has no dry run that stays off the network; its help is the least that one could cost.
		faster("Dry run", dryRun, "gh help", ghHelp, 10),
		faster("GET", get, "gh GET", ghGet, 10),
		within("GET", get, "curl GET", curlGet, 1),
		faster("`--local` get, "+inSmall, getSmall, "gh GET", ghGet, 4),
		within("`--local` get, "+inLarge, getLarge, inSmall, getSmall, 1.15),
		within("`--local` list of 20, "+inLarge, listLarge, inSmall, listSmall, 1.15),
		memoryWithin("Help", help, "gh help", ghHelp, startupMiB),
		memoryWithin("Completion", complete, "gh completion", ghComplete, startupMiB),
		memoryWithin("Dry run", dryRun, "gh help", ghHelp, startupMiB),
		memoryWithin("GET", get, "gh GET", ghGet, startupMiB),
	}, nil
}

// gh is a command for the GitHub CLI that knows only the loopback server. Tokens in the
// environment keep it away from the keyring, as calternal's does.
func gh(r *remote, want string, args ...string) *command {
	return &command{args: append([]string{"gh"}, args...), want: want, env: []string{
		"GH_HOST=" + strings.TrimPrefix(r.url, "http://"),
		"GH_TOKEN=unused",
		"GH_ENTERPRISE_TOKEN=unused",
		"GH_TELEMETRY=false",
		"GH_NO_UPDATE_NOTIFIER=1",
		"GH_NO_EXTENSION_UPDATE_NOTIFIER=1",
	}}
}
