package scan

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"io"
	"os"
	"syscall"
	"time"

	"github.com/calternal/calternal/internal/disk/stamp"
)

const hashBuffer = 128 << 10

// A file that changes under a reading is read again, unless it is large.
const readings, smallFile = 3, 4 << 20

// reading is the hash of exactly the version of a file that has this stamp.
type reading struct {
	stamp stamp.Stamp
	hash  string
	// settled says that no later version can have the same stamp.
	settled bool
}

func hashFile(ctx context.Context, path string, buffer []byte) (read reading, err error) {
	for range readings {
		if read, err = hashOnce(ctx, path, buffer); !errors.Is(err, ErrChanging) || read.stamp.Size > smallFile {
			break
		}
	}
	return read, err
}

func hashOnce(ctx context.Context, path string, buffer []byte) (read reading, _ error) {
	began := time.Now()
	file, err := openUnblocked(path)
	if err != nil {
		return read, err
	}
	defer file.Close()
	if info, err := file.Stat(); err != nil {
		return read, err
	} else if !info.Mode().IsRegular() {
		return read, errSpecial
	}
	if read.stamp, err = stamp.Of(file); err != nil {
		return read, err
	}
	sum := sha256.New()
	for left := read.stamp.Size; left > 0; {
		if err := ctx.Err(); err != nil {
			return read, err
		}
		n, err := file.Read(buffer[:min(left, int64(len(buffer)))])
		if errors.Is(err, io.EOF) {
			return read, ErrChanging
		} else if err != nil {
			return read, err
		}
		sum.Write(buffer[:n])
		left -= int64(n)
	}
	// Asking by name also shows a link or another file that has taken it.
	if now, err := stamp.At(path); err != nil {
		return read, err
	} else if now != read.stamp {
		return read, ErrChanging
	}
	read.hash, read.settled = hex.EncodeToString(sum.Sum(nil)), read.stamp.Settled(began)
	return read, nil
}

// openUnblocked does not wait on a named pipe that has just taken the name.
func openUnblocked(path string) (*os.File, error) {
	return os.OpenFile(path, os.O_RDONLY|syscall.O_NONBLOCK, 0)
}
