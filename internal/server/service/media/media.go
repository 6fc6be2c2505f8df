// Package media reads image and video files, and keeps what is made from them.
//
// Describing a file reads a bounded part of it and cannot fail: what is damaged
// is left out. ffmpeg sees one file through one demuxer, for a limited time.
// All that is in a Cache can be made again.
package media

import (
	"io"
	"path"
	"slices"
	"strings"
	"time"
)

// Format is a kind of image or video file. It is empty for any other file.
type Format string

// The formats.
const (
	JPEG     Format = "jpeg"
	PNG      Format = "png"
	GIF      Format = "gif"
	WebP     Format = "webp"
	TIFF     Format = "tiff"
	RAW      Format = "raw"
	HEIF     Format = "heif"
	AVIF     Format = "avif"
	MP4      Format = "mp4"
	Matroska Format = "matroska"
	AVI      Format = "avi"
)

// IsVideo reports whether f is a video's.
func (f Format) IsVideo() bool { return f == MP4 || f == Matroska || f == AVI }

// Where a capture time was found.
const (
	FromEXIF  = "exif"
	FromVideo = "video"
)

// Info is a file's metadata. Fields that the file lacks are zero.
type Info struct {
	Format Format
	// Width and Height are as it is shown, after any rotation.
	Width, Height int
	// Orientation is the EXIF orientation, from 1 to 8.
	Orientation int
	Taken       Capture
	Duration    time.Duration
	Camera      Camera
	Location    *Location
}

// Capture is when a picture was taken.
type Capture struct {
	Time time.Time
	// Floating is set when the camera named no zone. Time is then its clock, read as UTC.
	Floating bool
	// Offset is the camera's UTC offset, in seconds east.
	Offset *int
	Source string
}

// plausible reports whether t can be a capture time. It rules out unset clocks, and
// years that RFC 3339 cannot write.
func plausible(t time.Time) bool { return t.Year() > 1800 && t.Year() < 9999 && t.Unix() != 0 }

// Named reports whether a file's name is that of an image or video.
func Named(name string) bool {
	return isRAW(name) || hasExtension(name, ".jpg", ".jpeg", ".jpe", ".jfif", ".png", ".gif", ".webp", ".tif", ".tiff",
		".heic", ".heif", ".hif", ".avif", ".mp4", ".m4v", ".mov", ".3gp", ".mkv", ".webm", ".avi")
}

func isRAW(name string) bool { return hasExtension(name, ".dng", ".cr2", ".nef", ".arw", ".pef") }

func hasExtension(name string, extensions ...string) bool {
	return slices.Contains(extensions, strings.ToLower(path.Ext(name)))
}

// Describe reads the metadata of a file. Its first bytes decide its format, since
// exports often keep the extension of what they were converted from.
func Describe(name string, file io.ReaderAt, size int64) (info Info) {
	if !Named(name) {
		return info
	}
	var head [64]byte
	_, _ = file.ReadAt(head[:], 0) // a short file is padded with zeros
	if info.Format = sniff(string(head[:])); info.Format == TIFF && isRAW(name) {
		info.Format = RAW
	}
	bounded := io.NewSectionReader(&budgetedReader{file: file, left: readBudget}, 0, size)
	if info.Format == MP4 {
		info.readMovie(bounded)
	} else {
		info.readImage(bounded)
	}
	return info
}

func sniff(head string) Format {
	switch {
	case head[:3] == "\xff\xd8\xff":
		return JPEG
	case head[:4] == "\x89PNG":
		return PNG
	case head[:4] == "GIF8":
		return GIF
	case head[:4] == "II*\x00", head[:4] == "MM\x00*":
		return TIFF
	case head[:4] == "\x1a\x45\xdf\xa3":
		return Matroska
	case head[:4] == "RIFF" && head[8:12] == "WEBP":
		return WebP
	case head[:4] == "RIFF" && head[8:12] == "AVI ":
		return AVI
	case head[4:11] == "ftypavi":
		return AVIF
	case slices.Contains([]string{"ftyphei", "ftyphev", "ftypmif", "ftypmsf"}, head[4:11]):
		return HEIF
	case slices.Contains([]string{"ftyp", "moov", "mdat", "wide"}, head[4:8]):
		return MP4
	}
	return ""
}

// readBudget bounds the work of Describe, which runs under the write lock. Each
// read counts as at least a page, so the number of reads is bounded too.
const (
	readBudget = 16 << 20
	pageSize   = 4 << 10
)

// budgetedReader is a ReaderAt that returns io.EOF once its budget has been read.
type budgetedReader struct {
	file io.ReaderAt
	left int
}

func (r *budgetedReader) ReadAt(p []byte, offset int64) (int, error) {
	if r.left -= max(len(p), pageSize); r.left < 0 {
		return 0, io.EOF
	}
	return r.file.ReadAt(p, offset)
}
