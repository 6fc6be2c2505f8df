package files

import (
	"bytes"
	"errors"
	"strconv"

	"github.com/calternal/calternal/internal/format/textfile"
	"github.com/calternal/calternal/internal/server/api"
	"github.com/calternal/calternal/internal/server/fault"
	"github.com/calternal/calternal/internal/server/storage/memory"
)

const (
	textType = "text/plain; charset=utf-8"
	// maxText bounds what is held in memory, since text is checked before it is sent.
	maxText = 4 << 20
)

func readText(x *api.Exchange, in *ByVersion) error {
	file, err := in.open(x)
	if err != nil {
		return err
	}
	defer file.Reader.Close()
	if err := memory.Need(x.Request.Context(), 4*min(file.Size, maxText)); err != nil {
		return err
	}
	const asBytes = "'calternal cat' and 'calternal action files download' give its bytes"
	text, err := textfile.Read(file.Reader, maxText)
	switch {
	case errors.Is(err, textfile.ErrTooLarge):
		return fault.New(fault.TooLarge, "too_large", "%q is over the limit of %d MiB for text", file.Path, maxText>>20).Hint(asBytes)
	case errors.Is(err, textfile.ErrNotText), bytes.IndexByte(text, 0) >= 0:
		return fault.New(fault.Invalid, "not_text", "%q is not text in UTF-8 or UTF-16", file.Path).Hint(asBytes)
	case err != nil:
		return err
	}
	memory.Keep(x.Request.Context(), int64(cap(text)))
	x.Writer.Header().Set("ETag", file.ETag)
	x.Writer.Header().Set("Content-Length", strconv.Itoa(len(text)))
	_, err = x.Attachment(file.Name, textType).Write(text)
	return err
}
