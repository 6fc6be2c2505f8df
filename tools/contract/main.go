// Command contract writes the generated files in contracts/ from the server's
// routes and the declarations. With --check it writes nothing, and fails if a
// file is stale.
//
// It never reads the embedded registry, so it works when that is stale, empty
// or full of conflict markers. If generation fails, no file is changed.
package main

import (
	"bytes"
	"errors"
	"flag"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/calternal/calternal/contracts"
	"github.com/calternal/calternal/internal/registry/generate"
	"github.com/calternal/calternal/internal/server"
)

func main() {
	check := flag.Bool("check", false, "write nothing, and fail if a generated file is stale")
	dir := flag.String("dir", "contracts", "the contracts `folder`")
	flag.Parse()
	if flag.NArg() > 0 {
		flag.Usage()
		os.Exit(2)
	}
	if err := run(*dir, *check); err != nil {
		fmt.Fprintln(os.Stderr, "contract:", err)
		os.Exit(1)
	}
}

type file struct {
	name string
	data []byte
}

func run(dir string, check bool) error {
	if _, err := os.Stat(dir); err != nil {
		return fmt.Errorf("%w: run this from the repository's root, or give --dir", err)
	}
	files, err := build(dir)
	if err != nil {
		return err
	}
	var stale []string
	for _, f := range files {
		path := filepath.Join(dir, f.name)
		if old, err := os.ReadFile(path); err == nil && bytes.Equal(old, f.data) {
			continue
		}
		if check {
			stale = append(stale, path)
		} else if err := os.WriteFile(path, f.data, 0o644); err != nil {
			return err
		}
	}
	if len(stale) > 0 {
		return fmt.Errorf("stale: %s; run 'go run ./tools/contract' and commit the result", strings.Join(stale, ", "))
	}
	return nil
}

// build generates the files. It uses the embedded policy, as the server does.
func build(dir string) ([]file, error) {
	openAPI, err := server.OpenAPI()
	if err != nil {
		return nil, err
	}
	sources := generate.Sources{OpenAPI: openAPI, Policy: []byte(contracts.Policy), Authority: []byte(contracts.Authority)}
	for name, optional := range map[string]*[]byte{generate.OverridesFile: &sources.Overrides, generate.EventsFile: &sources.Events} {
		if *optional, err = os.ReadFile(filepath.Join(dir, name)); err != nil && !errors.Is(err, fs.ErrNotExist) {
			return nil, err
		}
	}
	actions, err := generate.Registry(sources)
	return []file{{"openapi.json", openAPI}, {"actions.json", actions}}, err
}
