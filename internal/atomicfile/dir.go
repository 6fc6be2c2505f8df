package atomicfile

import "os"

// SyncDir puts on disk the names that were created in, or renamed into, a directory.
func SyncDir(path string) error { return syncDir(path, (*os.File).Sync) }
