package stamp

import (
	"io/fs"
	"os"
	"path/filepath"
	"unsafe"

	"golang.org/x/sys/windows"
)

// basicInfo is FILE_BASIC_INFO, the only place where Windows gives the change time.
type basicInfo struct {
	_, _, written, changed windows.Filetime
	_                      uint64
}

// Of returns the stamp of an open file.
func Of(file *os.File) (Stamp, error) {
	var info windows.ByHandleFileInformation
	var basic struct {
		_ [0]uint64 // The system insists on this alignment.
		basicInfo
	}
	handle := windows.Handle(file.Fd())
	err := windows.GetFileInformationByHandle(handle, &info)
	if err == nil {
		err = windows.GetFileInformationByHandleEx(handle, windows.FileBasicInfo, (*byte)(unsafe.Pointer(&basic)), uint32(unsafe.Sizeof(basic)))
	}
	if err != nil {
		return Stamp{}, &fs.PathError{Op: "stat", Path: file.Name(), Err: err}
	}
	if basic.changed == (windows.Filetime{}) { // FAT keeps none.
		basic.changed = basic.written
	}
	return Stamp{
		Size:     int64(info.FileSizeHigh)<<32 | int64(info.FileSizeLow),
		Modified: basic.written.Nanoseconds(),
		Changed:  basic.changed.Nanoseconds(),
		Inode:    uint64(info.FileIndexHigh)<<32 | uint64(info.FileIndexLow),
	}, nil
}

// At returns the stamp of what is at path. A symbolic link is not followed.
func At(path string) (Stamp, error) {
	file, err := os.OpenFile(path, os.O_RDONLY|windows.O_FILE_FLAG_OPEN_REPARSE_POINT, 0)
	if err != nil {
		return Stamp{}, err
	}
	defer file.Close()
	return Of(file)
}

// In is At for a name in an open folder.
func In(folder *os.File, name string) (Stamp, error) { return At(filepath.Join(folder.Name(), name)) }
