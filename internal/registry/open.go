package registry

import (
	"bufio"
	"crypto/sha256"
	"encoding/hex"
	"hash/crc32"
	"io"
	"os"
	"strings"
	"sync"

	"github.com/tidwall/gjson"

	"github.com/calternal/calternal/contracts"
	"github.com/calternal/calternal/internal/format/textfile"
)

const maxFile = 64 << 20

// Embedded opens the registry of this build's own server.
func Embedded() (*Registry, error) { return Parse(contracts.Actions) }

// Open opens a registry file. If the file is as Encode wrote it, Open reads only
// the index, and each entry is read when it is asked for.
func Open(path string) (*Registry, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer func() { _ = file.Close() }()
	if info, err := file.Stat(); err == nil && info.Mode().IsRegular() {
		if r := readIndex(fileAt(path), info.Size()); r != nil {
			r.sha256 = sync.OnceValue(func() string {
				data, _ := os.ReadFile(path) // The hash of a deleted file matches no server's.
				return hash(string(data))
			})
			return r, nil
		}
	}
	data, err := textfile.Read(file, maxFile)
	if err != nil {
		return nil, err
	}
	return Parse(string(data))
}

// Parse opens a registry that is in memory.
func Parse(data string) (*Registry, error) {
	r := readIndex(strings.NewReader(data), int64(len(data)))
	if r == nil {
		encoded, err := reencode(data)
		if err != nil {
			return nil, err
		}
		r = readIndex(strings.NewReader(encoded), int64(len(encoded)))
	}
	r.sha256 = sync.OnceValue(func() string { return hash(data) })
	return r, nil
}

// readIndex reads a file's header and index. It returns nil if the header does not
// match the file, which has then been edited or reformatted and has stale offsets.
func readIndex(file io.ReaderAt, size int64) *Registry {
	line, err := bufio.NewReader(io.NewSectionReader(file, 0, size)).ReadSlice('\n')
	version, indexSize := int(gjson.GetBytes(line, "version").Int()), gjson.GetBytes(line, "layout.index").Int()
	if err != nil || version < 1 || version > Version || indexSize <= 0 || indexSize > size {
		return nil
	}
	index, start := make([]byte, indexSize), int64(len(line))+indexSize
	if _, err := file.ReadAt(index, int64(len(line))); err != nil || string(line) != header(version, len(index), size-start, crc32.ChecksumIEEE(index)) {
		return nil
	}
	r := &Registry{index: index, entries: io.NewSectionReader(file, start, size-start)}
	r.offsets = sync.OnceValue(func() map[string]gjson.Result { return gjson.GetBytes(index, "offsets").Map() })
	r.gateways, r.flats = sync.OnceValues(r.findGateways), sync.OnceValues(r.readFlats)
	return r
}

// fileAt opens its path for each read, because Windows does not let an import
// replace a file that is held open.
type fileAt string

func (path fileAt) ReadAt(into []byte, offset int64) (int, error) {
	file, err := os.Open(string(path))
	if err != nil {
		return 0, err
	}
	defer func() { _ = file.Close() }()
	return file.ReadAt(into, offset)
}

func hash(data string) string {
	sum := sha256.Sum256([]byte(data))
	return hex.EncodeToString(sum[:])
}
