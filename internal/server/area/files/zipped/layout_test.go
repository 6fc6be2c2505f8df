package zipped

import (
	"archive/zip"
	"bytes"
	"encoding/binary"
	"fmt"
	"hash/crc32"
	"io"
	"math"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/calternal/calternal/internal/server/storage/tree"
	"github.com/calternal/calternal/internal/testkit/proctest"
)

// fixture is an archive over content that is made up, and may be far larger
// than memory. It counts what is read of it.
type fixture struct {
	Archive
	data map[string][]byte
	read int64
}

func (f *fixture) add(name string, data []byte) {
	e := entry{name: name, modifiedNS: time.Date(2026, 5, 4, 3, 2, 1, 0, time.UTC).UnixNano()}
	e.content.Hash, e.content.Size = name, int64(len(data))
	e.content.CRC32, e.content.CRC32C = crc32.ChecksumIEEE(data), crc32.Checksum(data, crc32.MakeTable(crc32.Castagnoli))
	if f.data == nil {
		f.data = map[string][]byte{}
	}
	f.entries, f.data[name] = append(f.entries, e), data
}

// addZeros adds a file of zeros.
func (f *fixture) addZeros(name string, size int64, crc uint32) {
	f.add(name, nil)
	content := &f.entries[len(f.entries)-1].content
	content.Size, content.CRC32 = size, crc
}

type source struct {
	*fixture
	data []byte
}

func (s source) ReadAt(p []byte, at int64) (int, error) {
	clear(p)
	copy(p, s.data[min(at, int64(len(s.data))):])
	s.read += int64(len(p))
	return len(p), nil
}

type section struct{ *io.SectionReader }

func (section) Close() error { return nil }

func (f *fixture) open(e *entry) (io.ReadSeekCloser, error) {
	content := e.content
	return section{io.NewSectionReader(source{f, f.data[content.Hash]}, 0, content.Size)}, nil
}

// ReadAt reads one window.
func (f *fixture) ReadAt(p []byte, at int64) (int, error) {
	var out bytes.Buffer
	if err := f.write(&out, at, at+int64(len(p)), f.open); err != nil {
		return 0, err
	}
	return io.ReadFull(&out, p)
}

func (f *fixture) whole(t *testing.T) []byte {
	t.Helper()
	var out bytes.Buffer
	check(t, f.write(&out, 0, math.MaxInt64, f.open))
	return out.Bytes()
}

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func contentOf(t *testing.T, file *zip.File) []byte {
	t.Helper()
	reader, err := file.Open()
	check(t, err)
	defer reader.Close()
	data, err := io.ReadAll(reader)
	check(t, err)
	return data
}

// unzip runs Info-ZIP's unzip on the archive.
func (f *fixture) unzip(t *testing.T, flag string) string {
	t.Helper()
	proctest.Require(t, "unzip")
	file, err := os.Create(filepath.Join(t.TempDir(), "a.zip"))
	check(t, err)
	check(t, f.write(sparseWriter{file}, 0, math.MaxInt64, f.open))
	check(t, file.Close())
	cmd := exec.CommandContext(t.Context(), "unzip", flag, file.Name())
	cmd.Dir, cmd.Env = filepath.Dir(file.Name()), append(os.Environ(), "LC_ALL=C.UTF-8")
	if out, err := cmd.CombinedOutput(); err != nil || strings.Contains(string(out), "warning") {
		t.Fatalf("unzip %s: %v: %.2000s", flag, err, out)
	}
	return cmd.Dir
}

// sparseWriter writes zeros as holes, so that gigabytes take no disk space.
type sparseWriter struct{ file *os.File }

func (s sparseWriter) Write(p []byte) (int, error) {
	if len(p) < 8<<10 || bytes.Count(p, []byte{0}) < len(p) {
		return s.file.Write(p)
	}
	_, err := s.file.Seek(int64(len(p)), io.SeekCurrent)
	return len(p), err
}

func TestAnyWindowsJoinIntoTheWhole(t *testing.T) {
	seed := rand.NewChaCha8([32]byte{3})
	random := rand.New(seed)
	for range 30 {
		var f fixture
		f.add("é/", nil)
		var contentBytes int64
		for i := range random.IntN(8) {
			data := make([]byte, random.IntN(1<<random.IntN(20)))
			_, _ = seed.Read(data)
			f.add(fmt.Sprint("é/写真 ", i), data)
			contentBytes += int64(len(data))
		}
		whole := f.whole(t)
		measured, err := f.summarize()
		check(t, err)
		if want := (summary{int64(len(whole)), crc32.Checksum(whole, crc32.MakeTable(crc32.Castagnoli))}); measured != want {
			t.Fatalf("measured %v, want %v", measured, want)
		}

		var joined bytes.Buffer
		for f.read = 0; joined.Len() < len(whole); {
			at := int64(joined.Len())
			check(t, f.write(&joined, at, at+1+random.Int64N(1<<random.IntN(19)), f.open))
		}
		if !bytes.Equal(joined.Bytes(), whole) || f.read != contentBytes {
			t.Fatalf("the windows differ from the whole, or read %d bytes of %d", f.read, contentBytes)
		}
		reader, err := zip.NewReader(bytes.NewReader(whole), int64(len(whole)))
		check(t, err)
		for i, e := range f.entries {
			if file := reader.File[i]; file.Name != e.name || file.NonUTF8 || !bytes.Equal(contentOf(t, file), f.data[e.name]) {
				t.Fatalf("entry %q came back wrong", e.name)
			}
		}
	}
}

func TestUnzipRestoresNamesFoldersAndTimes(t *testing.T) {
	var f fixture
	f.add("Été/", nil)
	f.add("Été/empty/", nil)
	f.add("Été/写真.txt", []byte("text"))
	dir := f.unzip(t, "-q")
	for _, e := range f.entries {
		info, err := os.Stat(filepath.Join(dir, e.name))
		check(t, err)
		if info.IsDir() != strings.HasSuffix(e.name, "/") || info.ModTime().UnixNano() != e.modifiedNS {
			t.Errorf("%s is %v from %v", e.name, info.Mode(), info.ModTime())
		}
	}
}

func TestTimesOutOfRangeDoNotWrap(t *testing.T) {
	for year, want := range map[int]int{1960: 1970, 1975: 1975, 2050: 2050, 2200: 2106} {
		var f fixture
		f.add("a", nil)
		f.entries[0].modifiedNS = time.Date(year, 6, 1, 0, 0, 0, 0, time.UTC).UnixNano()
		whole := f.whole(t)
		reader, err := zip.NewReader(bytes.NewReader(whole), int64(len(whole)))
		check(t, err)
		if got := reader.File[0].Modified.UTC().Year(); got != want {
			t.Errorf("%d became %d, want %d", year, got, want)
		}
	}
}

func TestLateWindowOfAHugeArchiveReadsOnlyItself(t *testing.T) {
	const huge = 50 << 30
	var f fixture
	f.addZeros("video", huge, 0)
	f.add("after", []byte("past 4 GiB"))
	measured, err := f.summarize()
	check(t, err)
	reader, err := zip.NewReader(&f, measured.size)
	check(t, err)
	if size, text := reader.File[0].UncompressedSize64, contentOf(t, reader.File[1]); size != huge || string(text) != "past 4 GiB" || f.read > 1<<16 {
		t.Errorf("got a size of %d and %q, by reading %d bytes", size, text, f.read)
	}

	// A reader that streams has only the local header to learn the size from.
	const extraAt = 30 + len("video")
	local := make([]byte, extraAt+20)
	_, err = f.ReadAt(local, 0)
	check(t, err)
	if le := binary.LittleEndian; le.Uint16(local[extraAt:]) != extraZip64 || le.Uint64(local[extraAt+4:]) != huge {
		t.Errorf("the local header has no Zip64 size: %x", local)
	}
}

func TestUnzipReadsZip64(t *testing.T) {
	if os.Getenv("CALTERNAL_TEST_LARGE") == "" {
		t.Skip("set CALTERNAL_TEST_LARGE=1 to check an archive of over 4 GiB and 65,535 entries")
	}
	const blocks = 4097
	block, digest := make([]byte, 1<<20), crc32.NewIEEE()
	for range blocks {
		digest.Write(block)
	}
	var f fixture
	f.addZeros("video", blocks<<20, digest.Sum32())
	for i := range 66_000 {
		f.add(fmt.Sprint(i), fmt.Append(nil, i))
	}
	reader, err := zip.OpenReader(filepath.Join(f.unzip(t, "-tq"), "a.zip"))
	check(t, err)
	defer reader.Close()
	if len(reader.File) != 66_001 || string(contentOf(t, reader.File[66_000])) != "65999" {
		t.Errorf("archive/zip finds %d entries, or a wrong last one", len(reader.File))
	}
}

func TestOutermostIsNotFooledBySiblings(t *testing.T) {
	got := outermost([]tree.Path{"a/b", "a b", "a", "a.md", "ab", "a", "a b/c"})
	if want := []tree.Path{"a b", "a.md", "a", "ab"}; !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}
