package main

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"math/rand/v2"
	"os"
	"path/filepath"
)

// payloadName is what a payload is called on both sides.
const payloadName = "payload"

// A payload is a file or a folder to move.
type payload struct {
	path   string
	folder bool
	size   int64 // of each file
	// sums has each file's SHA-256 by its path, which begins with payloadName.
	sums map[string]string
}

// newPayload writes count files of noise, 100 to a folder; a single one is the payload itself.
func (b *bench) newPayload(count int, size int64) (*payload, error) {
	dir, err := os.MkdirTemp(b.homes, "source-")
	if err != nil {
		return nil, err
	}
	p := &payload{path: filepath.Join(dir, payloadName), folder: count > 1, size: size}
	noise := rand.NewChaCha8([32]byte{})
	for i := range count {
		path := p.path
		if p.folder {
			path = filepath.Join(path, fmt.Sprintf("%03d", i/100), fmt.Sprintf("%05d.bin", i))
		}
		if err := writeFile(path, io.LimitReader(noise, size)); err != nil {
			return nil, err
		}
	}
	p.sums, err = sumFiles(dir)
	return p, err
}

// grow adds a hole to a single file, which makes it large without using memory.
func (p *payload) grow(size int64) (err error) {
	if err := os.Truncate(p.path, size); err != nil {
		return err
	}
	p.size = size
	p.sums, err = sumFiles(filepath.Dir(p.path))
	return err
}

// args is the command line of put or get.
func (p *payload) args(verb, from, to string) []string {
	if p.folder {
		return []string{verb, "-r", from, to}
	}
	return []string{verb, from, to}
}

// matches requires exactly the payload's files.
func (p *payload) matches(got map[string]string) error {
	for name, want := range p.sums {
		if got[name] != want {
			return fmt.Errorf("the copy of %s has the SHA-256 %q, not %s", name, got[name], want)
		}
	}
	if len(got) != len(p.sums) {
		return fmt.Errorf("the copy has %d files, not %d", len(got), len(p.sums))
	}
	return nil
}

// takeFrom verifies the copy in dir and removes dir.
func (p *payload) takeFrom(dir string) error {
	got, err := sumFiles(dir)
	return errors.Join(err, p.matches(got), os.RemoveAll(dir))
}

func sumFiles(dir string) (map[string]string, error) {
	sums, files := map[string]string{}, os.DirFS(dir)
	return sums, fs.WalkDir(files, ".", func(name string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		sums[name], err = sumFile(filepath.Join(dir, name))
		return err
	})
}

func sumFile(path string) (string, error) {
	file, err := os.Open(path)
	if err != nil {
		return "", err
	}
	defer file.Close()
	hash := sha256.New()
	_, err = io.Copy(hash, file)
	return fmt.Sprintf("%x", hash.Sum(nil)), err
}

func writeFile(path string, content io.Reader) error {
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return err
	}
	file, err := os.Create(path)
	if err != nil {
		return err
	}
	_, err = io.Copy(file, content)
	return errors.Join(err, file.Close())
}

// touchMemory fills and frees room for the copies. A virtual machine's first use of a page
// costs more than the transfer that fills it, and would fall on whichever command came first.
func (b *bench) touchMemory(size int64) error {
	zeros, err := os.Open("/dev/zero")
	if err != nil {
		return err
	}
	defer zeros.Close()
	path := filepath.Join(b.homes, "touch")
	return errors.Join(writeFile(path, io.LimitReader(zeros, size)), os.Remove(path))
}
