// Command manual writes the command reference, docs/reference.md, from the
// command tree. With --check it writes nothing, and fails if that page is
// stale. With --man it writes man pages instead.
//
// Both say what --help says, and the same tree always gives the same bytes.
package main

import (
	"bytes"
	"compress/gzip"
	"errors"
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"time"

	"github.com/spf13/cobra"

	"github.com/calternal/calternal/internal/cli"
)

type options struct {
	reference, man string
	check          bool
	date           time.Time
}

func main() {
	var o options
	flag.StringVar(&o.reference, "reference", "docs/reference.md", "the reference `page`")
	flag.BoolVar(&o.check, "check", false, "write nothing, and fail if the reference is stale")
	flag.StringVar(&o.man, "man", "", "write man pages into `folder`/man1, and no reference")
	flag.TextVar(&o.date, "date", time.Unix(0, 0).UTC(), "the man pages' date, as an RFC 3339 `time`")
	flag.Parse()
	if flag.NArg() > 0 || o.check && o.man != "" {
		flag.Usage()
		os.Exit(2)
	}
	if err := run(o); err != nil {
		fmt.Fprintln(os.Stderr, "manual:", err)
		os.Exit(1)
	}
}

func run(o options) error {
	root, err := cli.Tree()
	if err != nil {
		return err
	}
	if o.man != "" {
		return writeManPages(root, filepath.Join(o.man, "man1"), o.date)
	}
	page := []byte(reference(root))
	if !o.check {
		return os.WriteFile(o.reference, page, 0o644)
	}
	old, err := os.ReadFile(o.reference)
	if err == nil && !bytes.Equal(old, page) {
		return fmt.Errorf("%s is stale; run 'go run ./tools/manual' and commit the result", o.reference)
	}
	return err
}

// writeManPages compresses the pages, as Debian and Fedora expect.
func writeManPages(root *cobra.Command, dir string, date time.Time) error {
	if err := os.MkdirAll(dir, 0o755); err != nil {
		return err
	}
	for _, c := range chapters(root) {
		var packed bytes.Buffer
		w := gzip.NewWriter(&packed)
		_, err := w.Write([]byte(manPage(c, date)))
		if err := errors.Join(err, w.Close()); err != nil {
			return err
		}
		if err := os.WriteFile(filepath.Join(dir, pageName(c.head)+".1.gz"), packed.Bytes(), 0o644); err != nil {
			return err
		}
	}
	return nil
}
