package tree

import "os"

// Scratch creates a private temporary file in the data folder, which the caller must
// remove. If the process dies first, maintenance removes it.
func (t *Tree) Scratch() (*os.File, error) { return t.blobs.Scratch() }
