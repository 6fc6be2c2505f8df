package icsfile

import (
	"bufio"
	"context"
	"errors"
	"io"

	"github.com/calternal/calternal/internal/cli/app"
	"github.com/calternal/calternal/internal/failure"
	"github.com/calternal/calternal/internal/registry"
)

// Export writes what an action returns to the file that args names, or to stdout.
func Export(ctx context.Context, a *app.App, action string, values registry.Values, args []string) error {
	name := append(args, "-")[0]
	if name != "-" {
		if err := a.CheckFile(name); err != nil {
			return err
		}
	} else if a.Printer().Machine() {
		return failure.New(failure.Usage, "the calendar goes to stdout, which leaves no room for --json or --jq").WithHint("name a file")
	}
	response, err := a.Session().Open(ctx, action, values, nil, 0)
	if err != nil {
		return err
	}
	defer response.Body.Close()
	const begin = "BEGIN:VCALENDAR"
	body := bufio.NewReader(response.Body)
	if start, err := body.Peek(len(begin)); err != nil && !errors.Is(err, io.EOF) {
		return err
	} else if string(start) != begin {
		return failure.New(failure.Failed, "the reply is not a calendar").WithHint("a proxy may be answering in the server's place; check the address")
	}
	var size int64
	if name == "-" || !a.DryRun {
		size, err = a.CopyToFile(name, body)
	} else {
		size, err = io.Copy(io.Discard, body)
	}
	if err != nil || name == "-" {
		return err
	}
	return a.Printer().Value(struct {
		File   string `json:"file"`
		Size   int64  `json:"size"`
		DryRun bool   `json:"dry_run,omitempty"`
	}{name, size, a.DryRun}, nil)
}
