// Package damage names damaged files, as a check and a backup report them.
package damage

import "fmt"

// AffectedFile is a file, or an earlier revision of one, whose stored content is damaged.
type AffectedFile struct {
	User     string `json:"user" doc:"The name of the file's owner"`
	Path     string `json:"path"`
	Revision int64  `json:"revision"`
	Current  bool   `json:"current" doc:"False for an earlier revision"`
	Trashed  bool   `json:"trashed"`
	SHA256   string `json:"sha256" doc:"The hash that its content should have"`
	Size     int64  `json:"size"`
}

func (f AffectedFile) String() string {
	text := f.User + ": " + f.Path
	if !f.Current {
		text += fmt.Sprintf(" (earlier revision %d)", f.Revision)
	}
	if f.Trashed {
		text += " (in the Trash)"
	}
	return text
}
