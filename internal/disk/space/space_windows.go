package space

import "golang.org/x/sys/windows"

func stat(dir string) (Disk, error) {
	name, err := windows.UTF16PtrFromString(dir)
	if err != nil {
		return Disk{}, err
	}
	var free, total uint64
	err = windows.GetDiskFreeSpaceEx(name, &free, &total, nil)
	return Disk{Total: int64(total), Free: int64(free)}, err
}
