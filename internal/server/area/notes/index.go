package notes

import (
	"github.com/calternal/calternal/internal/format/markdown"
	"github.com/calternal/calternal/internal/server/storage/tree"
)

// maxHeadBytes is enough of a file to hold the largest frontmatter, in UTF-16 too.
const maxHeadBytes = 1 << 20

func frontmatter(home *tree.Home, item tree.Item) (properties Properties, problem string, err error) {
	data, err := home.Read(item.Content, maxHeadBytes)
	if err != nil {
		return Properties{}, "", err
	}
	properties, problem = readProperties(markdown.Parse(data))
	return properties, problem, nil
}

// indexFile keeps each Note's properties beside it, for lists.
func indexFile(home *tree.Home, item tree.Item) error {
	if item.Kind == tree.Note {
		properties, _, err := frontmatter(home, item)
		if err != nil {
			return err
		}
		if text := string(properties.RawMessage); text != "{}" {
			return home.Tx.Exec("REPLACE INTO note_properties (item, properties) VALUES (?, ?)", item.Key, text)
		}
	}
	if item.Revision == 1 {
		return nil
	}
	return home.Tx.Exec("DELETE FROM note_properties WHERE item = ?", item.Key)
}
