package store

import (
	"net/url"
	"strings"
	"testing"
)

func TestURINamesTheFileAsTheSystemDoes(t *testing.T) {
	for _, file := range []string{`C:\home\calternal.db`, `\\nas\share\calternal.db`, `\\?\C:\calternal.db`, "//home/a?b #1 50%25+é/calternal.db"} {
		uri, err := url.Parse(dataSource(file))
		if err != nil {
			t.Fatal(err)
		}
		path, err := url.PathUnescape(uri.Opaque)
		if err != nil || path != file || uri.Query().Get("modeof") != file || strings.Contains(uri.RawQuery, "+") {
			t.Errorf("%s became %s: %v", file, uri, err)
		}
	}
}
