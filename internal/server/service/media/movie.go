package media

import (
	"encoding/binary"
	"io"
	"iter"
	"math"
	"time"
)

// movieEpoch is 1904-01-01 in Unix time, from which MP4 and QuickTime count.
const movieEpoch = -2082844800

// boxes yields the bodies of the boxes of one type that lie directly in parent.
func boxes(parent *io.SectionReader, name string) iter.Seq[*io.SectionReader] {
	return func(yield func(*io.SectionReader) bool) {
		for found, body := range allBoxes(parent) {
			if found == name && !yield(body) {
				return
			}
		}
	}
}

// allBoxes yields the type and body of each box that lies directly in parent.
func allBoxes(parent *io.SectionReader) iter.Seq2[string, *io.SectionReader] {
	return func(yield func(string, *io.SectionReader) bool) {
		for at := int64(0); ; {
			var head [16]byte
			if n, _ := parent.ReadAt(head[:], at); n < 8 {
				return
			}
			size, skip := int64(binary.BigEndian.Uint32(head[:])), int64(8)
			switch size {
			case 0:
				size = parent.Size() - at
			case 1:
				size, skip = int64(binary.BigEndian.Uint64(head[8:])), 16
			}
			if size < skip || size > parent.Size()-at {
				return
			}
			if !yield(string(head[4:8]), io.NewSectionReader(parent, at+skip, size-skip)) {
				return
			}
			at += size
		}
	}
}

func (info *Info) readMovie(file *io.SectionReader) {
	for movie := range boxes(file, "moov") {
		for header := range boxes(movie, "mvhd") {
			info.readMovieHeader(header)
		}
		for track := range boxes(movie, "trak") {
			for header := range boxes(track, "tkhd") {
				info.readTrackHeader(header)
			}
		}
	}
}

func (info *Info) readMovieHeader(box *io.SectionReader) {
	var b [32]byte
	if _, err := box.ReadAt(b[:], 0); err != nil {
		return
	}
	be := binary.BigEndian
	created, scale, length := uint64(be.Uint32(b[4:])), be.Uint32(b[12:]), uint64(be.Uint32(b[16:]))
	if b[0] == 1 {
		created, scale, length = be.Uint64(b[4:]), be.Uint32(b[20:]), be.Uint64(b[24:])
	}
	if at := time.Unix(int64(created)+movieEpoch, 0).UTC(); created != 0 && plausible(at) {
		info.Taken = Capture{Time: at, Source: FromVideo}
	}
	if seconds := float64(length) / float64(scale); seconds < math.MaxInt32 && length != math.MaxUint32 {
		info.Duration = time.Duration(seconds * float64(time.Second))
	}
}

// readTrackHeader takes the size of the first track that has one. The header
// ends with a 3×3 matrix, a width and a height, in 16.16 fixed point.
func (info *Info) readTrackHeader(box *io.SectionReader) {
	var b [44]byte
	if _, err := box.ReadAt(b[:], box.Size()-int64(len(b))); err != nil || info.Width != 0 {
		return
	}
	info.Width, info.Height = int(binary.BigEndian.Uint16(b[36:])), int(binary.BigEndian.Uint16(b[40:]))
	if quarterTurn := binary.BigEndian.Uint32(b[:]) == 0; quarterTurn {
		info.Width, info.Height = info.Height, info.Width
	}
}
