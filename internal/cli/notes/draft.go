package notes

import (
	"context"
	"errors"
	"os"
	"path/filepath"

	"github.com/calternal/calternal/internal/cli/app"
	"github.com/calternal/calternal/internal/config"
	"github.com/calternal/calternal/internal/failure"
	"github.com/calternal/calternal/internal/invoke"
	"github.com/calternal/calternal/internal/registry"
)

// draft is the path of a file that only its owner can read. It is not among the
// system's temporary files, which a restart may clear.
type draft string

func newDraft(a *app.App, content []byte) (draft, error) {
	state, err := config.StateDir(a.Getenv)
	if err != nil {
		return "", err
	}
	folder, err := filepath.Abs(filepath.Join(state, "drafts"))
	if err != nil {
		return "", err
	}
	if err := os.MkdirAll(folder, 0o700); err != nil {
		return "", err
	}
	file, err := os.CreateTemp(folder, "note-*.md")
	if err != nil {
		return "", err
	}
	_, err = file.Write(content)
	if err = errors.Join(err, file.Close()); err != nil {
		draft(file.Name()).discard()
	}
	return draft(file.Name()), err
}

// discard cannot fail in a way that matters: the file is private, and not needed.
func (d draft) discard() { _ = os.Remove(string(d)) }

// settle discards the draft after a success, and names it in a failure.
func (d draft) settle(err error) error {
	if err == nil {
		d.discard()
		return nil
	}
	kept := *failure.From(err)
	kept.Message += "; your draft is kept in " + string(d)
	return &kept
}

// saving is one change of a Note: an action where one can carry it, and
// otherwise an upload of the whole file.
type saving struct {
	status string
	note   note
	// action is empty when only an upload will do.
	action string
	values registry.Values
	// file makes the Note's new content, for an upload.
	file func() ([]byte, error)
}

// whole is the file of a saving that has it already.
func whole(content []byte) func() ([]byte, error) {
	return func() ([]byte, error) { return content, nil }
}

// run saves and reports. settle hears whether the change was made before anything
// is printed, so a closed stdout is not taken for a failure to save.
func (s saving) run(ctx context.Context, a *app.App, settle func(error) error) error {
	if !fits(s.values) {
		s.action = ""
	}
	if a.DryRun && s.action != "" {
		return a.Show(ctx, s.action, s.values)
	}
	saved, err := s.save(ctx, a)
	if err = settle(err); err != nil {
		return err
	}
	return report(a, s.status, saved)
}

func (s saving) save(ctx context.Context, a *app.App) (note, error) {
	if s.action != "" {
		return invoke.Get[note](ctx, a.Session(), s.action, s.values)
	}
	content, err := s.file()
	if err != nil || a.DryRun {
		return s.note, err
	}
	if err := a.Session().WillWrite(ctx); err != nil {
		return note{}, err
	}
	// An upload reads a file, and this one cannot change under it.
	staged, err := newDraft(a, content)
	if err != nil {
		return note{}, err
	}
	defer staged.discard()
	return upload(ctx, a, s.note, string(staged), int64(len(content)))
}

// keepPiped returns the settle for text that came from source. What stdin gave
// cannot be read again, so a failure leaves it in a draft.
func keepPiped(a *app.App, source string, text []byte) func(error) error {
	return func(err error) error {
		if err == nil || source != "-" || a.DryRun {
			return err
		}
		d, keepErr := newDraft(a, text)
		if keepErr != nil {
			a.Printer().Notice("cannot keep the text in a draft: %v", keepErr)
			return err
		}
		return d.settle(err)
	}
}
