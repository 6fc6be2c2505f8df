package tags

import (
	"github.com/calternal/calternal/internal/markdown"
	"github.com/calternal/calternal/internal/server/tagging"
	"github.com/calternal/calternal/internal/server/tree"
)

const noteKind = string(tree.Note)

// Index keeps the tags that a Note's file holds. A new file with none costs no
// statement.
func Index(home *tree.Home, item tree.Item) error {
	var tags []tagging.Tag
	if item.Kind == tree.Note {
		data, err := home.Read(item.Content, markdown.MaxSize)
		if err != nil {
			return err
		}
		for _, written := range markdown.Parse(data).Tags() {
			// What cannot be a tag is only text.
			if tag, err := tagging.Parse(written); err == nil {
				tags = append(tags, tag)
			}
		}
	}
	if len(tags) == 0 && item.Revision == 1 {
		return nil
	}
	return tagging.Set(home, noteKind, item.Key, tags)
}
