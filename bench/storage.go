package main

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"

	"github.com/dustin/go-humanize"
)

const (
	// appendSize and noteSize are the average bytes of an append and of a Note.
	appendSize, noteSize = 100, 2700
	// appendsBudget is the most that each append may add to the data folder.
	appendsBudget = 10_000_000 / 3000
	// releasedVariable names a binary of the last release, to measure beside this one.
	releasedVariable = "CALTERNAL_BENCH_RELEASED"
)

// storage measures what 3,000 appends to one Note, and a folder of 20,000 Notes, take on disk.
func storage(ctx context.Context, b *bench) ([]row, error) { return b.storage(ctx, 3000, 20_000) }

func (b *bench) storage(ctx context.Context, appends, notes int) ([]row, error) {
	appended, err := b.appends(ctx, appends)
	if err != nil {
		return nil, err
	}
	vault, err := b.vault(ctx, notes)
	return append(vault, appended), err
}

func (b *bench) appends(ctx context.Context, count int) (row, error) {
	var empty, size int64
	dir, err := b.seed(ctx, func(o owner) error {
		text := newProse()
		reply, err := o.post(ctx, "notes", "application/json", []byte(`{"title":"Log"}`))
		for i := 0; i < count && err == nil; i++ {
			reply, err = o.post(ctx, "notes/"+reply.Get("id").Str+"/append", "application/json",
				fmt.Appendf(nil, `{"text":%q}`, text.line(appendSize)), "If-Match", reply.Get("etag").Str)
		}
		if size = reply.Get("size").Int(); err == nil && reply.Get("revision").Int() != int64(count+1) {
			err = fmt.Errorf("%d appends ended at the revision %s", count, reply.Get("revision"))
		}
		return err
	})
	if err != nil {
		return row{}, err
	}
	blank, err := b.seed(ctx, func(owner) error { return nil })
	if err == nil {
		empty, err = folderSize(blank)
	}
	stored, sizeErr := folderSize(dir)
	stored, budget := stored-empty, int64(count*appendsBudget)
	return row{fmt.Sprintf("%s appends, stored", humanize.Comma(int64(count))), byteCount(stored), "the Note: " + byteCount(size),
		fmt.Sprintf("%.1f× the bytes", float64(stored)/float64(size)), "≤ " + byteCount(budget), stored <= budget, 1}, errors.Join(err, sizeErr)
}

// vault puts a folder of Notes. Its targets are halves of the last release's figures, so
// without that binary there are none.
func (b *bench) vault(ctx context.Context, count int) ([]row, error) {
	p, err := b.newVault(count)
	if err != nil {
		return nil, err
	}
	job := "`put -r`, " + humanize.Comma(int64(count)) + " Notes"
	var stored, storedBefore int64
	put := b.putVault(p, &stored)
	released := *b
	if released.Binary = os.Getenv(releasedVariable); released.Binary == "" {
		err := b.measureSlow(ctx, smallRuns, put)
		return []row{{job: job, figure: put.time(), runs: put.runs}, {job: job + ", stored", figure: byteCount(stored), peer: "the Notes: " + byteCount(p.size), runs: put.runs}}, err
	}
	putBefore := released.putVault(p, &storedBefore)
	err = b.measureSlow(ctx, smallRuns, put, putBefore)
	ratio := float64(stored) / float64(storedBefore)
	return []row{
		within(job, put, "the last release", putBefore, 0.5),
		{job + ", stored", byteCount(stored), "the last release: " + byteCount(storedBefore), fmt.Sprintf("%.2f× the bytes", ratio), "≤ 0.5× the bytes", ratio <= 0.5, put.runs},
	}, err
}

// putVault sends the Notes to a new Home on each run, and sets stored to its size.
func (b *bench) putVault(p *payload, stored *int64) *command {
	return &command{setUp: func(ctx context.Context, c *command) (func() error, error) {
		s, err := b.serveNewHome(ctx, 0)
		if err != nil {
			return nil, err
		}
		sender := b.put(p)(s)
		c.args, c.env = sender.args, sender.env
		return func() (err error) {
			s.stop()
			// Listing the files also folds the database's log into it.
			got, listErr := b.stored(ctx, s.dir)
			*stored, err = folderSize(s.dir)
			return errors.Join(err, listErr, p.matches(got), os.RemoveAll(s.dir))
		}, nil
	}}
}

// newVault writes Notes of many lengths, 100 to a folder. The payload's size is their total.
func (b *bench) newVault(count int) (*payload, error) {
	dir, err := os.MkdirTemp(b.homes, "source-")
	if err != nil {
		return nil, err
	}
	p, text := &payload{path: filepath.Join(dir, payloadName), folder: true}, newProse()
	for i := range count {
		note := fmt.Sprintf("---\ntags: [topic%d]\n---\n# %s\n", i%50, text.line(30))
		for size := int(text.random.ExpFloat64() * (noteSize - 200)); len(note) < size; {
			note += "\n" + text.line(300) + "\n"
		}
		if err := writeFile(filepath.Join(p.path, fmt.Sprintf("%03d", i/100), fmt.Sprintf("%05d.md", i)), strings.NewReader(note)); err != nil {
			return nil, err
		}
		p.size += int64(len(note))
	}
	p.sums, err = sumFiles(dir)
	return p, err
}

// prose makes up text whose words are about as varied, and as unevenly used, as a language's.
type prose struct {
	random *rand.Rand
	rank   *rand.Zipf
	words  []string
}

func newProse() prose {
	const vocabulary, letters = 30_000, "eeeetttaaaooiinnsshhrrdlcumwfgypb"
	p := prose{random: rand.New(rand.NewPCG(1, 2)), words: make([]string, vocabulary)}
	p.rank = rand.NewZipf(p.random, 1.15, 2, vocabulary-1)
	for i := range p.words {
		// Common words are short.
		for range 1 + len(fmt.Sprint(i)) + p.random.IntN(5) {
			p.words[i] += string(letters[p.random.IntN(len(letters))])
		}
	}
	return p
}

func (p prose) line(size int) string {
	line := p.words[p.rank.Uint64()]
	for len(line) < size-5 {
		line += " " + p.words[p.rank.Uint64()]
	}
	return line + "."
}

func folderSize(dir string) (size int64, err error) {
	err = filepath.WalkDir(dir, func(_ string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		info, err := entry.Info()
		if err == nil {
			size += info.Size()
		}
		return err
	})
	return size, err
}

func byteCount(size int64) string { return humanize.Bytes(uint64(size)) }
