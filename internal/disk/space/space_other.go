//go:build !linux && !darwin && !freebsd && !windows

package space

import "errors"

func stat(string) (Disk, error) { return Disk{}, errors.ErrUnsupported }
