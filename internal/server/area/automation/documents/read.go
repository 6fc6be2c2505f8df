package documents

import (
	"strings"
	"unicode/utf8"

	"github.com/calternal/calternal/internal/format/markdown"
	"github.com/calternal/calternal/internal/server/api"
	"github.com/calternal/calternal/internal/server/area/automation"
)

// DocumentText is a document with the start of its text.
type DocumentText struct {
	automation.Envelope
	automation.Metadata
	Content   *string `json:"content,omitempty" doc:"The Markdown, frontmatter included"`
	Truncated bool    `json:"truncated" doc:"The text goes on past maxBytes, so do not write it back"`
}

type readInput struct {
	ID       string `path:"documentId" doc:"The document's ID" example:"n7c2kq4xw5hrb3zm"`
	MaxBytes int    `query:"maxBytes" doc:"Most bytes of text, up to 131072, which is the default"`
}

func read(c *api.Call, in *readInput) (out DocumentText, err error) {
	item, err := automation.FindDocument(c.Home, in.ID)
	if err != nil {
		return out, err
	}
	out = DocumentText{Envelope: automation.Stamp(c), Metadata: automation.DescribeDocument(c.Home, item)}
	c.Header.Set("ETag", out.Version)
	if out.Deleted {
		return out, nil
	}
	limit := automation.Clamp(in.MaxBytes, automation.MaxContent, automation.MaxContent)
	// UTF-16 takes up to twice the bytes. The rest is for a byte order mark,
	// and keeps a character that this cuts in two beyond the limit.
	data, err := c.Home.Read(item, int64(2*limit+2*utf8.UTFMax))
	if err != nil {
		return out, err
	}
	text := strings.ToValidUTF8(markdown.Parse(data).Text(), string(utf8.RuneError))
	out.Truncated = len(text) > limit || item.Content.Size > int64(len(data))
	out.Content = new(strings.ToValidUTF8(text[:min(limit, len(text))], ""))
	return out, nil
}
