package mail

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"net/http"
	"os"
	"path/filepath"

	"github.com/calternal/calternal/internal/cli/app"
	"github.com/calternal/calternal/internal/disk/atomicfile"
	"github.com/calternal/calternal/internal/failure"
	"github.com/calternal/calternal/internal/registry"
)

func exists(path string) bool {
	_, err := os.Lstat(path)
	return err == nil
}

// checkName refuses a link even with --confirm, since a sender chose the name.
func checkName(path string, replace bool) error {
	info, err := os.Lstat(path)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return nil
	case err != nil:
		return failure.New(failure.Usage, "cannot write %q: %w", path, err).WithHint("name a folder that you can write to")
	case !info.Mode().IsRegular():
		return failure.New(failure.Conflict, "%q exists, and is not a regular file", path).WithHint("choose another folder")
	case !replace:
		return errExists(path)
	}
	return nil
}

func errExists(path string) error {
	return failure.New(failure.ConfirmationRequired, "%q exists", path).WithHint("add --confirm to replace it, or choose another folder")
}

// writeFile makes a private file that appears whole or not at all. It never
// follows a link at path.
func writeFile(path string, replace bool, fill func(*os.File) error) error {
	if err := os.MkdirAll(filepath.Dir(path), 0o777); err != nil {
		return err
	}
	return atomicfile.Stream(path, fill, func(temp, path string) error {
		if !replace {
			// Unlike a rename, a link fails if the name has been taken meanwhile.
			if os.Link(temp, path) == nil {
				return nil
			}
			// Otherwise the file system has no links.
			if exists(path) {
				return errExists(path)
			}
		}
		return os.Rename(temp, path)
	})
}

// download streams a part, or with none the raw message. After a cut it asks for
// the rest, for as long as each attempt gets further.
func download(ctx context.Context, a *app.App, id, part string, to io.Writer) error {
	action, values := "download_mail_message", registry.Values{"id": id}
	if part != "" {
		action, values["part"] = "download_mail_attachment", part
	}
	for offset := int64(0); ; {
		response, err := a.Session().Open(ctx, action, values, nil, 0)
		if err != nil {
			return err
		}
		var start int64
		_, _ = fmt.Sscanf(response.Header.Get("Content-Range"), "bytes %d-", &start) // without one, it is 0
		if start != offset || offset == 0 && response.StatusCode != http.StatusOK {
			response.Body.Close()
			return failure.New(failure.Unavailable, "the download was cut, and the server did not send the rest").WithHint("try again")
		}
		source := &errorTrackingReader{Reader: response.Body}
		copied, err := io.Copy(to, source)
		response.Body.Close()
		if err == nil || !source.failed || copied == 0 || ctx.Err() != nil {
			return err
		}
		offset += copied
		values["Range"], values["If-Range"] = fmt.Sprintf("bytes=%d-", offset), response.Header.Get("ETag")
	}
}

// errorTrackingReader tells a failure to read from a failure to write.
type errorTrackingReader struct {
	io.Reader
	failed bool
}

func (r *errorTrackingReader) Read(p []byte) (int, error) {
	n, err := r.Reader.Read(p)
	r.failed = err != nil && !errors.Is(err, io.EOF)
	return n, err
}
