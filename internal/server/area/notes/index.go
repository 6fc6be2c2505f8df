package notes

import (
	"github.com/calternal/calternal/internal/format/markdown"
	"github.com/calternal/calternal/internal/server/storage/tree"
)

// maxHeadBytes is enough of a file to hold the largest frontmatter, in UTF-16 too.
const maxHeadBytes = 1 << 20

// frontmatter is a Note's properties, or why they could not be read.
type frontmatter struct {
	properties Properties
	problem    string
}

var head = &tree.Derived[frontmatter]{Limit: maxHeadBytes, From: func(data []byte) (f frontmatter) {
	f.properties, f.problem = readProperties(markdown.Parse(data))
	return f
}}

// indexFile keeps each Note's properties beside it, for lists.
func indexFile(home *tree.Home, item tree.Item) error {
	if item.Kind == tree.Note {
		front, err := head.Of(home, item)
		if err != nil {
			return err
		}
		if text := string(front.properties.RawMessage); text != "{}" {
			return home.Tx.Exec("REPLACE INTO note_properties (item, properties) VALUES (?, ?)", item.Key, text)
		}
	}
	if item.Revision == 1 {
		return nil
	}
	return home.Tx.Exec("DELETE FROM note_properties WHERE item = ?", item.Key)
}
