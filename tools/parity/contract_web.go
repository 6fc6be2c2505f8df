package main

import (
	"cmp"
	"fmt"
	"io/fs"
	"path"
	"regexp"
	"strings"
)

// webPages holds the intents and requests in the web pages' source. The maps give the
// first FILE:LINE of each.
type webPages struct {
	intents, requests map[string]string
	// unnamed are the places where the scan could not find a literal name.
	unnamed []string
}

// requestModule is the one file that may reach the network.
const requestModule = "assets/api.js"

// scanWebPages reads lines, not JavaScript, so it refuses what it cannot name: a
// computed ID, or a request, menu entry or shortcut in any other form.
func scanWebPages(pages fs.FS) (webPages, error) {
	f := webPages{intents: map[string]string{}, requests: map[string]string{}}
	scan := newScanner()
	err := fs.WalkDir(pages, ".", func(name string, _ fs.DirEntry, err error) error {
		if err != nil || path.Ext(name) != ".js" && path.Ext(name) != ".html" {
			return err
		}
		source, err := fs.ReadFile(pages, name)
		for i, line := range strings.Split(string(source), "\n") {
			if !strings.HasPrefix(strings.TrimSpace(line), "//") {
				scan.line(&f, fmt.Sprintf("%s/%s:%d", webDir, name, i+1), line, name == requestModule)
			}
		}
		return err
	})
	return f, err
}

type scanner struct{ intent, control, request, network, endpoint, literal *regexp.Regexp }

func newScanner() scanner {
	return scanner{
		intent:   regexp.MustCompile(`\bintent"?\s*[:=]\s*("[^"]*"|[^\s,}]+)`),
		control:  regexp.MustCompile(`(?i)\b(?:(?:on)?key(?:down|up|press)|accesskey|aria-keyshortcuts|menuitem\w*)\b|\bpage:`),
		request:  regexp.MustCompile(`(?:^|[^.\w])(?:call|all)\(\s*([^,)]*)`),
		network:  regexp.MustCompile(`\b(?:fetch\(|XMLHttpRequest|EventSource|WebSocket|sendBeacon)`),
		endpoint: regexp.MustCompile(`"([A-Z]+)", new URL\("([^"]*)"`),
		literal:  regexp.MustCompile(`^"([\w.-]+)"$`),
	}
}

func (s scanner) line(f *webPages, at, line string, mayFetch bool) {
	refuse := func(why string) { f.unnamed = append(f.unnamed, at+": "+why) }
	note := func(found map[string]string, name string) { found[name] = cmp.Or(found[name], at) }

	intents := s.intent.FindAllStringSubmatch(line, -1)
	for _, match := range intents {
		if id := s.literal.FindStringSubmatch(match[1]); id != nil {
			note(f.intents, id[1])
		} else if match[1] != "intent" { // This passes on an intent that is named elsewhere.
			refuse("an intent must be a literal in double quotes")
		}
	}
	if intents == nil && s.control.MatchString(line) {
		refuse("a menu entry or shortcut needs an intent on its line")
	}
	if mayFetch {
		for _, match := range s.endpoint.FindAllStringSubmatch(line, -1) {
			note(f.requests, match[1]+" /"+match[2])
		}
	} else if s.network.MatchString(line) {
		refuse("only " + requestModule + " may reach the network; use call")
	}
	for _, match := range s.request.FindAllStringSubmatch(line, -1) {
		if id := s.literal.FindStringSubmatch(match[1]); id != nil {
			note(f.requests, id[1])
		} else if !mayFetch {
			refuse("a request must name its operation with a literal in double quotes")
		}
	}
}
