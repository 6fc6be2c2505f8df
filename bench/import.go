package main

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
)

const gitHubDocument = "@octokit/openapi/generated/api.github.com.json"

// importing measures the import of GitHub's document, and what its registry costs a command.
func importing(ctx context.Context, b *bench) ([]row, error) {
	document, err := filepath.Abs(filepath.Join(os.Getenv("NODE_PATH"), gitHubDocument))
	if err == nil {
		_, err = os.Stat(document)
	}
	if err != nil {
		return nil, fmt.Errorf("%w; install @octokit/openapi, and set NODE_PATH to its node_modules", err)
	}
	file := b.Path("github.json")
	ours := b.calternal("skipped: 0", "registry", "import", document, "--output", file)
	jq := &command{args: []string{"jq", "-c", ".", document}, want: `"openapi"`}
	if err := b.measureSlow(ctx, 9, ours, jq); err != nil {
		return nil, err
	}

	r, noteID, err := b.serveNotes(ctx, 1)
	if err != nil {
		return nil, err
	}
	defer r.stop()
	// With one of our routes added, both registries make the same request of the same server.
	const route = `.paths["/api/v1/notes/{id}"] = {get: {operationId: "notes/get", tags: ["notes"], responses: {"200": {content: {"application/json": {}}}}}}`
	extended, _, err := b.run(ctx, &command{args: []string{"jq", "-c", route, document}})
	if err != nil {
		return nil, err
	}
	source := b.Path("extended.json")
	if err := os.WriteFile(source, []byte(extended), 0o600); err != nil {
		return nil, err
	}
	if _, _, err := b.run(ctx, b.calternal("", "registry", "import", source, "--output", file)); err != nil {
		return nil, err
	}
	var (
		help        = b.calternal("--title", "--registry", file, "action", "issues", "create", "--help")
		complete    = b.calternal("--title", "__complete", "--registry", file, "action", "issues", "create", "--ti")
		get         = r.signIn(b.calternal(noteText, "--registry", file, "action", "notes", "get", noteID, "--json"))
		ownHelp     = b.calternal("--title", "action", "notes", "create", "--help")
		ownComplete = b.calternal("--title", "__complete", "action", "notes", "create", "--ti")
		ownGet      = r.signIn(b.calternal(noteText, "action", "notes", "get", noteID, "--json"))
	)
	if err := b.measure(ctx, help, complete, get, ownHelp, ownComplete, ownGet); err != nil {
		return nil, err
	}
	return []row{
		within("Help, GitHub's registry", help, "embedded", ownHelp, 1.25),
		within("Completion, GitHub's registry", complete, "embedded", ownComplete, 1.25),
		within("GET, GitHub's registry", get, "embedded", ownGet, 1.25),
		within(fmt.Sprintf("Import GitHub's document (%d runs)", ours.runs), ours, "`jq -c .`", jq, 1.5),
		memoryWithin("Import", ours, "`jq -c .`", jq, 150),
	}, nil
}
