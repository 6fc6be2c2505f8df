package registry

import (
	"bufio"
	"io"
	"os"
	"strings"
	"sync"

	"github.com/tidwall/gjson"

	"github.com/calternal/calternal/internal/format/textfile"
)

const maxFile = 64 << 20

// Open opens a registry file. Of one that is as Encode wrote it, it reads only
// the index, and then each entry that is asked for. It holds no file open.
func Open(path string) (*Registry, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer func() { _ = file.Close() }()
	if parts, intact := splitFile(file); intact {
		return &Registry{sections: parts, sha256: sync.OnceValue(func() string {
			data, _ := os.ReadFile(path) // A file that has gone matches no server's hash.
			return hash(string(data))
		})}, nil
	}
	data, err := textfile.Read(file, maxFile)
	if err != nil {
		return nil, err
	}
	return Parse(string(data))
}

// splitFile is split by positioned reads, which leave the file at its start.
func splitFile(file *os.File) (sections, bool) {
	info, err := file.Stat()
	if err != nil || !info.Mode().IsRegular() {
		return sections{}, false
	}
	reader := bufio.NewReaderSize(io.NewSectionReader(file, 0, info.Size()), 16<<10)
	first, err := reader.ReadSlice('\n')
	line := string(first)
	size := gjson.Get(line, "layout.index").Int()
	if err != nil || size <= 0 || size > min(info.Size(), maxFile) {
		return sections{}, false
	}
	var index strings.Builder
	index.Grow(int(size))
	if _, err := io.CopyN(&index, reader, size); err != nil {
		return sections{}, false
	}
	start := int64(len(line)) + size
	parts := sections{index: index.String(), entries: io.NewSectionReader(reopened(file.Name()), start, info.Size()-start)}
	return parts, head(parts.index, parts.entries.Size()) == line
}

// reopened is a file that is open only during a read, so that Windows lets an
// import replace it.
type reopened string

func (path reopened) ReadAt(into []byte, at int64) (int, error) {
	file, err := os.Open(string(path))
	if err != nil {
		return 0, err
	}
	defer func() { _ = file.Close() }()
	return file.ReadAt(into, at)
}
