package backup_test

import (
	"bytes"
	"io/fs"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/calternal/calternal/internal/cli"
	"github.com/calternal/calternal/internal/cli/app"
)

// machine runs commands in an empty working folder.
type machine struct {
	t   *testing.T
	env map[string]string
}

type result struct {
	code           int
	stdout, stderr string
}

func newMachine(t *testing.T) machine {
	t.Chdir(t.TempDir())
	return machine{t, map[string]string{"CALTERNAL_CONFIG_DIR": t.TempDir(), "CALTERNAL_STATE_DIR": t.TempDir()}}
}

func (m machine) try(line string) result {
	var stdout, stderr strings.Builder
	env := app.Env{Stdin: strings.NewReader(""), Stdout: &stdout, Stderr: &stderr, Getenv: func(name string) string { return m.env[name] }}
	code := cli.Run(m.t.Context(), env, strings.Fields(line))
	return result{code, stdout.String(), stderr.String()}
}

// exits requires an exit status, and that stderr says each of says. It returns stdout.
func (m machine) exits(code int, line string, says ...string) string {
	m.t.Helper()
	r := m.try(line)
	if r.code != code {
		m.t.Fatalf("%s: exit status %d, want %d\n%.500s%s", line, r.code, code, r.stdout, r.stderr)
	}
	for _, text := range says {
		if !strings.Contains(r.stderr, text) {
			m.t.Errorf("%s does not say %q:\n%s", line, text, r.stderr)
		}
	}
	return strings.TrimSpace(r.stdout)
}

func (m machine) run(line string) string {
	m.t.Helper()
	return m.exits(0, line)
}

func (m machine) must(err error) {
	m.t.Helper()
	if err != nil {
		m.t.Fatal(err)
	}
}

func (m machine) read(name string) []byte {
	m.t.Helper()
	data, err := os.ReadFile(name)
	m.must(err)
	return data
}

// put stores data at a path of the data folder home, in place of what is there.
func (m machine) put(path string, data []byte) {
	m.t.Helper()
	m.must(os.WriteFile("upload", data, 0o600))
	m.run("--local home put upload " + path + " --confirm")
}

func (m machine) wantFile(home, path string, want []byte) {
	m.t.Helper()
	if got := m.try("--local " + home + " cat " + path); got.stdout != string(want) || got.code != 0 {
		m.t.Errorf("%s in %s is not what was stored: %s", path, home, got.stderr)
	}
}

func (m machine) flip(name string, offset int, bit uint) {
	m.t.Helper()
	data := m.read(name)
	data[offset] ^= 1 << bit
	m.must(os.WriteFile(name, data, 0o600))
}

// files lists the files below dir that are not empty.
func (m machine) files(dir string) (names []string) {
	m.must(filepath.WalkDir(dir, func(name string, entry fs.DirEntry, err error) error {
		if err == nil && !entry.IsDir() && entry.Name() != "reserve" && len(m.read(name)) > 0 {
			names = append(names, name)
		}
		return err
	}))
	return names
}

func (m machine) copyDir(from, to string) {
	m.must(os.RemoveAll(to))
	for _, name := range m.files(from) {
		copied := to + strings.TrimPrefix(name, from)
		m.must(os.MkdirAll(filepath.Dir(copied), 0o700))
		m.must(os.WriteFile(copied, m.read(name), 0o600))
	}
}

// holding returns the one file below dir that holds data.
func (m machine) holding(dir string, data []byte) string {
	m.t.Helper()
	for _, name := range m.files(dir) {
		if bytes.Contains(m.read(name), data) {
			return name
		}
	}
	m.t.Fatalf("nothing in %s holds %.20q", dir, data)
	return ""
}

func noise(seed byte, size int) []byte {
	data := make([]byte, size)
	_, _ = rand.NewChaCha8([32]byte{seed}).Read(data)
	return data
}
