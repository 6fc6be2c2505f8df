package output

import "io"

// IsTerminal reports whether what is written to w is shown on a terminal.
func IsTerminal(w io.Writer) bool { return detect(w, nil).terminal }
