package target

import (
	"context"
	"errors"
	"maps"
	"net/http"
	"path/filepath"
	"strings"

	"github.com/calternal/calternal/internal/config"
	"github.com/calternal/calternal/internal/failure"
	"github.com/calternal/calternal/internal/format/textfile"
)

const maxHeaderFile = 64 << 10

// headerFiles returns the absolute path of each --header @FILE.
func (r *Resolver) headerFiles() ([]string, error) {
	var files []string
	for _, header := range r.flags.Headers {
		if path, ok := strings.CutPrefix(header, "@"); ok {
			absolute, err := filepath.Abs(path)
			if err != nil {
				return nil, err
			}
			files = append(files, absolute)
		}
	}
	return files, nil
}

// givenHeaders returns each --header 'Name: value'.
func (r *Resolver) givenHeaders() []string {
	var lines []string
	for _, header := range r.flags.Headers {
		if !strings.HasPrefix(header, "@") {
			lines = append(lines, header)
		}
	}
	return lines
}

// headers gathers a target's extra headers. One that the flags give hides a
// saved one of the same name.
func (r *Resolver) headers(ctx context.Context, target *Target) (http.Header, error) {
	files, err := r.headerFiles()
	if err != nil {
		return nil, err
	}
	given, err := readHeaderFiles(files)
	if err != nil {
		return nil, err
	}
	for _, line := range r.givenHeaders() {
		if !addHeader(given, line) {
			// The line is not repeated, because it may hold a secret.
			return nil, failure.New(failure.Usage, "--header is not of the form 'Name: value'").
				WithHint("write --header 'X-Team: garden', or --header @FILE with one header on each line")
		}
	}
	headers, err := r.savedHeaders(ctx, target)
	if err != nil {
		return nil, err
	}
	maps.Copy(headers, given)
	return headers, nil
}

func (r *Resolver) savedHeaders(ctx context.Context, target *Target) (http.Header, error) {
	headers, err := readHeaderFiles(target.HeaderFiles)
	if err != nil || target.Headers.IsZero() {
		return headers, err
	}
	where := r.Store().Describe(target.Headers.Store)
	text, err := r.Store().Secret(ctx, target.Server, target.Headers)
	if errors.Is(err, config.ErrNoSecret) {
		err = failure.New(failure.Unauthenticated, "the extra headers of profile %q are not in %s", target.Name, where).
			WithHint("run 'calternal login' with --header to save them again")
	}
	if err != nil {
		return nil, err
	}
	return headers, addHeaders(headers, text, where)
}

func readHeaderFiles(paths []string) (http.Header, error) {
	headers := http.Header{}
	for _, path := range paths {
		text, err := textfile.ReadFile(path, maxHeaderFile)
		if err != nil {
			return nil, failure.New(failure.Usage, "cannot read extra headers: %w", err).
				WithHint("give --header @FILE with a text file of at most 64 KiB")
		}
		if err := addHeaders(headers, string(text), path); err != nil {
			return nil, err
		}
	}
	return headers, nil
}

// addHeaders reads one header from each line that is not blank or a comment.
func addHeaders(headers http.Header, text, source string) error {
	for i, line := range strings.Split(text, "\n") {
		line = strings.TrimSpace(line)
		if line != "" && line[0] != '#' && !addHeader(headers, line) {
			return failure.New(failure.Usage, "%s: line %d is not a header", source, i+1).
				WithHint("write one 'Name: value' on each line")
		}
	}
	return nil
}

func addHeader(headers http.Header, line string) bool {
	name, value, ok := strings.Cut(line, ":")
	if !ok || name == "" || name[0] == '#' || strings.ContainsFunc(name, invisible) || strings.ContainsAny(value, "\r\n") {
		return false
	}
	headers.Add(name, strings.TrimSpace(value))
	return true
}

// invisible reports whether r is anything but visible ASCII.
func invisible(r rune) bool { return r <= ' ' || r > '~' }
