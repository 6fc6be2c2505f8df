package output

import (
	"os"

	"golang.org/x/sys/windows"
)

// enableColour asks the console to interpret SGR sequences, which it would
// otherwise print.
func enableColour(file *os.File) bool {
	console := windows.Handle(file.Fd())
	var mode uint32
	return windows.GetConsoleMode(console, &mode) == nil &&
		windows.SetConsoleMode(console, mode|windows.ENABLE_VIRTUAL_TERMINAL_PROCESSING) == nil
}
