//go:build linux || darwin || freebsd

package space

import "golang.org/x/sys/unix"

func stat(dir string) (Disk, error) {
	var fs unix.Statfs_t
	err := unix.Statfs(dir, &fs)
	block := int64(fs.Bsize) //nolint:unconvert // its type depends on the system
	return Disk{Total: int64(fs.Blocks) * block, Free: max(int64(fs.Bavail), 0) * block}, err
}
