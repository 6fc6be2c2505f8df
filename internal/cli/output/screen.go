package output

import (
	"io"
	"os"

	"golang.org/x/term"
)

const defaultWidth = 80

// screen is what a stream can show. The zero value is a pipe or a file.
type screen struct {
	terminal, colour bool
	width            int
}

func detect(w io.Writer, getenv func(string) string) screen {
	file, ok := w.(*os.File)
	if !ok || !term.IsTerminal(int(file.Fd())) {
		return screen{}
	}
	if getenv == nil {
		getenv = os.Getenv
	}
	width, _, err := term.GetSize(int(file.Fd()))
	if err != nil || width <= 0 {
		width = defaultWidth
	}
	colour := getenv("NO_COLOR") == "" && getenv("TERM") != "dumb" && enableColour(file)
	return screen{terminal: true, colour: colour, width: width}
}

// IsTerminal reports whether what is written to w is shown on a terminal.
func IsTerminal(w io.Writer) bool { return detect(w, nil).terminal }

// style holds the parameters of an SGR sequence.
type style string

const (
	regular   style = "0"
	bold      style = "1"
	dim       style = "2"
	red       style = "1;31"
	removed   style = "31"
	added     style = "32"
	hunk      style = "36"
	highlight style = "1;33"
	standout  style = "1;36"
)

func (s screen) paint(with style, text string) string {
	if !s.colour || text == "" {
		return text
	}
	return "\x1b[" + string(with) + "m" + text + "\x1b[0m"
}
