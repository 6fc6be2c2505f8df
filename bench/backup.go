package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/dustin/go-humanize"
)

const backupRuns = 5

// backups measures a second backup of 1 GB of files and 20,000 Notes, after one change.
func backups(ctx context.Context, b *bench) ([]row, error) { return b.backUp(ctx, 250, 20_000) }

// backUp gives restic the same files and Notes in a plain folder. Each of our backups reads
// its whole folder back, so restic's check does too.
func (b *bench) backUp(ctx context.Context, files, notes int) ([]row, error) {
	const fileSize, wordsPerNote = 4_000_000, 400
	p, err := b.newPayload(files, fileSize)
	if err != nil {
		return nil, err
	}
	writeNote := func(n, version int) (string, error) {
		name := fmt.Sprintf("Notes/%03d/%05d.md", n/100, n)
		return name, writeFile(filepath.Join(p.path, name), strings.NewReader(newWordSource(version, n).words(wordsPerNote)))
	}
	for n := range notes {
		if _, err := writeNote(n, 0); err != nil {
			return nil, err
		}
	}
	home, err := b.serveHomeWith(ctx, p)
	if err != nil {
		return nil, err
	}
	defer home.stop()

	folder, repository := filepath.Join(b.homes, "backups")+"/", filepath.Join(b.homes, "restic")
	restic := func(want, script string) *command {
		return &command{args: []string{"sh", "-ec", script, p.path}, want: want,
			env: []string{"RESTIC_PASSWORD=bench", "RESTIC_REPOSITORY=" + repository, "RESTIC_CACHE_DIR=" + b.Path("restic-cache")}}
	}
	// --local needs no fresh sign-in, and the server's share of the work then counts in the peak memory.
	ours := b.calternal("snapshot", "--local", home.dir, "backup", "create", folder)
	theirs := restic("no errors were found", `restic backup "$0"; restic check --read-data`)
	for _, first := range []*command{ours, restic("saved", `restic init; restic backup "$0"`)} {
		if _, _, err := b.run(ctx, first); err != nil {
			return nil, err
		}
	}

	// Each run follows one change, and gained is the most that any added to its folder.
	changes, first, gained := 0, map[*command]int64{}, map[*command]int64{}
	for c, dir := range map[*command]string{ours: folder, theirs: repository} {
		if first[c], err = folderSize(dir); err != nil {
			return nil, err
		}
		c.setUp = func(ctx context.Context, _ *command) (func() error, error) {
			changes++
			name, err := writeNote(notes/2, changes)
			if err == nil {
				_, _, err = b.run(ctx, home.signIn(b.calternal("", "put", filepath.Join(p.path, name), payloadName+"/"+name, "--confirm")))
			}
			before, sizeErr := folderSize(dir)
			return func() error {
				after, err := folderSize(dir)
				gained[c] = max(gained[c], after-before)
				return err
			}, errors.Join(err, sizeErr)
		}
	}
	if err := b.measureSlow(ctx, backupRuns, ours, theirs); err != nil {
		return nil, err
	}
	job := fmt.Sprintf("Second backup of %s and %s Notes", humanize.Bytes(uint64(files)*fileSize), humanize.Comma(int64(notes)))
	share := 100 * float64(gained[ours]) / float64(first[ours])
	written := func(c *command) string {
		return humanize.Bytes(uint64(gained[c])) + " of " + humanize.Bytes(uint64(first[c]))
	}
	return []row{
		within(job, ours, "restic backup and check", theirs, 0.5),
		{job + ", bytes written", written(ours), "restic: " + written(theirs), fmt.Sprintf("%.2f%% of the first", share), "≤ 2%", share <= 2, ours.runs},
		memoryWithin(job, ours, "restic", theirs, 512),
	}, errors.Join(os.RemoveAll(folder), os.RemoveAll(repository), os.RemoveAll(p.path))
}
