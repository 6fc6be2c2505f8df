// Package space tells how full a disk is.
package space

// Disk is the size of a file system, and what of it an ordinary user may still take,
// in bytes.
type Disk struct{ Total, Free int64 }

// Of describes the disk that holds dir. known is false where the system does not say.
func Of(dir string) (d Disk, known bool) {
	d, err := stat(dir)
	return d, err == nil && d.Total > 0
}
